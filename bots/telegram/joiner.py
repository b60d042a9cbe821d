"""Telegram delivers a long paste or an album as separate messages. This puts them together."""

import asyncio
from collections.abc import Callable, Sequence

from telegram import Message

from twosource.bots.telegram import incoming
from twosource.bots.telegram.formatting import units

NEARLY_FULL = 3500  # clients cut a paste at a break some way before the limit of 4096

_Writer = tuple[int, str | None, int | None]  # chat, topic and sender


class Joiner:
    """Only an album, or a message long enough to have a sequel, waits for `seconds` of quiet."""

    def __init__(self, deliver: Callable[[Sequence[Message]], None], seconds: float) -> None:
        self._deliver = deliver
        self._seconds = seconds
        self._held: dict[_Writer, list[Message]] = {}
        self._timers: dict[_Writer, asyncio.TimerHandle] = {}

    def add(self, message: Message) -> None:
        sender = message.sender_chat or message.from_user
        writer = message.chat_id, incoming.topic(message), sender.id if sender else None
        held = self._held.get(writer, [])
        if any(piece.message_id == message.message_id for piece in held):
            return
        if held and not _continues(held[-1], message):
            self._release(writer)
        self._held.setdefault(writer, []).append(message)
        if not (message.media_group_id or units(message.text or "") >= NEARLY_FULL):
            self._release(writer)
            return
        if timer := self._timers.get(writer):
            timer.cancel()
        loop = asyncio.get_running_loop()
        self._timers[writer] = loop.call_later(self._seconds, self._release, writer)

    def flush(self) -> None:
        for writer in list(self._held):
            self._release(writer)

    def _release(self, writer: _Writer) -> None:
        if timer := self._timers.pop(writer, None):
            timer.cancel()
        self._deliver(self._held.pop(writer))


def _continues(earlier: Message, message: Message) -> bool:
    if earlier.media_group_id:
        return message.media_group_id == earlier.media_group_id
    return bool(message.text) and not incoming.command_in(message)
