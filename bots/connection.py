"""Keeps one platform connected: it logs in, picks up old work, listens, and tries again."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence

from twosource.bots.channel import Channel, ChatError, SlowDown, Update
from twosource.bots.inbound.inbox import Inbox

log = logging.getLogger(__name__)

BACKOFF = (0.2, 1, 2, 4, 8, 15, 30)  # seconds between tries; the last repeats
LONGEST_OUTAGE = 120  # seconds, after which `health` fails


class Connection:
    """One platform's connection. `resume` is called once, when the bot has logged in."""

    def __init__(
        self,
        channel: Channel,
        inbox: Inbox,
        resume: Callable[[], Awaitable[None]],
        tempo: float = 1,
    ) -> None:
        self._channel = channel
        self._inbox = inbox
        self._resume = resume
        self._tempo = tempo
        self._name = channel.name.capitalize()
        self._logged_in = False
        self._down_since: float | None = time.monotonic()
        self._failures = 0
        self._reason = "it has not answered yet"

    async def login(self) -> None:
        """Log in unless that is done. Raises LoginFailed or Unreachable."""
        if not self._logged_in:
            await self._channel.login()
            self._logged_in = True

    async def run(self) -> None:
        """Stay connected until cancelled."""
        await self._retry(self.login)
        await self._retry(self._resume)
        while True:
            await self._retry(lambda: self._channel.listen(self))

    def problem(self) -> str | None:
        """Return a sentence for `health` if the platform has been away for too long."""
        if self._down_since is None:
            return None
        seconds = time.monotonic() - self._down_since
        if seconds < LONGEST_OUTAGE * self._tempo:
            return None
        return f"{self._name} has been disconnected for {seconds:.0f} s ({self._reason})."

    def connected(self) -> None:
        if self._down_since is not None:
            log.info("Listening on %s", self._name)
        self._down_since, self._failures = None, 0

    async def store(self, updates: Sequence[Update]) -> bool:
        return await self._inbox.store(updates)

    async def _retry(self, step: Callable[[], Awaitable[None]]) -> None:
        while True:
            try:
                return await step()
            except Exception as error:
                seconds = BACKOFF[min(self._failures, len(BACKOFF) - 1)] * self._tempo
                if isinstance(error, SlowDown):
                    seconds = error.seconds
                self._failures += 1
                self._down_since = self._down_since or time.monotonic()
                self._reason = str(error).rstrip(".")
                is_bug = not isinstance(error, ChatError)
                log.warning("%s is not connected: %s", self._name, error, exc_info=is_bug)
            await asyncio.sleep(seconds)
