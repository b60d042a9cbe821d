"""`watch`: one run of a watch. What it learns is stored with its report, or not at all."""

from typing import NamedTuple

from twosource.agent.errors import UsageError
from twosource.agent.evidence.statements import Statement
from twosource.agent.leads import saved
from twosource.agent.methods.leads import leads
from twosource.agent.methods.quick import quick
from twosource.agent.methods.quotes import quotes
from twosource.agent.report.answer import Answer, Prose
from twosource.agent.report.citations import Citations
from twosource.agent.report.layout import dollars
from twosource.agent.research.read import Focus, extract_all
from twosource.agent.runtime.run import Earlier, Run
from twosource.agent.schema import Change, WatchRun, WatchStatus
from twosource.agent.text import words
from twosource.agent.watches import bulletin, looking, searching
from twosource.agent.watches.looking import Look
from twosource.agent.watches.records import Baseline, Known, Tally, Watch
from twosource.storage import watches
from twosource.storage.watches import WatchRow

MOST_FAILURES = 3  # runs in a row
CAP, OTHER = "cap", "other"  # causes of failure, beside pages' addresses
STARTING_QUOTES = 3


class _Outcome(NamedTuple):
    answer: Answer
    look: Look | None = None  # None if there is no baseline to store
    changes: tuple[Change, ...] = ()
    is_baseline: bool = False
    failures: dict[str, str] = {}  # noqa: RUF012 - by cause, a sentence for the reader

    @property
    def status(self) -> WatchStatus:
        if self.is_baseline:
            return "baseline"
        return "changed" if self.changes else "failed" if self.failures else "unchanged"


def watch(run: Run) -> Answer:
    if not run.spec.watch:
        raise UsageError("That method runs a stored watch: see twosource watch --help.")
    if not (row := _row(run)):
        return _removed(run)
    watched = Watch.model_validate_json(row.details)
    run = run.replace(question=watched.subject, earlier=Earlier(typed=watched.typed))
    run.log.language = watched.language
    return _conclude(run, row, watched, _outcome(run, row, watched))


def cut_short(run: Run, salvaged: Answer) -> Answer:
    """End a run that was stopped, ran out of time or met a fault. Leads found so far are kept."""
    if not (row := _row(run)):
        return _removed(run)
    watched = Watch.model_validate_json(row.details)
    if watched.kind == "leads" and salvaged.claims:
        return _conclude(run, row, watched, _of_leads(salvaged))
    why = " ".join([run.phrase("watch_cut_short"), *run.log.notices])
    return _conclude(run, row, watched, _failed(why))


def _row(run: Run) -> WatchRow | None:
    return run.db.wait(watches.get(run.db, run.spec.conversation, run.spec.watch or 0))


def _removed(run: Run) -> Answer:
    result = WatchRun(watch=run.spec.watch or 0, status="failed", is_news=False)
    return Answer(remark=run.phrase("watch_removed", number=result.watch), watch=result)


def _failed(why: str, cause: str = OTHER) -> _Outcome:
    return _Outcome(Answer(), failures={cause: why})


def _outcome(run: Run, row: WatchRow, watched: Watch) -> _Outcome:
    if run.spec.most_usd == 0:
        cap = dollars(run.config.watch_monthly_usd)
        return _failed(run.phrase("watch_cap_spent", cap=cap), CAP)
    if watched.kind == "leads":
        return _new_leads(run, watched)
    if not (stored := run.db.wait(watches.baseline(run.db, row))):
        return _first_reading(run, watched) if watched.urls else _first_answer(run)
    baseline = Baseline.model_validate_json(stored)
    look = looking.look(run, watched, baseline)
    failures = _unread(run, look, baseline) | ({OTHER: look.trouble} if look.trouble else {})
    parts = (bulletin.of_items(run, look.items),) if look.items else ()
    answer = Answer(parts, "yes", lists_sources=False)
    return _Outcome(answer, look, tuple(map(bulletin.change, look.items)), failures=failures)


def _first_reading(run: Run, watched: Watch) -> _Outcome:
    """Store the pages. If more than their address was said, show what they say on it now."""
    read, unread = looking.read_again(run, watched.urls)
    has_focus = words.terms(" ".join(w for w in watched.subject.split() if "://" not in w))
    pages = read.values() if has_focus and run.config.has_model else ()
    found = extract_all(run, Focus(run.question, most=STARTING_QUOTES), pages).findings
    facts = tuple(Known.of(each.claim, each.quote) for each in found)
    look = Look(Baseline(since=run.today, pages=read, facts=facts), unread=unread)
    passages = (Prose("passage", (Statement(f.quote.text, (f.quote,)),)) for f in found)
    titles = "; ".join(page.title or url for url, page in read.items())
    said = bulletin.remarks([run.phrase("watch_baseline", titles=titles)])
    answer = Answer(
        (said, *passages) if read else (), "yes", shows_marks=False, lists_sources=False
    )
    failures = _unread(run, look, look.baseline)
    return _Outcome(answer, look if read else None, is_baseline=bool(read), failures=failures)


def _first_answer(run: Run) -> _Outcome:
    answer = quick(run) if run.config.has_model else quotes(run)
    if run.log.status == "failed" and not answer.claims:
        return _failed(" ".join(run.log.notices))
    if not (answer.claims or run.config.has_model):  # later runs would have nothing to look at
        return _failed(run.phrase("nothing_found"))
    queries = list(dict.fromkeys(run.log.queries))[:3]
    rows = Citations(answer.claims, {}).rows()
    baseline = Baseline.of_answer(rows, run.journal.pages, run.today, queries)
    seen = tuple(searching.all_hits(run, queries))
    if not answer.claims:
        answer = Answer((bulletin.remarks([run.phrase("nothing_found")]),), "partly")
    return _Outcome(answer, Look(baseline.replace(seen=seen)), is_baseline=True)


def _new_leads(run: Run, watched: Watch) -> _Outcome:
    if not run.db.wait(saved.audience(run.db, run.spec.conversation)):
        return _failed(run.phrase("watch_needs_audience"))
    answer = leads(run.replace(spec=run.spec.replace(question=f"more {watched.count}")))
    if run.log.status == "failed" and not answer.claims:
        return _failed(" ".join(run.log.notices))
    return _of_leads(answer)


def _of_leads(answer: Answer) -> _Outcome:
    first = {each.context: each for each in reversed(answer.claims)}
    changes = (
        Change(text=name, after=bulletin.sighting(each.quotes[0])) for name, each in first.items()
    )
    return _Outcome(answer if first else Answer(), changes=tuple(changes)[::-1])


def _unread(run: Run, look: Look, baseline: Baseline) -> dict[str, str]:
    def sentence(url: str, why: str) -> str:
        said = run.phrase("watch_unread", url=url, why=why)
        if page := baseline.pages.get(url):
            said += " " + run.phrase("watch_last_read", date=page.read_at.date())
        return said

    return {url: sentence(url, why) for url, why in look.unread.items()}


def _conclude(run: Run, row: WatchRow, watched: Watch, outcome: _Outcome) -> Answer:
    """Count the failures, give up on what keeps failing, and decide whether to speak."""
    look, failures, is_stopped = outcome.look, outcome.failures, run.log.status == "stopped"
    before = Tally.model_validate_json(row.tally)
    tally = before.plus(run.journal.usage().cost_usd or 0, failures)
    if is_stopped:  # somebody's wish, and no failure of the watch
        tally = tally.model_copy(update={"failures": before.failures})
    counts = {} if is_stopped else tally.failures
    lasting = [cause for cause, runs in counts.items() if runs >= MOST_FAILURES and cause != CAP]
    said, columns = list(failures.values()), {"tally": tally.model_dump_json()}
    baseline = look and look.baseline
    has_other_pages = baseline and baseline.pages.keys() - failures.keys()
    if baseline and has_other_pages and watched.kind == "question" and OTHER not in lasting:
        kept = {url: page for url, page in baseline.pages.items() if url not in lasting}
        baseline = baseline.replace(pages=kept)
        said += [run.phrase("watch_page_dropped", url=url) for url in lasting]
    elif lasting:
        columns["state"] = "paused"
        said.append(run.phrase("watch_gave_up", count=MOST_FAILURES, number=row.number))
    if baseline:
        columns["baseline"] = baseline.model_dump_json()
    has_content = outcome.is_baseline or bool(outcome.changes)
    is_news = has_content or watched.always or bool(lasting) or 1 in counts.values()
    result = WatchRun(
        watch=row.number,
        status=outcome.status,
        unread=list(look.unread) if look else [url for url in failures if url in watched.urls],
        changes=list(outcome.changes),
        is_news=is_news and not is_stopped,
    )
    writes = (watches.outcome_statement(row, run.spec.id, watched.subject, **columns),)
    title = run.phrase("watch_title", number=row.number, subject=watched.name)
    if not has_content:
        run.log.notice("", "failed" if failures else "complete")
        remark = " ".join([f"{title} –", *(said or [run.phrase("watch_unchanged")])])
        return Answer(
            answered="no" if failures else "yes", remark=remark, watch=result, writes=writes
        )
    parts = (bulletin.heading(title), *outcome.answer.parts, bulletin.remarks(said))
    return outcome.answer.replace(parts=parts, watch=result, writes=writes)
