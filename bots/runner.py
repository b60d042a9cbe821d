"""Takes a question from the line to its answer, and turns every failure into a reply."""

import asyncio
import logging
import threading
from collections.abc import Coroutine
from dataclasses import dataclass
from typing import Protocol

from twosource import agent
from twosource.agent.events import Listener
from twosource.agent.schema import Status
from twosource.bots import progress
from twosource.bots.channel import CannotPost, ChatError, Incoming, Place
from twosource.bots.intent import Intent
from twosource.bots.outbox import Outbox
from twosource.bots.progress import ProgressMessage
from twosource.bots.text import Text, literal, parse

log = logging.getLogger(__name__)

MOST_WAITING = 20  # for each conversation
CLOSING_SECONDS = 2.5

BUG = "Something went wrong on my side. Try again, or ask whoever runs this bot to check its log."
CLOSING = "I am being shut down and could not finish. Please ask again when I am back."
FULL = "Too many questions are waiting in this chat. Ask again when some are answered."
DETOUR = "I can't post here, so I'll answer in a direct message. Invite me to get answers here."
MOVED = "I am not allowed to post where you asked, so I will answer here."
SHUT_OUT = "I can't post here or message you, so I did not start. Invite me here and ask again."


class Research(Protocol):
    def __call__(
        self,
        config: agent.Config,
        question: str,
        *,
        method: str | None,
        conversation: str,
        on_event: Listener,
        stop: threading.Event,
    ) -> agent.Report: ...


@dataclass(frozen=True)
class _Job:
    question: str
    method: str | None
    conversation: str
    note: str


@dataclass
class _Share:
    """One conversation's part of the line."""

    slots: asyncio.Semaphore
    questions: int = 0


class Runner:
    """One for the process, so that all platforms share the limit on runs."""

    def __init__(self, config: agent.Config, research: Research = agent.run) -> None:
        self._config = config
        self._research = research
        self._slots = asyncio.Semaphore(config.max_runs)
        self._share_size = max(1, config.max_runs - 1)  # one chat never takes the last slot
        self._shares: dict[str, _Share] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._runs: set[asyncio.Task[agent.Report]] = set()
        self._closing = False

    def spawn(self, work: Coroutine[None, None, None], message: Incoming, outbox: Outbox) -> None:
        """Handle a message in the background, so that the next one never waits."""
        task = asyncio.create_task(self._guard(work, message, outbox))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def answer(
        self, message: Incoming, outbox: Outbox, meant: Intent, method: str | None = None
    ) -> None:
        job = _Job(agent.validate_question(meant.text), method, message.conversation, meant.note)
        fresh = _Share(asyncio.Semaphore(self._share_size))
        share = self._shares.setdefault(message.conversation, fresh)
        if share.questions >= self._share_size + MOST_WAITING:
            raise agent.UsageError(FULL)
        share.questions += 1
        try:
            await self._answer(job, message, outbox, share)
        finally:
            share.questions -= 1
            if not share.questions:
                del self._shares[message.conversation]

    async def close(self) -> None:
        """Stop every run, and allow a moment to tell those who asked."""
        self._closing = True
        for run in self._runs:
            run.cancel()
        if self._tasks:
            _, late = await asyncio.wait(self._tasks, timeout=CLOSING_SECONDS)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)

    async def _answer(self, job: _Job, message: Incoming, outbox: Outbox, share: _Share) -> None:
        busy = self._slots.locked() or share.slots.locked()
        shown = ProgressMessage(
            outbox, job.question, job.note, progress.WAITING if busy else progress.STARTING
        )
        place, message_id = await _announce(shown, message, outbox)
        editor = asyncio.create_task(shown.follow(place, message_id))
        try:
            status, text = await self._outcome(job, share, shown)
            shown.finish(progress.ENDINGS[status])
            await outbox.send(outbox.channel.after(place, message_id), text)
            await editor
        finally:
            editor.cancel()

    async def _outcome(
        self, job: _Job, share: _Share, shown: ProgressMessage
    ) -> tuple[Status, Text]:
        run = asyncio.create_task(self._run(job, share, shown))
        self._runs.add(run)
        if self._closing:
            run.cancel()
        await asyncio.wait([run])
        self._runs.discard(run)
        if run.cancelled():
            return "stopped", literal(CLOSING)
        if error := run.exception():
            return "failed", _explain(error)
        report = run.result()
        log.info("Run %s in %s: %s", report.run_id, job.conversation, report.status)
        return report.status, parse(report.markdown)

    async def _run(self, job: _Job, share: _Share, shown: ProgressMessage) -> agent.Report:
        loop, stop = asyncio.get_running_loop(), threading.Event()

        def on_event(event: agent.Progress) -> None:
            if not stop.is_set():
                loop.call_soon_threadsafe(shown.show, progress.describe(event))

        async with share.slots, self._slots:
            shown.show(progress.STARTING)
            try:
                return await asyncio.to_thread(
                    self._research,
                    self._config,
                    job.question,
                    method=job.method,
                    conversation=job.conversation,
                    on_event=on_event,
                    stop=stop,
                )
            except asyncio.CancelledError:
                stop.set()  # cancelling the wait does not end the thread
                raise

    async def _guard(
        self, work: Coroutine[None, None, None], message: Incoming, outbox: Outbox
    ) -> None:
        try:
            try:
                await work
            except ChatError:
                raise
            except Exception as error:  # noqa: BLE001 - the message boundary
                await outbox.send(message.aside or message.place, _explain(error))
        except ChatError as error:
            log.warning("Could not reply in %s: %s", message.conversation, error)


def _explain(error: BaseException) -> Text:
    if isinstance(error, agent.UsageError):
        return literal(str(error))
    log.error("A message could not be handled", exc_info=error)
    return literal(BUG)


async def _announce(shown: ProgressMessage, message: Incoming, outbox: Outbox) -> tuple[Place, str]:
    """Post the progress message. This proves, before any spending, that an answer can arrive."""
    try:
        return message.place, await shown.post(message.place)
    except CannotPost:
        if message.private and not message.aside:
            raise
    try:
        place = await outbox.channel.direct(message.sender)
        message_id = await shown.post(place)
    except ChatError:
        if message.aside:
            await outbox.send(message.aside, literal(SHUT_OUT))
        raise
    try:
        await outbox.send(message.aside or place, literal(DETOUR if message.aside else MOVED))
    except ChatError as error:
        log.info("Could not explain the direct message in %s: %s", message.conversation, error)
    return place, message_id
