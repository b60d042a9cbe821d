"""Everything the bot says is stored first, and then sent in order, across outages and restarts."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from pydantic import BaseModel

from twosource.bots.channel import (
    Button,
    CannotPost,
    Channel,
    ChatError,
    FormatRefused,
    Moved,
    Part,
    Place,
)
from twosource.bots.channel.text import Text, literal
from twosource.bots.delivery.pacing import Pacer
from twosource.bots.delivery.tasks import Tasks
from twosource.storage import Database, StorageError, conversations, inbox, jobs, outbox
from twosource.storage.db import Statement

log = logging.getLogger(__name__)

CLOSING_SECONDS = 1
STORAGE_PAUSE = 30
REROUTED = "I am not allowed to post where you asked, so I will answer here."


class Letter(BaseModel, frozen=True):
    """Messages, or a file. With a file, the messages are sent only if the file is refused."""

    place: Place
    parts: list[Part]  # those not sent yet
    file_name: str | None = None
    job_id: str | None = None
    fallback: str | None = None  # who gets it directly if the bot may not post there


class Outbox:
    """One for each platform."""

    def __init__(
        self, db: Database, channel: Channel, redact: Callable[[str], str], tempo: float = 1
    ) -> None:
        self.channel = channel
        self.redact = redact
        self.pacer = Pacer(channel, tempo)
        self._db = db
        self._tasks = Tasks()

    def parts(self, text: Text, buttons: Sequence[Button] = (), plain: bool = False) -> list[Part]:
        """The text without secrets, cut to fit, with the buttons under its last part."""
        safe = [
            replace(span, text=self.redact(span.text), url=span.url and self.redact(span.url))
            for span in text
        ]
        parts = self.channel.split(safe, plain=plain)
        return parts[:-1] + [replace(part, buttons=tuple(buttons)) for part in parts[-1:]]

    def storing(self, conversation: str, letter: Letter, file: bytes | None = None) -> Statement:
        """For the caller's own transaction, after which it calls `flush`."""
        chat = letter.place.chat
        return outbox.adding(conversation, self.channel.name, chat, letter.model_dump_json(), file)

    async def send(self, conversation: str, letter: Letter, file: bytes | None = None) -> None:
        """Returns once the letter is stored."""
        await self._db.write(self.storing(conversation, letter, file))
        self.flush(letter.place.chat)

    def flush(self, chat: str) -> asyncio.Task[None]:
        """Send what is stored for a chat. The task ends when nothing is left."""
        return self._tasks.spawn(self.pacer.in_turn(chat, partial(self._drain, chat)))

    async def post(self, place: Place, latest: Callable[[bool], Part]) -> tuple[Place, str]:
        """Post `latest(plain)` without storing it, and return where it went and its id."""

        async def attempt() -> str:
            try:
                return await self._say(place, latest(False))
            except FormatRefused:
                return await self._say(place, latest(True))

        try:
            return place, await self.pacer.in_turn(place.chat, attempt)
        except Moved as moved:
            return await self.post(await self._follow(place, moved), latest)

    async def move(self, former: str, chat: str) -> None:
        """A chat has a new id, and its notes, runs and access go with it."""
        name = self.channel.name
        if await inbox.former_chat(self._db, name, chat) != former:  # the news comes many times
            await conversations.move(self._db, f"{name}:{former}", f"{name}:{chat}")
            await inbox.record_move(self._db, name, former, chat)

    async def resume(self) -> None:
        for chat in await outbox.chats(self._db, self.channel.name):
            self.flush(chat)

    async def close(self) -> None:
        await self._tasks.close(CLOSING_SECONDS)

    async def _drain(self, chat: str) -> None:
        while True:
            try:
                if not (row := await outbox.first(self._db, self.channel.name, chat)):
                    return
                await self._step(row)
            except StorageError as error:
                log.error("The outbox is held up: %s", error)
                await self.pacer.pause(STORAGE_PAUSE)

    async def _step(self, row: outbox.OutboxRow) -> None:
        """Make one call, and store what is left of the letter."""
        letter = Letter.model_validate_json(row.letter)
        sent: list[Statement] = []
        try:
            if letter.file_name:
                await self._upload(letter.place, letter.file_name, row.file or b"")
                rest = letter.model_copy(update={"file_name": None, "parts": []})
            else:
                message_id = await self._say(letter.place, letter.parts[0])
                sent.append(jobs.posted(letter.job_id, letter.place.chat, message_id))
                rest = letter.model_copy(update={"parts": letter.parts[1:]})
        except Exception as error:  # noqa: BLE001 - one bad letter must not hold up its chat
            rest = letter.model_copy(update=await self._remedy(letter, error))
        if not (rest.parts or rest.file_name):
            await outbox.remove(self._db, row.id, *sent)
            return
        await outbox.rewrite(self._db, row.id, rest.place.chat, rest.model_dump_json(), *sent)
        if rest.place.chat != letter.place.chat:
            self.flush(rest.place.chat)

    async def _remedy(self, letter: Letter, error: Exception) -> dict[str, object]:
        """What to change in a letter that was refused."""
        place, parts = letter.place, letter.parts
        if isinstance(error, Moved):
            return {"place": await self._follow(place, error)}
        expected = isinstance(error, ChatError)
        log.warning("%s refused a message: %s", place.chat, error, exc_info=not expected)
        if isinstance(error, CannotPost) and (direct := await self._direct(letter.fallback)):
            why = [] if letter.file_name else self.parts(literal(REROUTED))
            return {"place": direct, "fallback": None, "parts": why + parts}
        if letter.file_name:
            return {"file_name": None}
        if not (parts[0].plain or isinstance(error, CannotPost)):
            return {"parts": self.parts(parts[0].text, parts[0].buttons, plain=True) + parts[1:]}
        log.error("A message to %s was given up", place.chat)
        return {"parts": [] if isinstance(error, CannotPost) else parts[1:]}

    async def _direct(self, sender: str | None) -> Place | None:
        if sender is None:
            return None
        try:
            return await self.pacer.insist(Place(sender), partial(self.channel.direct, sender))
        except ChatError:
            return None

    async def _follow(self, place: Place, moved: Moved) -> Place:
        await self.move(place.chat, moved.chat)
        return replace(place, chat=moved.chat, reply_to=None)

    async def _say(self, place: Place, part: Part) -> str:
        return await self.pacer.insist(place, partial(self.channel.send, place, part))

    async def _upload(self, place: Place, name: str, data: bytes) -> None:
        await self.pacer.insist(place, partial(self.channel.send_file, place, name, data))
