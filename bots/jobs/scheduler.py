"""Starts the watches that are due, as jobs like any other."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel

from twosource.agent import Config, UsageError
from twosource.agent.text import languages
from twosource.agent.watches import managing, schedule
from twosource.agent.watches.records import Watch
from twosource.bots.channel import ChatError, Incoming, Place
from twosource.bots.channel.text import literal
from twosource.bots.delivery.outbox import Outbox, OutboxItem
from twosource.bots.jobs.job import Job, JobDetails
from twosource.bots.jobs.runner import Runner
from twosource.storage import Database, jobs, watches
from twosource.storage.jobs import JobRow
from twosource.storage.watches import WatchRow

log = logging.getLogger(__name__)

TICK_SECONDS = 20


class Destination(BaseModel, frozen=True):
    """What the access check needs to know of the chat in which a watch reports."""

    version: Literal[1] = 1
    private: bool
    workspace: str | None = None


def place_of(conversation: str) -> Place:
    """Return a conversation's chat and topic: a report would be missed in an old Slack thread."""
    _, chat, *topic = conversation.split(":")
    return Place(chat, next(iter(topic), None))


async def runs_of(db: Database, row: WatchRow) -> list[Job]:
    """Return the watch's runs that are under way or waiting."""
    return [job for job in await _open_jobs(db, row) if job.spec.watch == row.number]


async def _open_jobs(db: Database, row: WatchRow) -> list[Job]:
    return [Job.load(job) for job in await jobs.open_in(db, row.conversation)]


class Scheduler:
    """Keeps one platform's schedules. `is_let_in` may raise ChatError if it cannot tell."""

    def __init__(
        self,
        config: Config,
        db: Database,
        runner: Runner,
        outbox: Outbox,
        is_let_in: Callable[[Incoming], Awaitable[bool]],
    ) -> None:
        self._config = config
        self._db = db
        self._runner = runner
        self._outbox = outbox
        self._is_let_in = is_let_in

    async def run(self, tempo: float = 1) -> None:
        """Go on until cancelled. A watch that cannot start stays due."""
        while True:
            for row in await self._due():
                try:
                    await self._start(row)
                except (ChatError, UsageError) as error:  # an outage, or a spent daily cap
                    log.debug("Watch %d in %s waits: %s", row.number, row.conversation, error)
                except Exception:
                    log.exception("Watch %d in %s did not start", row.number, row.conversation)
            await asyncio.sleep(TICK_SECONDS * tempo)

    async def _due(self) -> list[WatchRow]:
        try:
            return await watches.due(self._db, self._outbox.channel.name, schedule.now())
        except Exception:
            log.exception("The schedules could not be read")
            return []

    async def _start(self, row: WatchRow) -> None:
        """Store the job and the next time together, so that a kill cannot run it twice."""
        if any(job.spec.watch for job in await _open_jobs(self._db, row)):
            return  # they take turns, or their budgets together could fill the owner's daily cap
        to, place = Destination.model_validate_json(row.destination), place_of(row.conversation)
        watch = Watch.model_validate_json(row.details)
        spec = managing.spec_for(self._config, row)
        details = JobDetails(
            spec=spec, language=watch.language, is_scheduled=True, place=place, private=to.private
        )
        stored = details.model_dump_json()
        job = Job(
            JobRow(spec.id, row.conversation, row.platform, row.owner, place.thread, stored),
            details,
        )
        await self._runner.caps.check(job.person, watch.language, with_held=True)
        owner = Incoming(
            "", row.conversation, place, row.owner, "", to.private, workspace=to.workspace
        )
        if not await self._is_let_in(owner):
            await self._end(row)
        elif not await self._outbox.channel.reaches(place, row.owner):
            await self._end(row)
            if not to.private:
                await self._tell_owner(row, watch)
        elif row == await watches.get(self._db, row.conversation, row.number):  # still as it was
            await self._runner.submit(job, self._outbox, managing.advance_statement(row))

    async def _end(self, row: WatchRow) -> None:
        await self._db.write(watches.remove_statement(row))
        log.info("Watch %d in %s ends: its owner or the bot is out", row.number, row.conversation)

    async def _tell_owner(self, row: WatchRow, watch: Watch) -> None:
        with suppress(ChatError):
            place = await self._outbox.channel.direct(row.owner)
            words = f"{languages.phrase(watch.language, 'watch_ended')} {watch.name}"
            item = OutboxItem(place=place, parts=self._outbox.parts(literal(words)))
            await self._outbox.send(row.conversation, item)
