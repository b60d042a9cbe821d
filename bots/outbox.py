"""Everything the bot says goes through here: paced, in order, and with answers before edits."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar
from weakref import WeakValueDictionary

from twosource.bots.channel import Channel, FormatRefused, Part, Place, SlowDown, Unreachable
from twosource.bots.text import Text

log = logging.getLogger(__name__)
T = TypeVar("T")

BACKOFF = (1, 2, 4, 8, 15, 30, 60, 60, 60, 60)  # seconds between tries during an outage


@dataclass
class _Lane:
    """One chat's turn-taking."""

    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    ready_at: float = 0.0

    @property
    def wait(self) -> float:
        return self.ready_at - time.monotonic()

    def rest(self, seconds: float) -> None:
        self.ready_at = max(self.ready_at, time.monotonic() + seconds)
        # The timer's reference keeps a resting lane alive; an idle one is forgotten.
        asyncio.get_running_loop().call_later(seconds, lambda: self)

    async def idle(self) -> None:
        """Wait without holding the lock, so that a send can overtake."""
        while self.lock.locked() or self.wait > 0:
            async with self.lock:
                pass
            await asyncio.sleep(self.wait)


class Outbox:
    """One for each platform. `tempo` scales our own pauses, never one the platform demands."""

    def __init__(self, channel: Channel, redact: Callable[[str], str], tempo: float = 1) -> None:
        self.channel = channel
        self.redact = redact
        self._tempo = tempo
        self._lanes: WeakValueDictionary[str, _Lane] = WeakValueDictionary()
        self._edits = _Lane()

    async def send(self, place: Place, text: Text) -> str:
        """Post text in as many messages as it takes, and return the first one's id."""
        lane = self._lanes.setdefault(place.chat, _Lane())
        ids = []
        async with lane.lock:
            for part in self._split(text):
                try:
                    ids.append(await self._insist(lane, place, part))
                except FormatRefused as error:
                    log.warning("Sending plain text to %s: %s", place.chat, error)
                    for plain in self.channel.split(part.text, plain=True):
                        ids.append(await self._insist(lane, place, plain))
        return ids[0]

    async def edit(self, place: Place, message_id: str, latest: Callable[[], Text]) -> None:
        """Once the chat has nothing else to send, change a message to what `latest` then gives."""
        lane = self._lanes.setdefault(place.chat, _Lane())
        plain = False
        while True:
            async with self._edits.lock:
                await asyncio.sleep(self._edits.wait)
                self._edits.rest(self.channel.edit_gap * self._tempo)
            await lane.idle()
            async with lane.lock:
                part = self._split(latest(), plain=plain)[0]
                try:
                    edit = partial(self.channel.edit, place, message_id, part)
                    return await self._paced(lane, place, edit)
                except SlowDown as error:
                    log.info("An edit in %s was %s", place.chat, error)
                except FormatRefused:
                    if plain:
                        raise
                    plain = True

    async def pause(self, seconds: float) -> None:
        await asyncio.sleep(seconds * self._tempo)

    def _split(self, text: Text, *, plain: bool = False) -> list[Part]:
        safe = [
            replace(span, text=self.redact(span.text), url=span.url and self.redact(span.url))
            for span in text
        ]
        return self.channel.split(safe, plain=plain)

    async def _insist(self, lane: _Lane, place: Place, part: Part) -> str:
        pauses = iter(BACKOFF)
        while True:
            try:
                return await self._paced(lane, place, partial(self.channel.send, place, part))
            except SlowDown as error:
                log.info("A message to %s was %s", place.chat, error)
            except Unreachable as error:
                if (seconds := next(pauses, None)) is None:
                    raise
                log.warning("Trying %s again in %d s: %s", place.chat, seconds, error)
                await self.pause(seconds)

    async def _paced(self, lane: _Lane, place: Place, call: Callable[[], Awaitable[T]]) -> T:
        await asyncio.sleep(lane.wait)
        try:
            return await call()
        except SlowDown as error:
            lane.rest(error.seconds)
            raise
        finally:
            lane.rest(self.channel.gap(place) * self._tempo)
