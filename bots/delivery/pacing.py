"""A platform's rate limits, shared by every run: chats take turns, and messages go before edits."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar
from weakref import WeakValueDictionary

from twosource.bots.channel import Channel, FormatRefused, Part, Place, SlowDown, Unreachable

log = logging.getLogger(__name__)
T = TypeVar("T")

BACKOFF = (1, 2, 4, 8, 15, 30, *[60] * 24 * 60)  # seconds between tries: a day in all
HOOK_BACKOFF = (1, 4, 15)  # a hook soon expires, and its reply is of use only now
URGENT_GAP = 0.3
WINDOW_SECONDS = 1.2  # a second, and room for calls that arrive late


@dataclass
class _Lane:
    """One chat's turn-taking."""

    turn: asyncio.Lock = field(default_factory=asyncio.Lock)  # held across a series of calls
    wire: asyncio.Lock = field(default_factory=asyncio.Lock)  # held during one call
    ready_at: float = 0.0  # by our own pacing
    barred_until: float = 0.0  # by the platform

    @property
    def wait(self) -> float:
        return max(self.ready_at, self.barred_until) - time.monotonic()

    def rest(self, seconds: float) -> float:
        # The timer's reference keeps a resting lane alive; an idle one is forgotten.
        asyncio.get_running_loop().call_later(seconds, lambda: self)
        return time.monotonic() + seconds

    async def idle(self) -> None:
        """Wait without holding the turn, so that a message can overtake."""
        while self.turn.locked() or self.wait > 0:
            async with self.turn:
                pass
            await asyncio.sleep(self.wait)


class Pacer:
    """Spaces one platform's calls. `tempo` scales our own pauses, never one that it demands."""

    def __init__(self, channel: Channel, tempo: float = 1) -> None:
        self._channel = channel
        self._tempo = tempo
        self._lanes: WeakValueDictionary[str, _Lane] = WeakValueDictionary()
        self._edits = _Lane()
        self._starts: deque[float] = deque(maxlen=channel.calls_a_second)

    async def in_turn(self, key: str, work: Callable[[], Awaitable[T]]) -> T:
        """Run `work` while nothing else is posted in the lane with this key."""
        lane = self._lane(key)
        async with lane.turn:
            return await work()

    async def send_with_retry(self, place: Place, call: Callable[[], Awaitable[T]]) -> T:
        """Make a call through rate limits and outages."""
        pauses = iter(HOOK_BACKOFF if place.hook else BACKOFF)
        while True:
            try:
                return await self._paced(place, call)
            except SlowDown as error:
                log.info("A message to %s was %s", place.chat, error)
            except Unreachable as error:
                if (seconds := next(pauses, None)) is None:
                    raise
                log.warning("Trying %s again in %d s: %s", place.chat, seconds, error)
                await self.pause(seconds)

    async def edit(self, place: Place, message_id: str, latest: Callable[[bool], Part]) -> None:
        """Change a message to `latest(plain)`, once its chat has nothing else to send."""
        plain = False

        async def rewrite() -> None:
            await self._channel.edit(place, message_id, latest(plain))

        try:
            await self.change(place, rewrite)
        except FormatRefused:
            plain = True
            await self.change(place, rewrite)

    async def change(self, place: Place, call: Callable[[], Awaitable[None]]) -> None:
        """Make a call that changes a posted message, once its chat has nothing else to send."""
        lane = self._lane(place.lane)
        while True:
            async with self._edits.turn:
                await asyncio.sleep(self._edits.wait)
                self._edits.ready_at = self._edits.rest(self._channel.edit_gap * self._tempo)
            await lane.idle()
            try:
                return await self.in_turn(place.lane, partial(self._paced, place, call))
            except SlowDown as error:
                log.info("An edit in %s was %s", place.chat, error)

    async def send_now(self, place: Place, call: Callable[[], Awaitable[None]]) -> None:
        """Make a call ahead of the queue and our pacing. Skip it if the platform bars the chat."""
        lane = self._lane(place.lane)
        async with lane.wire:
            if lane.barred_until <= time.monotonic():
                await asyncio.sleep(min(lane.wait, URGENT_GAP))
                await self._call(lane, place, call)

    async def pause(self, seconds: float) -> None:
        await asyncio.sleep(seconds * self._tempo)

    def _lane(self, key: str) -> _Lane:
        return self._lanes.setdefault(key, _Lane())

    async def _paced(self, place: Place, call: Callable[[], Awaitable[T]]) -> T:
        lane = self._lane(place.lane)
        while True:
            await asyncio.sleep(lane.wait)
            async with lane.wire:
                if lane.wait <= 0:
                    return await self._call(lane, place, call)

    async def _call(self, lane: _Lane, place: Place, call: Callable[[], Awaitable[T]]) -> T:
        now = start = time.monotonic()
        if len(self._starts) == self._starts.maxlen:
            start = max(now, self._starts[0] + WINDOW_SECONDS * self._tempo)
        self._starts.append(start)
        await asyncio.sleep(start - now)
        try:
            return await call()
        except SlowDown as error:
            lane.barred_until = lane.rest(error.seconds)
            raise
        finally:
            lane.ready_at = lane.rest(self._channel.gap(place) * self._tempo)
