"""Takes a stored job from the line to its answer, and picks up those that a restart cut off."""

import asyncio
import logging
import threading
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from typing import Protocol
from weakref import WeakValueDictionary

from twosource.agent import Config, Listener, Progress, Report, UsageError, validate_question
from twosource.agent.conversation.orders import Order, budget_for
from twosource.agent.conversation.questions import is_pleasantry
from twosource.agent.errors import PlanReady, Suspended
from twosource.bots.channel import ChatError
from twosource.bots.delivery.outbox import Letter, Outbox
from twosource.bots.delivery.tasks import Tasks
from twosource.bots.jobs import answers, files, progress
from twosource.bots.jobs.answers import Piece
from twosource.bots.jobs.caps import Caps
from twosource.bots.jobs.job import Job
from twosource.bots.jobs.progress import ProgressMessage
from twosource.bots.jobs.queue import Line
from twosource.storage import Database, jobs, spending
from twosource.storage.db import Statement

log = logging.getLogger(__name__)

MOST_CRASHES = 3
CLOSING_SECONDS = 1
FOLLOW_POLL_SECONDS = 0.1

FULL = "Too many questions are waiting in this chat. Ask again when some are answered."
GIVEN_UP = (
    f"I went down {MOST_CRASHES} times while working on this, so I have given it up. "
    "Ask it another way, or ask whoever runs this bot to check its log."
)
NO_QUESTION_HEARD = "I heard no question in that voice note, so I did not start."


class Research(Protocol):
    def __call__(
        self,
        config: Config,
        order: Order,
        *,
        on_event: Listener,
        stop: threading.Event,
        suspend: threading.Event,
    ) -> Report: ...


@dataclass
class _Active:
    job: Job
    outbox: Outbox
    shown: ProgressMessage
    stop: threading.Event = field(default_factory=threading.Event)
    called: asyncio.Event = field(default_factory=asyncio.Event)  # ends its wait in line


class Runner:
    """One for the process, so that all platforms share the line and the caps."""

    def __init__(self, config: Config, db: Database, research: Research) -> None:
        self.caps = Caps(config, db)
        self._config = config
        self._db = db
        self._research = research
        self._line = Line(config.max_runs)
        self._active: dict[str, _Active] = {}
        self._tasks = Tasks()
        self._admitting: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._last_chance = asyncio.Lock()
        self._suspend = threading.Event()

    async def submit(self, job: Job, outbox: Outbox, *also: Statement) -> None:
        """Store a job, in one transaction with `also`, and start it. Raises UsageError."""
        async with self._admitting.setdefault(job.row.conversation, asyncio.Lock()):
            if len(await jobs.open_in(self._db, job.row.conversation)) >= self._line.most_open:
                raise UsageError(FULL)
            await self.caps.check(job.person)
            await jobs.create(self._db, job.row, *also)
        self._start(job, outbox)

    async def reopen(self, job: Job, outbox: Outbox) -> bool:
        """Go on with a job whose plan was waiting. False if it has been decided already."""
        await self.caps.check(job.person)
        job.row = job.row._replace(state="open")
        if is_ours := await jobs.move_on(self._db, job.stored(), since="waiting"):
            self._start(job, outbox)
        return is_ours

    async def resume(self, outbox: Outbox) -> None:
        for row in await jobs.unclosed(self._db, outbox.channel.name):
            log.info("Run %s is picked up after a restart", row.id)
            self._start(Job.load(row), outbox)

    async def stop(self, job_ids: list[str]) -> None:
        chosen = [self._active[job_id] for job_id in job_ids if job_id in self._active]
        for active in chosen:
            active.stop.set()
            active.called.set()
        await asyncio.gather(
            *(active.shown.show_stopping() for active in chosen),
            *(jobs.mark_stopped(self._db, active.job.id) for active in chosen),
        )

    async def close(self) -> None:
        """Suspend every run. The next start picks them up."""
        self._suspend.set()
        for active in self._active.values():
            active.called.set()
        await self._tasks.close(CLOSING_SECONDS)

    def _start(self, job: Job, outbox: Outbox) -> None:
        place = self._line.place_for(job.row.conversation)
        status = progress.WAITING.format(place=place) if place else _first_status(job)
        active = self._active[job.id] = _Active(job, outbox, ProgressMessage(outbox, job, status))
        if job.row.stopped:
            active.stop.set()
            active.called.set()
        self._tasks.spawn(self._see_through(active))

    async def _see_through(self, active: _Active) -> None:
        job = active.job
        try:
            with suppress(Suspended):
                if job.details.progress_id or await self._announce(active):
                    await self._answer(active)
                if job.row.state != "waiting":
                    job.row = job.row._replace(state="closed")
                    await job.save(self._db)
        finally:
            if self._active.get(job.id) is active:  # its plan may be approved already
                del self._active[job.id]

    async def _announce(self, active: _Active) -> bool:
        job, details = active.job, active.job.details
        try:
            await active.shown.post()
        except ChatError as error:
            log.warning("Could not reply in %s: %s", job.row.conversation, error)
            return False
        message_id = details.progress_id or ""
        thread = active.outbox.channel.after(details.place, message_id).thread
        job.row = job.row._replace(thread=thread or job.row.thread)
        await job.save(self._db, jobs.posted(job.id, details.place.chat, message_id))
        return True

    async def _answer(self, active: _Active) -> None:
        job, shown = active.job, active.shown
        if job.row.state == "answered":
            shown.finish(job.details.ending)
        editor = asyncio.create_task(shown.follow())
        try:
            if job.row.state == "open":
                await self._end(active, *await self._outcome(active))
            await active.outbox.flush(job.details.place.chat)
            shown.finish(job.details.ending)
            await editor
        finally:
            editor.cancel()

    async def _outcome(self, active: _Active) -> tuple[Report | None, list[Piece]]:
        details = active.job.details
        try:
            report = await self._in_line(active)
            pieces = await asyncio.to_thread(answers.of_report, report) if report else []
        except Suspended:
            raise
        except PlanReady as plan:
            details.ending = progress.PLANNED
            return None, [answers.of_plan(str(plan), active.job.id)]
        except Exception as error:  # noqa: BLE001 - the run boundary
            details.ending = progress.ENDINGS["failed"]
            return None, [answers.of_error(error)]
        details.ending = progress.ENDINGS[report.status if report else "stopped"]
        return report, pieces

    async def _end(self, active: _Active, report: Report | None, pieces: list[Piece]) -> None:
        """The job's end, its bill and its answer are stored together or not at all."""
        job, outbox, details = active.job, active.outbox, active.job.details
        conversation = await job.conversation(self._db)
        cost = report.usage.cost_usd if report else await spending.journalled(self._db, job.id)
        statements = [spending.settling(job.id, cost)]
        for piece in pieces:
            letter = Letter(
                place=outbox.channel.after(details.place, details.progress_id or ""),
                parts=outbox.parts(piece.text, piece.buttons),
                file_name=piece.file_name,
                job_id=job.id,
                fallback=None if details.private else job.row.sender,
            )
            statements.append(outbox.storing(conversation, letter, piece.file))
        state: jobs.State = "waiting" if details.ending == progress.PLANNED else "answered"
        job.row = job.row._replace(state=state, reported=report is not None)
        await job.save(self._db, *statements)
        log.info("Run %s in %s: %s", job.id, conversation, details.ending)

    async def _in_line(self, active: _Active) -> Report | None:
        """None for a job that was stopped before it began."""
        row = active.job.row
        if row.crashes >= MOST_CRASHES:
            raise UsageError(GIVEN_UP)
        while active.job.details.follows in self._active and not active.called.is_set():
            await asyncio.sleep(FOLLOW_POLL_SECONDS)  # a follow-up needs the answer before it
        with self._line.ticket(row.conversation, active.called, active.shown.show_place):
            await active.called.wait()
            # Last attempts run one by one, so that only the job that causes crashes is given up.
            async with self._last_chance if row.crashes == MOST_CRASHES - 1 else nullcontext():
                if self._suspend.is_set():
                    raise Suspended
                if active.stop.is_set() and await spending.held(self._db, row.id) is None:
                    return None
                await jobs.count_crash(self._db, row.id, 1)  # taken back after any orderly end
                try:
                    return await self._perform(active)
                finally:
                    await jobs.count_crash(self._db, row.id, -1)

    async def _perform(self, active: _Active) -> Report:
        job, details, loop = active.job, active.job.details, asyncio.get_running_loop()

        def on_event(event: Progress) -> None:
            if not self._suspend.is_set():
                loop.call_soon_threadsafe(active.shown.show, progress.describe(event))

        budget = await self.caps.grant(job.id, job.person, budget_for(self._config, details.method))
        await self._take_attachments(active)
        active.shown.show(_first_status(job))
        order = Order(
            id=job.id,
            question=details.question,
            method=details.method,
            conversation=await job.conversation(self._db),
            follows=details.follows,
            files=tuple(files.locate(self._db, path) for path in details.files),
            ask_first=self._config.approve_plans and not details.approved,
            edits=tuple(details.edits),
        )
        config = self._config.model_copy(update={"budget_usd": budget})
        return await asyncio.to_thread(
            self._research,
            config,
            order,
            on_event=on_event,
            stop=active.stop,
            suspend=self._suspend,
        )

    async def _take_attachments(self, active: _Active) -> None:
        job, details, channel = active.job, active.job.details, active.outbox.channel
        while details.attachments:
            attachment = details.attachments[0]
            if attachment.is_voice:
                heard = await files.hear(self._config, channel, attachment)
                details.question, details.heard = f"{details.question}\n{heard}".strip(), True
                if not details.question or is_pleasantry(details.question):
                    raise UsageError(NO_QUESTION_HEARD)
                details.question = validate_question(details.question)
            else:
                conversation = await job.conversation(self._db)
                details.files.append(await files.save(self._db, channel, conversation, attachment))
            del details.attachments[0]
            await job.save(self._db)


def _first_status(job: Job) -> str:
    return progress.RESUMING if job.row.crashes else progress.STARTING
