"""Adding, listing, changing and removing watches, for chat and the terminal alike."""

from datetime import datetime
from functools import partial
from typing import NamedTuple

from twosource.agent.config import Config
from twosource.agent.conversation import stored
from twosource.agent.conversation.questions import validate_question
from twosource.agent.errors import UsageError
from twosource.agent.evidence.pages import private_words
from twosource.agent.leads import request, saved
from twosource.agent.report.document import Document, Items, Line, Span, line, paragraph
from twosource.agent.report.layout import dollars
from twosource.agent.research.plan import as_query
from twosource.agent.runtime.spec import RunSpec, new_id
from twosource.agent.text import addresses, languages
from twosource.agent.watches import schedule
from twosource.agent.watches.records import Baseline, Tally, Watch
from twosource.agent.watches.schedule import Schedule
from twosource.agent.watches.wishes import Wish
from twosource.storage import Database, runs, watches
from twosource.storage.db import Statement
from twosource.storage.watches import WatchRow

MOST_WATCHES = 10  # in a conversation
USUAL_LEADS = 5
STATES: dict[str, watches.State] = {"pause": "paused", "resume": "active"}
LEAST_USD = 0.02  # with less, a run would end before it found anything


class Asker(NamedTuple):
    """Who wants something done, and where. The defaults are the terminal's."""

    conversation: str
    language: str = languages.ENGLISH
    follows: str | None = None  # the answer that "this" means
    said: str = ""
    sender: str = ""
    is_admin: bool = True
    zone: str = ""
    platform: str = ""
    destination: str = "{}"


class Done(NamedTuple):
    document: Document | None
    to_run: WatchRow | None = None
    removed: WatchRow | None = None


def spec_for(config: Config, row: WatchRow) -> RunSpec:
    """Return a run of the watch, within what is left of its monthly cap."""
    watch = Watch.model_validate_json(row.details)
    left = config.watch_monthly_usd - Tally.model_validate_json(row.tally).this_month
    return RunSpec(
        id=new_id(),
        question=watch.subject,
        method="more" if watch.kind == "leads" else "watch",
        conversation=row.conversation,
        watch=row.number,
        most_usd=left if left >= min(LEAST_USD, config.watch_monthly_usd) else 0,
    )


def advance_statement(row: WatchRow) -> Statement:
    """Move a watch on to its next time."""
    following = Watch.model_validate_json(row.details).schedule.next_run()
    return watches.update_statement(row, next_run=watches.moment(following))


class Manager:
    """Carries out one person's wishes. Its methods raise UsageError."""

    def __init__(self, config: Config, db: Database, asker: Asker, *also: Statement) -> None:
        self._config = config
        self._db = db
        self._asker = asker
        self._also = also  # written with a change that must not be made twice
        self._say = partial(languages.phrase, asker.language)

    async def grant(self, wish: Wish) -> Done:
        rows = await watches.of(self._db, self._asker.conversation)
        if wish.do == "add":
            return await self._add(wish, rows)
        if wish.do == "list":
            return Done(self._listed(rows))
        row = self._own(wish.number, rows)
        if wish.do == "run":
            return Done(None, row)
        if wish.do == "remove":
            await self._db.write(watches.remove_statement(row), *self._also)
            name = Watch.model_validate_json(row.details).name
            said = paragraph(self._say("watch_removed", number=row.number), f" ({name})")
            return Done(Document.of(said), removed=row)
        return await self._change(wish, row)

    async def _add(self, wish: Wish, rows: list[WatchRow]) -> Done:
        asker, baseline = self._asker, None
        if len(rows) >= MOST_WATCHES:
            raise UsageError(self._say("watch_too_many", most=MOST_WATCHES))
        zone = wish.zone or asker.zone or schedule.usual_zone(self._config)
        watch = Watch(
            kind="question",
            subject="",
            typed=asker.said,
            schedule=Schedule.checked(wish.cron or schedule.DAILY, zone),
            always=wish.report == "always",
            language=asker.language,
        )
        if wish.of == "leads":
            watch = await self._on_leads(watch, wish.count or USUAL_LEADS)
        elif wish.of == "answer":
            watch, baseline = await self._on_answer(watch)
        else:
            watch = _on_subject(watch, wish.subject)
        for row in rows:
            other = Watch.model_validate_json(row.details)
            is_as_often = other.schedule == watch.schedule or not wish.cron
            if other.subject == watch.subject and is_as_often:
                return Done(self._confirmed("watch_exists", row))
        row = WatchRow(
            asker.conversation,
            0,
            asker.platform,
            asker.sender,
            asker.destination,
            watch.model_dump_json(),
            watches.moment(watch.schedule.next_run()),
        )
        facts = baseline.model_dump_json() if baseline else None
        row = await watches.add(self._db, row, facts, *self._also)
        needs_baseline = not baseline and watch.kind != "leads"
        return Done(self._confirmed("watch_added", row), row if needs_baseline else None)

    async def _on_leads(self, watch: Watch, count: int) -> Watch:
        if not (
            self._config.has_model and await saved.audience(self._db, self._asker.conversation)
        ):
            raise UsageError(self._say("watch_needs_audience"))
        request.parse(f"more {count}")
        subject = self._say("watch_leads", count=count)
        return watch.model_copy(update={"kind": "leads", "subject": subject, "count": count})

    async def _on_answer(self, watch: Watch) -> tuple[Watch, Baseline]:
        """Take an earlier answer's facts as the baseline, so that nothing is researched again."""
        db, row = self._db, await runs.get(self._db, self._asker.follows or "")
        if not (row and row.report and row.conversation == self._asker.conversation):
            raise UsageError(self._say("watch_needs_answer"))
        subject, read = row.resolved or row.question, await stored.pages(db, row.id)
        typed = "\n".join([*await runs.questions(db, row.id), watch.typed]).strip()
        is_private = private_words(subject, typed, list(read.values()))
        rows = (found for owner, found in await runs.findings(db, row.id) if owner == row.id)
        queries = [] if is_private else [as_query(subject)]
        baseline = Baseline.of_answer(rows, read, row.created_at.date(), queries)
        if not baseline.pages:
            raise UsageError(self._say("watch_needs_answer"))
        return watch.model_copy(update={"subject": subject, "typed": typed}), baseline

    async def _change(self, wish: Wish, row: WatchRow) -> Done:
        old = watch = Watch.model_validate_json(row.details)
        if wish.do == "change":
            when = Schedule.checked(wish.cron or old.schedule.cron, wish.zone or old.schedule.zone)
            always = wish.report == "always" if wish.report else old.always
            watch = old.model_copy(update={"schedule": when, "always": always})
            if old.kind == "leads":
                watch = await self._on_leads(watch, wish.count or old.count)
            elif wish.subject:
                watch = _on_subject(watch, wish.subject)
        tally = Tally.model_validate_json(row.tally).model_copy(update={"failures": {}})
        row = row._replace(
            details=watch.model_dump_json(),
            next_run=watches.moment(watch.schedule.next_run()),
            state=STATES.get(wish.do, row.state),
            tally=tally.model_dump_json(),
        )
        starts_anew = watch.subject != old.subject and watch.kind != "leads"
        columns = {name: getattr(row, name) for name in ("details", "next_run", "state", "tally")}
        columns |= {"baseline": None} if starts_anew else {}
        await self._db.write(watches.update_statement(row, **columns), *self._also)
        return Done(self._confirmed("watch_changed", row), row if starts_anew else None)

    def _own(self, number: int, rows: list[WatchRow]) -> WatchRow:
        meant = [row for row in rows if row.number == number or not number]
        if len(meant) != 1:
            known = ", ".join(str(row.number) for row in rows)
            raise UsageError(
                self._say("watch_which", known=known) if rows else self._say("watch_none")
            )
        if meant[0].owner != self._asker.sender and not self._asker.is_admin:
            raise UsageError(self._say("watch_not_yours"))
        return meant[0]

    def _listed(self, rows: list[WatchRow]) -> Document:
        if not rows:
            return Document.of(paragraph(self._say("watch_none")))
        return Document.of(*(block for row in rows for block in self._described(row).blocks))

    def _confirmed(self, key: str, row: WatchRow) -> Document:
        return Document.of(paragraph(self._say(key)), *self._described(row).blocks)

    def _described(self, row: WatchRow) -> Document:
        watch, say = Watch.model_validate_json(row.details), self._say
        spent = dollars(Tally.model_validate_json(row.tally).this_month)
        next_run = watch.schedule.on_its_clock(datetime.fromisoformat(row.next_run))
        facts: list[Line] = [
            line(say("watch_schedule", schedule=watch.schedule)),
            line(
                say("watch_next", time=next_run) if row.state == "active" else say("watch_paused")
            ),
            line(say("watch_always" if watch.always else "watch_only_changes")),
            line(say("watch_cap", cap=dollars(self._config.watch_monthly_usd), spent=spent)),
        ]
        title = Span(text=say("watch_title", number=row.number, subject=watch.name), bold=True)
        return Document.of(paragraph(title), Items(items=tuple(facts)))


def _on_subject(watch: Watch, text: str) -> Watch:
    kind = "page" if addresses.urls(subject := validate_question(text)) else "question"
    return watch.model_copy(update={"kind": kind, "subject": subject})
