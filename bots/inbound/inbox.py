"""Where messages arrive. It decides which count, and hands each to its command once."""

import asyncio
from dataclasses import replace
from functools import partial

from twosource.agent import Config
from twosource.agent.conversation.questions import asks_for_something
from twosource.bots.channel import Incoming
from twosource.bots.commands import intent, menu
from twosource.bots.commands.request import Request
from twosource.bots.delivery.outbox import Outbox
from twosource.bots.delivery.tasks import Tasks
from twosource.bots.inbound.access import Gate
from twosource.bots.jobs import answers
from twosource.bots.jobs.runner import Runner
from twosource.storage import Database, inbox, jobs

STOP_WAIT = 0.3  # for the question just before it to be stored
CLOSING_SECONDS = 0.5


class Inbox:
    """One for each platform."""

    def __init__(
        self, config: Config, db: Database, runner: Runner, outbox: Outbox, gate: Gate
    ) -> None:
        self._request = partial(Request, config, db, runner, outbox)
        self._db = db
        self._outbox = outbox
        self._gate = gate
        self._tasks = Tasks()
        self._handling: set[str] = set()
        self._latest: dict[str, asyncio.Task[None]] = {}  # by chat

    def receive(self, message: Incoming) -> None:
        """Returns at once. A chat's messages are handled in order, except that Stop never waits."""
        if message.key in self._handling:
            return
        self._handling.add(message.key)
        request, chat = self._request(message, intent.read(message)), message.place.chat
        task = self._tasks.spawn(self._in_order(request, self._latest.get(chat)))
        task.add_done_callback(partial(self._done, message))
        if request.meant.command != "stop":
            self._latest[chat] = task

    async def close(self) -> None:
        await self._tasks.close(CLOSING_SECONDS)

    def _done(self, message: Incoming, task: asyncio.Task[None]) -> None:
        self._handling.discard(message.key)
        if self._latest.get(message.place.chat) is task:
            del self._latest[message.place.chat]

    async def _in_order(self, request: Request, before: asyncio.Task[None] | None) -> None:
        message = request.message
        if before:
            patience = STOP_WAIT if request.meant.command == "stop" else None
            await asyncio.wait([before], timeout=patience)
        if message.moved_from:
            await self._outbox.move(message.moved_from, message.place.chat)
        elif not await inbox.was_seen(self._db, message.key) and await self._is_for_us(request):
            try:
                await self._handle(request)
            except Exception as error:  # noqa: BLE001 - the message boundary
                await request.answer(answers.of_error(error))
            await inbox.see(self._db, message.key)

    async def _is_for_us(self, request: Request) -> bool:
        """Without a mention, only the last asker is heard, until people talk to each other."""
        message, command = request.message, request.meant.command
        if not (message.named or message.private or command in menu.HANDLERS):
            return False
        if _shows_a_colleague(message):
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
                await inbox.see(self._db, stranger)
        elif not message.press:
            await menu.HANDLERS.get(request.meant.command, menu.unknown)(request)
        elif handler := menu.BUTTONS.get(message.press.action):
            await handler(request)

    async def _refusal(self, message: Incoming) -> str | None:
        """A group that was let in stays so under its new id."""
        if not (refusal := self._gate(message)):
            return None
        former = await inbox.former_chat(self._db, self._outbox.channel.name, message.place.chat)
        if former and not self._gate(replace(message, place=replace(message.place, chat=former))):
            return None
        return refusal


def _shows_a_colleague(message: Incoming) -> bool:
    """A reply to the bot such as "@ann look", as opposed to "what about @acme?"."""
    if message.private or message.command or not (message.replies_to and message.mentions_others):
        return False
    return message.text.startswith("@") or "?" not in message.text
