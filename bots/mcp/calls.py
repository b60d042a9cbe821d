"""A tool call on a thread: its slot, its progress, its cancelling and its result."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Any

from mcp.server.mcpserver import Context
from mcp.types import CallToolResult, TextContent

from twosource.agent import Config, Listener, Progress, UsageError
from twosource.agent.errors import Unreadable
from twosource.agent.text.languages import ENGLISH
from twosource.bots.jobs.status import Status
from twosource.bots.logs import redactor
from twosource.bots.mcp.actions import Result
from twosource.storage import StorageError

LOOKUPS_AT_ONCE = 8
HEARTBEAT_SECONDS = 10  # many clients give up on a call that sends no progress
WAITING = "Waiting for another run to end"


class Calls:
    def __init__(self, config: Config) -> None:
        self.most_threads = config.max_runs + LOOKUPS_AT_ONCE
        self._runs = asyncio.Semaphore(config.max_runs)
        self._lookups = asyncio.Semaphore(LOOKUPS_AT_ONCE)
        self._redact = redactor(config)

    async def look_up(self, action: Callable[[], Result]) -> CallToolResult:
        """Carry out a short action, which does not wait behind the runs."""
        async with self._lookups:
            return await asyncio.to_thread(self._result_of, action)

    async def run(
        self, context: Context, action: Callable[[Listener, threading.Event], Result]
    ) -> CallToolResult:
        """Carry out a run in a free slot, and send its progress.

        The SDK cancels this when the client cancels the call or disconnects, which stops the run.
        """
        loop, stop = asyncio.get_running_loop(), threading.Event()
        updates: asyncio.Queue[str | None] = asyncio.Queue()  # None once the run has ended

        def on_event(event: Progress) -> None:
            loop.call_soon_threadsafe(updates.put_nowait, Status(event.step, event).words(ENGLISH))

        def work() -> CallToolResult:
            return self._result_of(lambda: action(on_event, stop))

        async def in_slot() -> CallToolResult:
            if self._runs.locked():
                updates.put_nowait(WAITING)
            async with self._runs:
                if stop.is_set():
                    raise asyncio.CancelledError
                updates.put_nowait(Status("starting").words(ENGLISH))
                return await asyncio.to_thread(work)

        # A task of its own outlives a cancelled call, and so holds the slot until its thread ends.
        task = asyncio.create_task(in_slot())
        task.add_done_callback(lambda _: updates.put_nowait(None))
        try:
            await _send_progress(context, updates)
        finally:
            stop.set()
        return task.result()

    def _result_of(self, action: Callable[[], Result]) -> CallToolResult:
        """Return an action's result with secrets hidden, or its error's sentence."""
        try:
            result = action()
        except (UsageError, Unreadable, StorageError) as error:
            return CallToolResult(content=[self._text(str(error))], is_error=True)
        return CallToolResult(
            content=[self._text(text) for text in result.texts],
            structured_content=self._redacted(result.structured.model_dump(mode="json")),
            is_error=result.is_error,
        )

    def _text(self, text: str) -> TextContent:
        return TextContent(type="text", text=self._redact(text))

    def _redacted(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._redacted(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self._redacted(each) for each in value]
        return self._redact(value) if isinstance(value, str) else value


async def _send_progress(context: Context, updates: asyncio.Queue[str | None]) -> None:
    """Send each update until None, and the last one again while there is no other."""
    words = await updates.get()
    for number in count(1):
        if words is None:
            return
        await context.report_progress(number, message=words)
        with suppress(TimeoutError):
            async with asyncio.timeout(HEARTBEAT_SECONDS):
                words = await updates.get()
