"""Joins what Telegram delivers apart: a long paste, an album, or a comment and its forwards."""

import asyncio
from collections.abc import Callable, Sequence
from datetime import timedelta

from telegram import Message

from twosource.bots.channel import Update
from twosource.bots.telegram import incoming
from twosource.bots.telegram.formatting import units

NEARLY_FULL = 3500  # clients cut a paste at a break some way before the limit of 4096
LONGEST_GAP = timedelta(seconds=10)  # as sent: after a restart, a day's messages come at once
FORWARD_GAP = timedelta(seconds=2)  # as sent: a client sends a comment and its forwards together
COMMENT_SECONDS = 0.3  # every question waits this long, so it is short
TAKE_FORWARDS = ("research", "check", "deep")

_Writer = tuple[int, str | None, int | None]  # chat, topic and sender


class Joiner:
    """Groups updates. An album, or a text long enough to go on, waits for `seconds` of quiet."""

    def __init__(self, deliver: Callable[[Sequence[Update]], None], seconds: float) -> None:
        self._deliver = deliver
        self._seconds = seconds
        self._held: dict[_Writer, list[tuple[Update, Message]]] = {}
        self._timers: dict[_Writer, asyncio.TimerHandle] = {}

    def add(self, update: Update, message: Message) -> None:
        """Hold a message for its sequel, or deliver it with those that it continues."""
        sender = message.sender_chat or message.from_user
        writer = message.chat_id, incoming.topic(message), sender.id if sender else None
        if (held := self._held.get(writer)) and not _continues(held[-1][1], message):
            self._release(writer)
        self._held.setdefault(writer, []).append((update, message))
        if not (seconds := self._wait_after(message)):
            self._release(writer)
            return
        if timer := self._timers.get(writer):
            timer.cancel()
        loop = asyncio.get_running_loop()
        self._timers[writer] = loop.call_later(seconds, self._release, writer)

    def close(self) -> None:
        """Deliver nothing more. What is held is stored, and waits again after the next start."""
        for timer in self._timers.values():
            timer.cancel()

    def _wait_after(self, message: Message) -> float:
        if message.media_group_id or _is_nearly_full(message):
            return self._seconds
        may_go_on = message.forward_origin or _may_be_comment(message)
        return min(self._seconds, COMMENT_SECONDS) if may_go_on else 0

    def _release(self, writer: _Writer) -> None:
        if timer := self._timers.pop(writer, None):
            timer.cancel()
        self._deliver([update for update, _ in self._held.pop(writer)])


def _continues(earlier: Message, message: Message) -> bool:
    if message.message_id == earlier.message_id:
        return True
    gap = message.date - earlier.date
    if message.forward_origin and gap <= FORWARD_GAP:
        return bool(earlier.forward_origin) or _may_be_comment(earlier)
    if earlier.media_group_id:
        return message.media_group_id == earlier.media_group_id
    is_more = bool(message.text) and not incoming.command_in(message)
    return _is_nearly_full(earlier) and gap <= LONGEST_GAP and is_more


def _is_nearly_full(message: Message) -> bool:
    return units(message.text or "") >= NEARLY_FULL


def _may_be_comment(message: Message) -> bool:
    if command := incoming.command_in(message):
        return bool(message.text) and command[1].lower() in TAKE_FORWARDS
    return bool(message.text) and str(message.text).lower() != "stop"
