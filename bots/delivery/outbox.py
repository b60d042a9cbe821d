"""Everything the bot says is stored first, and then sent in order, across outages and restarts."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

from pydantic import BaseModel

from twosource.bots.channel import (
    Button,
    CannotPost,
    Channel,
    ChatError,
    FormatRefused,
    Incoming,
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
REACTION_SECONDS = 5
REROUTED = "I am not allowed to post where you asked, so I will answer here."


class OutboxItem(BaseModel, frozen=True):
    """Messages, or a file. With a file, the messages are sent only if the file is refused."""

    version: Literal[1] = 1
    place: Place
    parts: list[Part]  # those not sent yet
    file_name: str | None = None
    job_id: str | None = None
    fallback: str | None = None  # who gets it directly if the bot may not post there


class Outbox:
    """Stores and sends one platform's messages."""

    def __init__(
        self, db: Database, channel: Channel, redact: Callable[[str], str], tempo: float = 1
    ) -> None:
        self.channel = channel
        self.redact = redact
        self.pacer = Pacer(channel, tempo)
        self._db = db
        self._tasks = Tasks()

    def parts(self, text: Text, buttons: Sequence[Button] = (), plain: bool = False) -> list[Part]:
        """Redact the text, cut it into messages, and put the buttons under the last."""
        safe = [
            replace(span, text=self.redact(span.text), url=span.url and self.redact(span.url))
            for span in text
        ]
        parts = self.channel.split(safe, plain=plain)
        return parts[:-1] + [replace(part, buttons=tuple(buttons)) for part in parts[-1:]]

    def add_statement(
        self, conversation: str, item: OutboxItem, file: bytes | None = None
    ) -> Statement:
        """Make the statement that stores an item. After its transaction, call `flush`."""
        lane = item.place.lane
        return outbox.add_statement(
            conversation, self.channel.name, lane, item.model_dump_json(), file
        )

    async def send(self, conversation: str, item: OutboxItem, file: bytes | None = None) -> None:
        """Store an item, and start to send it."""
        await self._db.write(self.add_statement(conversation, item, file))
        self.flush(item.place.lane)

    def flush(self, lane: str) -> asyncio.Task[None]:
        """Send what is stored for a lane. The task ends when nothing is left."""
        return self._tasks.spawn(self.pacer.in_turn(lane, partial(self._drain, lane)))

    def notify(self, place: Place, words: str) -> None:
        """Send a short notice with no write, ahead of whatever waits for the database."""

        async def attempt() -> None:
            try:
                await self._say(place, self.parts(literal(words), plain=True)[0])
            except ChatError as error:
                log.warning("A notice to %s was not sent: %s", place.chat, error)

        self._tasks.spawn(attempt())

    async def remove_buttons(self, place: Place, message_id: str | None) -> None:
        """Start to take a message's buttons away. Where that is refused, they stay."""

        async def attempt(message_id: str) -> None:
            try:
                await self.pacer.change(
                    place, partial(self.channel.remove_buttons, place, message_id)
                )
            except ChatError as error:
                log.info("Buttons in %s were not removed: %s", place.chat, error)

        if message_id:
            self._tasks.spawn(attempt(message_id))

    async def react(self, message: Incoming, emoji: str) -> bool:
        """Put a reaction on someone's message. False on any refusal, or for a slash command."""
        if not message.message_id:
            return False
        try:
            async with asyncio.timeout(REACTION_SECONDS):
                await self.channel.react(message.place, message.message_id, emoji)
        except (ChatError, TimeoutError) as error:
            log.info("A reaction in %s was not shown: %r", message.place.chat, error)
            return False
        return True

    async def post(self, place: Place, latest: Callable[[bool], Part]) -> tuple[Place, str]:
        """Post `latest(plain)` without storing it, and return where it went and its id."""

        async def attempt() -> str:
            try:
                return await self._say(place, latest(False))
            except FormatRefused:
                return await self._say(place, latest(True))

        try:
            return place, await self.pacer.in_turn(place.lane, attempt)
        except Moved as moved:
            return await self.post(await self._follow(place, moved), latest)

    async def move(self, former: str, chat: str) -> None:
        """Move a chat's notes, runs and access to its new id."""
        name = self.channel.name
        if await inbox.former_chat(self._db, name, chat) != former:  # the news comes many times
            await conversations.move(self._db, f"{name}:{former}", f"{name}:{chat}")
            await inbox.record_move(self._db, name, former, chat)

    async def resume(self) -> None:
        """Start to send what an earlier process left unsent."""
        for lane in await outbox.lanes(self._db, self.channel.name):
            self.flush(lane)

    async def close(self) -> None:
        await self._tasks.close(CLOSING_SECONDS)

    async def _drain(self, lane: str) -> None:
        while True:
            try:
                if not (row := await outbox.first(self._db, self.channel.name, lane)):
                    return
                await self._send_next(row, lane)
            except StorageError as error:
                log.error("The outbox is held up: %s", error)
                await self.pacer.pause(STORAGE_PAUSE)

    async def _send_next(self, row: outbox.OutboxRow, lane: str) -> None:
        """Make one call, and store what is left of the item."""
        item = OutboxItem.model_validate_json(row.item)
        if item.place.lane != lane:  # a private reply that release 0.1 queued with its chat
            await outbox.rewrite(self._db, row.id, item.place.lane, row.item)
            self.flush(item.place.lane)
            return
        sent: list[Statement] = []
        try:
            if item.file_name:
                await self._upload(item.place, item.file_name, row.file or b"")
                rest = item.model_copy(update={"file_name": None, "parts": []})
            else:
                message_id = await self._say(item.place, item.parts[0])
                sent.append(jobs.post_statement(item.job_id, item.place.chat, message_id))
                rest = item.model_copy(update={"parts": item.parts[1:]})
        except Exception as error:  # noqa: BLE001 - one bad item must not hold up its chat
            rest = item.model_copy(update=await self._fall_back(item, error))
        if not (rest.parts or rest.file_name):
            await outbox.remove(self._db, row.id, *sent)
            return
        await outbox.rewrite(self._db, row.id, rest.place.lane, rest.model_dump_json(), *sent)
        if rest.place.lane != lane:
            self.flush(rest.place.lane)

    async def _fall_back(self, item: OutboxItem, error: Exception) -> dict[str, object]:
        """Return the changes that give a refused item its next chance, or that drop it."""
        place, parts = item.place, item.parts
        if isinstance(error, Moved):
            return {"place": await self._follow(place, error)}
        expected = isinstance(error, ChatError)
        log.warning("%s refused a message: %s", place.chat, error, exc_info=not expected)
        if isinstance(error, CannotPost) and (direct := await self._direct(item.fallback)):
            why = [] if item.file_name else self.parts(literal(REROUTED))
            return {"place": direct, "fallback": None, "parts": why + parts}
        if item.file_name:
            return {"file_name": None}
        if not (parts[0].plain or isinstance(error, CannotPost)):
            return {"parts": self.parts(parts[0].text, parts[0].buttons, plain=True) + parts[1:]}
        log.error("A message to %s was given up", place.chat)
        return {"parts": [] if isinstance(error, CannotPost) else parts[1:]}

    async def _direct(self, sender: str | None) -> Place | None:
        if sender is None:
            return None
        try:
            return await self.pacer.send_with_retry(
                Place(sender), partial(self.channel.direct, sender)
            )
        except ChatError:
            return None

    async def _follow(self, place: Place, moved: Moved) -> Place:
        await self.move(place.chat, moved.chat)
        return replace(place, chat=moved.chat, reply_to=None)

    async def _say(self, place: Place, part: Part) -> str:
        return await self.pacer.send_with_retry(place, partial(self.channel.send, place, part))

    async def _upload(self, place: Place, name: str, data: bytes) -> None:
        await self.pacer.send_with_retry(place, partial(self.channel.send_file, place, name, data))
