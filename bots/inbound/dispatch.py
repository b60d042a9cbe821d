"""Decides whether a message is for the bot and from someone let in, and runs its command."""

from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto
from functools import partial

from twosource.agent import Config
from twosource.agent.conversation.questions import asks_for_something
from twosource.bots.channel import ChatError, Incoming
from twosource.bots.commands import intent, manual, menu
from twosource.bots.commands.request import Request
from twosource.bots.delivery.outbox import Outbox
from twosource.bots.inbound.access import AccessCheck, Unchecked
from twosource.bots.inbound.interpreter import Interpreter
from twosource.bots.jobs import answers
from twosource.bots.jobs.runner import Runner
from twosource.storage import Database, StorageError, inbox, jobs

ASKING = ("research", "deep", "check")  # the commands that an edit may give again


class Meant(Enum):
    """Whether a message is for the bot."""

    NO = auto()
    PERHAPS = auto()  # only a model can tell
    YES = auto()


class Dispatcher:
    """Hands one platform's messages to their commands."""

    def __init__(
        self, config: Config, db: Database, runner: Runner, outbox: Outbox, access: AccessCheck
    ) -> None:
        self._request = partial(Request, config, db, runner, outbox)
        self._db = db
        self._outbox = outbox
        self._access = access
        self._interpreter = Interpreter(config)

    async def dispatch(self, message: Incoming, step_aside: Callable[[], None]) -> bool:
        """Act on a message. False if it is not for the bot, or was handled before.

        It calls `step_aside` before it waits for a model, so that the chat's next message need not.
        A failure becomes a reply, except that StorageError is raised.
        """
        if message.moved_from:
            await self._outbox.move(message.moved_from, message.place.chat)
            return False
        request = self._request(message, intent.read(message))
        if await inbox.was_seen(self._db, message.key):
            return False
        if (meant := await self._meant(request)) is Meant.NO:
            return False
        try:
            await self._handle(await request.with_language(), meant, step_aside)
        except StorageError:
            raise
        except Exception as error:  # noqa: BLE001 - the message boundary
            await request.answer(answers.for_error(error))
        return True

    async def is_let_in(self, message: Incoming) -> bool:
        """Tell whether a sender has access. Raises ChatError if the platform cannot tell."""
        if isinstance(refusal := await self._refusal(message), Unchecked):
            raise ChatError(refusal)
        return not refusal

    async def warn(self, message: Incoming, words: str) -> None:
        """Tell a sender something with no write, if they plainly meant the bot and are let in."""
        meant_us = message.addressed and _names_us(message, intent.read(message).command)
        try:
            is_let_in = meant_us and not message.moved_from and not await self._refusal(message)
        except StorageError:
            return
        if is_let_in:
            self._outbox.notify(message.aside or message.place, words)

    async def _meant(self, request: Request) -> Meant:
        """With no mention, only the last asker in the bot's thread counts, until others talk."""
        message, command = request.message, request.intent.command
        if message.press and not message.addressed:  # a reaction
            return Meant.YES if await request.replied_job() else Meant.NO
        is_ours = message.named or message.private or command in menu.HANDLERS
        if not is_ours or (message.edited and not (command in ASKING or request.intent.is_plain)):
            return Meant.NO
        if _shows_a_colleague(message):
            return Meant.NO if message.text.startswith("@") else Meant.PERHAPS
        last = await jobs.last_asked(self._db, message.conversation, request.thread)
        if message.addressed:
            if last and last.interrupted and last.sender == message.sender and not message.press:
                await jobs.mark_interrupted(self._db, last.id, False)
            return Meant.YES
        if last is None:
            return Meant.NO
        if message.mentions_others or message.sender != last.sender:
            await jobs.mark_interrupted(self._db, last.id, True)
            return Meant.NO
        if command == "stop" and last.state == "open":
            return Meant.YES
        if last.interrupted:
            return Meant.NO
        is_meant = command != "research" or last.state == "waiting" or message.attachments
        return Meant.YES if is_meant or asks_for_something(message.text) else Meant.PERHAPS

    async def _handle(self, request: Request, meant: Meant, step_aside: Callable[[], None]) -> None:
        message = request.message

        async def as_command(request: Request) -> None:
            if meant is Meant.YES and not (message.edited and request.intent.command not in ASKING):
                await menu.HANDLERS.get(request.intent.command, manual.unknown)(request)

        if refusal := await self._refusal(message):
            if meant is Meant.YES and message.addressed:
                await self._refuse(request, refusal)
        elif message.press:
            if handler := menu.BUTTONS.get(message.press.action):
                await handler(request)
        elif request.intent.command == "stop" and await self._stops_before_start(request):
            await request.reply(request.phrase("stopped_before_start"))
        elif await self._interpreter.can_read(request := await self._with_thread(request)):
            await self._interpreter.handle(request, step_aside, as_command)
        else:
            await as_command(request)

    async def _refuse(self, request: Request, refusal: str) -> None:
        message = request.message
        stranger = f"stranger:{message.place.chat}:{message.sender}"
        if message.private or message.aside or not await inbox.was_seen(self._db, stranger):
            await request.reply(refusal)
            await inbox.mark_seen(self._db, stranger)

    async def _stops_before_start(self, request: Request) -> bool:
        """Stop what is still being read. True if that leaves nothing else to stop."""
        message = request.message
        was_reading = self._interpreter.stop(message)
        return was_reading and not await jobs.open_in(self._db, message.conversation)

    async def _with_thread(self, request: Request) -> Request:
        """Add the thread that a mention stands in, where its words may point at that."""
        message, given = request.message, request.intent
        may_point = given.is_plain or (given.command in ASKING and not given.text)
        if not (may_point and message.addressed) or message.private:
            return request
        try:
            return replace(request, message=await self._outbox.channel.with_thread(message))
        except ChatError as error:
            if not await jobs.last_asked(self._db, message.conversation, request.thread):
                await request.reply(str(error))
            return request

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
