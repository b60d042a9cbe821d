"""The queue for a free slot. First come, first served, with people before watches.

Neither one chat nor the watches ever take the last slot.
"""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

MOST_WAITING = 20  # for each conversation


@dataclass(eq=False)
class _Ticket:
    conversation: str
    called: asyncio.Event
    on_place: Callable[[int], None]
    is_scheduled: bool


class RunQueue:
    """Hands out `slots` places to run in, for all platforms together."""

    def __init__(self, slots: int) -> None:
        self._slots = slots
        self._share = max(1, slots - 1)
        self.most_open = self._share + MOST_WAITING  # questions in one conversation
        self._running: list[_Ticket] = []
        self._waiting: list[_Ticket] = []

    def place_for(self, conversation: str) -> int:
        """Return where a newcomer would stand; 0 if it would start at once."""
        people = sum(not ticket.is_scheduled for ticket in self._waiting)
        return 0 if self._has_room(conversation) else people + 1

    @contextmanager
    def ticket(
        self,
        conversation: str,
        called: asyncio.Event,
        on_place: Callable[[int], None],
        is_scheduled: bool = False,
    ) -> Iterator[None]:
        """Join the queue, and set `called` on getting a slot. Leaving frees the slot or place."""
        ticket = _Ticket(conversation, called, on_place, is_scheduled)
        self._waiting.append(ticket)
        self._waiting.sort(key=lambda each: each.is_scheduled)
        self._advance()
        try:
            yield
        finally:
            (self._running if ticket in self._running else self._waiting).remove(ticket)
            self._advance()

    def _has_room(self, conversation: str, is_scheduled: bool = False) -> bool:
        own = sum(t.conversation == conversation and not t.is_scheduled for t in self._running)
        if is_scheduled:
            return len(self._running) < self._share
        return len(self._running) < self._slots and own < self._share

    def _advance(self) -> None:
        for ticket in list(self._waiting):
            if self._has_room(ticket.conversation, ticket.is_scheduled):
                self._waiting.remove(ticket)
                self._running.append(ticket)
                ticket.called.set()
        for place, ticket in enumerate(self._waiting, 1):
            ticket.on_place(place)
