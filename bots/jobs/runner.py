"""Admits jobs, and takes each through the queue, execution and delivery."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from weakref import WeakValueDictionary

from twosource.agent import Config, UsageError
from twosource.agent.errors import Suspended
from twosource.agent.text import languages
from twosource.bots.delivery.outbox import Outbox
from twosource.bots.delivery.tasks import Tasks
from twosource.bots.jobs import progress, publishing
from twosource.bots.jobs.caps import Caps
from twosource.bots.jobs.execution import ActiveJob, Executor, Outcome, Research
from twosource.bots.jobs.job import Job
from twosource.bots.jobs.progress import ProgressMessage
from twosource.bots.jobs.queue import RunQueue
from twosource.storage import Database, jobs, runs
from twosource.storage.db import Statement

log = logging.getLogger(__name__)

CLOSING_SECONDS = 1
POLL_SECONDS = 0.1
SUSPEND_SECONDS = 10  # of a storage outage, after which a run's clock must not go on


class Runner:
    """Holds the process's active jobs, so that all platforms share the queue and the caps."""

    def __init__(self, config: Config, db: Database, research: Research, tempo: float = 1) -> None:
        self.caps = Caps(config, db)
        self._db = db
        self._tempo = tempo
        self._queue = RunQueue(config.max_runs)
        self._executor = Executor(config, db, self.caps, research, tempo)
        self._active: dict[str, ActiveJob] = {}
        self._tasks = Tasks()
        self._admitting: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def submit(self, job: Job, outbox: Outbox, *also: Statement) -> None:
        """Store a job, in one transaction with `also`, and start it. Raises UsageError."""
        async with self._admitting.setdefault(job.row.conversation, asyncio.Lock()):
            if len(await jobs.open_in(self._db, job.row.conversation)) >= self._queue.most_open:
                raise UsageError(languages.phrase(job.language, "queue_full"))
            await self.caps.check(job.person, job.language)
            await jobs.create(self._db, job.row, *also)
        self._start(job, outbox)

    async def reopen(self, job: Job, outbox: Outbox, *also: Statement) -> bool:
        """Go on with a job whose plan was waiting. False if it has been decided already."""
        await self.caps.check(job.person, job.language)
        job.row = job.row._replace(state="open")
        if is_ours := await jobs.save_if(self._db, job.stored(), *also, state="waiting"):
            self._start(job, outbox)
        return is_ours

    async def resume(self, outbox: Outbox) -> None:
        """Start the platform's jobs that an earlier process left unfinished."""
        for row in await jobs.unclosed(self._db, outbox.channel.name):
            if row.id not in self._active:
                log.info("Run %s is picked up after a restart", row.id)
                self._start(Job.load(row), outbox)

    async def stop(self, job_ids: list[str]) -> None:
        """Stop jobs, whether they run or wait. A run still sends what it has found."""
        chosen = [self._active[job_id] for job_id in job_ids if job_id in self._active]
        for active in chosen:
            active.stop.set()
            active.called.set()
        await asyncio.gather(
            *(active.progress.show_stopping() for active in chosen),
            *(jobs.mark_stopped(self._db, active.job.id) for active in chosen),
        )

    async def end(self, job_ids: list[str]) -> None:
        """Stop jobs, and wait until they are no longer open."""
        await self.stop(job_ids)
        while any(map(self._is_open, job_ids)):
            await asyncio.sleep(POLL_SECONDS)

    async def steer(self, job_id: str, change: Callable[[Job], None], *also: Statement) -> bool:
        """Change a job under way. It goes on from its journal. False if it is too late."""
        if (active := self._active.get(job_id)) is None or active.stop.is_set():
            return False
        active.suspend.set()
        async with active.performing:
            if active.is_over or active.job.row.state != "open":
                return False
            change(active.job)
            reword = runs.question_statement(job_id, active.job.spec.question)
            await active.job.save(self._db, reword, *also)
        return True

    def suspend(self) -> None:
        """Tell every run to set its work down. The next start picks them up."""
        self._executor.closing = True
        for active in self._active.values():
            active.suspend.set()
            active.called.set()

    async def close(self) -> None:
        """Suspend every run, and give each a moment to end in order."""
        self.suspend()
        await self._tasks.close(CLOSING_SECONDS)

    def _start(self, job: Job, outbox: Outbox) -> None:
        place = self._queue.place_for(job.row.conversation)
        status = progress.waiting(place) if place else progress.first_status(job)
        active = self._active[job.id] = ActiveJob(job, outbox, ProgressMessage(outbox, job, status))
        if job.row.stopped:
            active.stop.set()
        if job.row.stopped or self._executor.closing:
            active.called.set()
        self._tasks.spawn(self._process(active))

    async def _process(self, active: ActiveJob) -> None:
        watcher = asyncio.create_task(self._watch_storage(active))
        try:
            with suppress(Suspended):
                if await publishing.announce(self._db, active):
                    await self._answer(active)
                await jobs.mark_ending_shown(self._db, active.job.row)
        finally:
            watcher.cancel()
            if self._active.get(active.job.id) is active:  # its plan may be approved already
                del self._active[active.job.id]

    async def _answer(self, active: ActiveJob) -> None:
        job = active.job
        if job.row.state != "open" and job.details.ending:
            active.progress.finish(job.details.ending)
        editor = asyncio.create_task(active.progress.follow())
        try:
            if job.row.state == "open":
                await publishing.store_outcome(self._db, active, await self._run_in_turn(active))
            await publishing.deliver(self._db, active)
            await editor
        finally:
            editor.cancel()

    async def _run_in_turn(self, active: ActiveJob) -> Outcome:
        job = active.job
        while self._is_open(job.spec.follows) and not active.called.is_set():
            await asyncio.sleep(POLL_SECONDS)  # a follow-up needs the answer before it
        await self._executor.wait_if_suspect(active)
        with self._queue.ticket(
            job.row.conversation,
            active.called,
            active.progress.show_place,
            job.details.is_scheduled,
        ):
            await active.called.wait()
            return await self._executor.run(active)

    def _is_open(self, job_id: str | None) -> bool:
        return job_id in self._active and self._active[job_id].job.row.state == "open"

    async def _watch_storage(self, active: ActiveJob) -> None:
        """Show a storage outage in the progress message, and suspend the run if it lasts."""
        seconds = 0.0
        while True:
            await asyncio.sleep(POLL_SECONDS)
            seconds = seconds + POLL_SECONDS if self._db.outage else 0
            if seconds > SUSPEND_SECONDS * self._tempo:
                active.suspend.set()
            await active.progress.show_paused(bool(self._db.outage))
