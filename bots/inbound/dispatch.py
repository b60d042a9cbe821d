"""Decides whether a message is for the bot and from someone let in, and runs its command."""

from dataclasses import replace
from functools import partial

from twosource.agent import Config
from twosource.agent.conversation.questions import asks_for_something
from twosource.bots.channel import Incoming
from twosource.bots.commands import intent, menu
from twosource.bots.commands.request import Request
from twosource.bots.delivery.outbox import Outbox
from twosource.bots.inbound.access import AccessCheck
from twosource.bots.jobs import answers
from twosource.bots.jobs.runner import Runner
from twosource.storage import Database, StorageError, inbox, jobs


class Dispatcher:
    """Hands one platform's messages to their commands."""

    def __init__(
        self, config: Config, db: Database, runner: Runner, outbox: Outbox, access: AccessCheck
    ) -> None:
        self._request = partial(Request, config, db, runner, outbox)
        self._db = db
        self._outbox = outbox
        self._access = access

    async def dispatch(self, message: Incoming) -> bool:
        """Act on a message. False if it is not for the bot, or was handled before.

        A failure becomes a reply, except that StorageError is raised.
        """
        if message.moved_from:
            await self._outbox.move(message.moved_from, message.place.chat)
            return False
        request = self._request(message, intent.read(message))
        if await inbox.was_seen(self._db, message.key) or not await self._is_for_us(request):
            return False
        try:
            await self._handle(request)
        except StorageError:
            raise
        except Exception as error:  # noqa: BLE001 - the message boundary
            await request.answer(answers.for_error(error))
        return True

    async def warn(self, message: Incoming, words: str) -> None:
        """Tell a sender something with no write, if they plainly meant the bot and are let in."""
        meant_us = message.addressed and _names_us(message, intent.read(message).command)
        try:
            is_let_in = meant_us and not message.moved_from and not await self._refusal(message)
        except StorageError:
            return
        if is_let_in:
            self._outbox.notify(message.aside or message.place, words)

    async def _is_for_us(self, request: Request) -> bool:
        """Tell whether to act. With no mention, only the last asker counts, until others talk."""
        message, command = request.message, request.intent.command
        if not _names_us(message, command):
            return False
        last = await jobs.last_asked(self._db, message.conversation, request.thread)
        if message.addressed:
            if last and last.interrupted and last.sender == message.sender and not message.press:
                await jobs.mark_interrupted(self._db, last.id, False)
            return True
        if last is None:
            return False
        if message.mentions_others or message.sender != last.sender:
            await jobs.mark_interrupted(self._db, last.id, True)
            return False
        if command == "stop" and last.state == "open":
            return True
        is_meant = command != "research" or last.state == "waiting" or message.attachments
        return not last.interrupted and bool(is_meant or asks_for_something(message.text))

    async def _handle(self, request: Request) -> None:
        message = request.message
        if refusal := await self._refusal(message):
            stranger = f"stranger:{message.place.chat}:{message.sender}"
            if message.private or message.aside or not await inbox.was_seen(self._db, stranger):
                await request.reply(refusal)
                await inbox.mark_seen(self._db, stranger)
        elif not message.press:
            await menu.HANDLERS.get(request.intent.command, menu.unknown)(request)
        elif handler := menu.BUTTONS.get(message.press.action):
            await handler(request)

    async def _refusal(self, message: Incoming) -> str | None:
        """Return what to tell a stranger, or None. A group stays let in under its new id."""
        if not (refusal := await self._access(message)):
            return None
        former = await inbox.former_chat(self._db, self._outbox.channel.name, message.place.chat)
        if former:
            before = replace(message, place=replace(message.place, chat=former))
            return refusal if await self._access(before) else None
        return refusal


def _names_us(message: Incoming, command: str) -> bool:
    """Tell whether a message names this bot or one of its commands, and calls nobody else."""
    is_ours = message.named or message.private or command in menu.HANDLERS
    return is_ours and not _shows_a_colleague(message)


def _shows_a_colleague(message: Incoming) -> bool:
    """Tell a reply to the bot such as "@ann look" from one such as "what about @acme?"."""
    if message.private or message.command or not (message.replies_to and message.mentions_others):
        return False
    return message.text.startswith("@") or "?" not in message.text
