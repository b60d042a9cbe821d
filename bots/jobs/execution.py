"""Runs one job's research on a thread. It is the only place in chat that starts a run."""

import asyncio
import threading
import time
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from twosource.agent import Config, Listener, Progress, Report, UsageError, validate_question
from twosource.agent.conversation import stored
from twosource.agent.conversation.questions import is_pleasantry
from twosource.agent.conversation.voice import Unheard
from twosource.agent.deep.planning import WaitingPlan
from twosource.agent.errors import Suspended
from twosource.agent.methods import budget_for
from twosource.agent.runtime.spec import RunSpec
from twosource.bots.channel import Attachment
from twosource.bots.delivery.outbox import Outbox
from twosource.bots.jobs import answers, files, progress
from twosource.bots.jobs.answers import Reply
from twosource.bots.jobs.caps import Caps
from twosource.bots.jobs.job import Ending, Job
from twosource.bots.jobs.progress import ProgressMessage
from twosource.storage import Database, jobs, journal, lock, spending

MOST_CRASHES = 3
STEADY_SECONDS = 10  # for which a process must have lived before it makes a last attempt

GIVEN_UP = (
    f"I went down {MOST_CRASHES} times at the same point of this question, so I have given it up. "
    "Ask it another way, or ask whoever runs this bot to check its log."
)
NO_QUESTION_HEARD = "I heard no question in that voice note, so I did not start."


class Research(Protocol):
    """The engine's `perform`, or a test's stand-in for it."""

    def __call__(
        self,
        config: Config,
        spec: RunSpec,
        *,
        on_event: Listener,
        stop: threading.Event,
        suspend: threading.Event,
    ) -> Report | WaitingPlan: ...


@dataclass
class ActiveJob:
    """A job that this process is working on, with its signals."""

    job: Job
    outbox: Outbox
    progress: ProgressMessage
    stop: threading.Event = field(default_factory=threading.Event)
    suspend: threading.Event = field(default_factory=threading.Event)
    called: asyncio.Event = field(default_factory=asyncio.Event)  # ends its wait in the queue
    performing: asyncio.Lock = field(default_factory=asyncio.Lock)  # whoever changes its spec waits
    is_over: bool = False  # its research has ended, so its spec can no longer change


class Outcome(NamedTuple):
    ending: Ending
    replies: list[Reply]
    report: Report | None = None


class Executor:
    """Turns a job that has a slot into an outcome."""

    def __init__(
        self, config: Config, db: Database, caps: Caps, research: Research, tempo: float = 1
    ) -> None:
        self.closing = False
        self._config = config
        self._db = db
        self._caps = caps
        self._research = research
        self._last_attempt = asyncio.Lock()
        self._steady_at = time.monotonic() + STEADY_SECONDS * tempo

    async def wait_if_suspect(self, active: ActiveJob) -> None:
        """Hold back a job's last attempt until the process has lived a while without it.

        A process that keeps dying for another reason then costs no question.
        """
        if await self._crashes(active.job) == MOST_CRASHES - 1:
            with suppress(TimeoutError):
                await asyncio.wait_for(active.called.wait(), self._steady_at - time.monotonic())

    async def run(self, active: ActiveJob) -> Outcome:
        """Research a job. Any failure is an outcome too; only a shutdown raises Suspended."""
        try:
            report = await self._counting_crashes(active)
            if report is None:
                return Outcome("stopped", [])
            if isinstance(report, WaitingPlan):
                return Outcome("planned", [answers.for_plan(report, active.job.language)])
            document = await stored.document(self._db, report)
            replies = await asyncio.to_thread(answers.for_report, report, document, active.job)
        except Suspended:
            raise
        except Exception as error:
            if self.closing:  # it may be the shutdown's doing, and the next start will tell
                raise Suspended from error
            return Outcome("failed", [answers.for_error(error)])
        return Outcome(report.status, replies, report)

    async def _counting_crashes(self, active: ActiveJob) -> Report | WaitingPlan | None:
        """Run the job unless it keeps crashing at one point. None if stopped before it began."""
        job = active.job
        crashes = await self._crashes(job)
        if crashes >= MOST_CRASHES:
            raise UsageError(GIVEN_UP)
        # Last attempts run one by one, so that only the job that causes crashes is given up.
        async with self._last_attempt if crashes == MOST_CRASHES - 1 else nullcontext():
            if self.closing:
                raise Suspended
            if active.stop.is_set() and await spending.held(self._db, job.id) is None:
                return None
            job.details.journalled = await journal.successes(self._db, job.id)
            await job.save(self._db, jobs.crashes_statement(job.id, crashes + 1))
            try:
                return await self._through_outages(active)
            finally:  # an orderly end takes the count back
                await self._db.write(jobs.crashes_statement(job.id, crashes))

    async def _crashes(self, job: Job) -> int:
        """Count the job's crashes since its run last got further."""
        if job.row.crashes and await journal.successes(self._db, job.id) == job.details.journalled:
            return job.row.crashes
        return 0

    async def _through_outages(self, active: ActiveJob) -> Report | WaitingPlan:
        """Run the job, and resume it from its journal after each storage outage or correction."""
        while True:
            if self.closing:
                raise Suspended
            async with active.performing:
                active.suspend.clear()
                active.is_over = True  # only seen once the lock is free
                try:
                    return await self._perform(active)
                except Suspended:
                    active.is_over = False
                    if self.closing:
                        raise
            await lock.probe(self._db)  # returns once the database takes writes again

    async def _perform(self, active: ActiveJob) -> Report | WaitingPlan:
        job, loop = active.job, asyncio.get_running_loop()

        def on_event(event: Progress) -> None:
            if not self.closing:
                loop.call_soon_threadsafe(active.progress.show, progress.describe(event))

        wanted = budget_for(self._config, job.spec.method)
        await self._take_attachments(active)
        budget = await self._caps.grant(job.id, job.person, wanted, job.language)
        active.progress.show(progress.first_status(job))
        spec = job.spec.replace(
            conversation=await job.conversation(self._db),
            files=[files.locate(self._db, path) for path in job.spec.files],
            ask_first=job.spec.ask_first and self._config.approve_plans,
        )
        config = self._config.model_copy(update={"budget_usd": budget})
        return await asyncio.to_thread(
            self._research,
            config,
            spec,
            on_event=on_event,
            stop=active.stop,
            suspend=active.suspend,
        )

    async def _take_attachments(self, active: ActiveJob) -> None:
        """Download the files and transcribe the voice notes, saving the job after each."""
        job, details = active.job, active.job.details
        while details.attachments:
            attachment = details.attachments[0]
            if attachment.is_voice:
                await self._transcribe(active, attachment)
            else:
                await self._download(active, attachment)
            del details.attachments[0]
            await job.save(self._db)

    async def _download(self, active: ActiveJob, attachment: Attachment) -> None:
        """Add a file to the job. One that fails ends it only if nothing is left to go on."""
        job = active.job
        conversation = await job.conversation(self._db)
        try:
            path = await files.save(self._db, active.outbox.channel, conversation, attachment)
        except UsageError as error:
            spec, has_more = job.spec, len(job.details.attachments) > 1
            if not (spec.files_optional or spec.files or spec.context or has_more):
                raise UsageError(" ".join([*spec.unfetched, str(error)])) from None
            job.amend(unfetched=(*spec.unfetched, str(error)))
        else:
            job.amend(files=(*job.spec.files, path))

    async def _transcribe(self, active: ActiveJob, attachment: Attachment) -> None:
        """Add a voice note's words to the question, and its cost to the caps, heard or not."""
        job = active.job
        if await spending.held(self._db, job.id) is None:
            await self._caps.check(job.person, job.language, with_held=True)
        try:
            heard, cost = await files.transcribe(self._config, active.outbox.channel, attachment)
        except Unheard as failure:
            await self._caps.add_transcription(job.id, job.person, failure.cost_usd)
            raise
        await self._caps.add_transcription(job.id, job.person, cost)
        job.amend(question=f"{job.spec.question}\n{heard}".strip())
        job.details.heard = True
        if not job.spec.question or is_pleasantry(job.spec.question):
            raise UsageError(NO_QUESTION_HEARD)
        job.amend(question=validate_question(job.spec.question))
