"""The channel for Telegram."""

from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from typing import Any

from cachetools import LRUCache
from telegram import Bot, ChatMember, LinkPreviewOptions, ReactionTypeEmoji, ReplyParameters, error
from telegram.constants import ChatAction
from telegram.request import HTTPXRequest

from twosource.agent.runtime import network
from twosource.bots import channel
from twosource.bots.channel import (
    MOST_DOWNLOAD_BYTES,
    Attachment,
    Deliver,
    Incoming,
    Part,
    Place,
    Receiver,
    Update,
)
from twosource.bots.telegram import formatting, incoming, polling
from twosource.bots.telegram.errors import logging_in, translated
from twosource.bots.telegram.joiner import Joiner
from twosource.bots.telegram.updates import parse

# A send that times out may have arrived, and is then repeated, so wait longer than PTB's 5 s.
READ_SECONDS = 30
START_SECONDS = 10
UPLOAD_SECONDS = 120
JOIN_SECONDS = 2.0  # the pieces of a paste can come a second apart
REMEMBERED = 10_000  # messages in topics
NO_PREVIEW = LinkPreviewOptions(is_disabled=True)


@asynccontextmanager
async def connect(
    token: str, url: str, join_seconds: float = JOIN_SECONDS
) -> AsyncIterator["Telegram"]:
    """Open the HTTP client and give the adapter, which has made no call yet."""
    request = HTTPXRequest(
        read_timeout=START_SECONDS,
        proxy=network.proxy_for(url),
        httpx_kwargs={"verify": network.ssl_context(), "trust_env": False},
    )
    bot = Bot(token, f"{url}/bot", f"{url}/file/bot", request, get_updates_request=request)
    try:
        yield Telegram(bot, url, join_seconds)
    finally:
        await request.shutdown()


class Telegram:
    name = "telegram"
    calls_a_second = 30
    edit_gap = 0.1  # leaves most of those calls to answers
    group_help = "help_in_groups"
    split = staticmethod(formatting.split)

    def __init__(self, bot: Bot, url: str, join_seconds: float) -> None:
        self.bot = bot
        self._url = url
        self._join_seconds = join_seconds
        self._topics: LRUCache[tuple[str, str], str] = LRUCache(REMEMBERED)  # a reaction names none

    async def login(self) -> None:
        with logging_in(self._url):
            await self.bot.initialize()

    async def listen(self, receiver: Receiver) -> None:
        await polling.listen(self.bot, receiver)

    @contextmanager
    def decoder(self, deliver: Deliver) -> Iterator[Callable[[Update], None]]:
        def release(updates: Sequence[Update]) -> None:
            deliver(updates, self.decode(updates))

        def take(update: Update) -> None:
            if (parsed := parse(update, self.bot)) and parsed.message:
                joiner.add(update, parsed.message)
            else:
                release([update])

        with closing(Joiner(release, self._join_seconds)) as joiner:
            yield take

    def decode(self, updates: Sequence[Update]) -> Incoming | None:
        parsed = [each for update in updates if (each := parse(update, self.bot))]
        if parsed and parsed[0].callback_query:
            return incoming.read_press(parsed[0].callback_query)
        if parsed and (change := parsed[0].message_reaction):
            topic = self._topics.get((str(change.chat.id), str(change.message_id)))
            return incoming.read_reaction(change, topic)
        if parsed and parsed[0].edited_message:
            return incoming.read_edit(parsed[0].edited_message, self.bot.bot)
        pieces = {each.message.message_id: each.message for each in parsed if each.message}
        return incoming.read(list(pieces.values()), self.bot.bot) if pieces else None

    async def with_thread(self, message: Incoming) -> Incoming:
        """Return the message as it is: a bot cannot read a chat's history."""
        return message

    def spell(self, command: str, *, private: bool) -> str:
        """Add the bot's name in a group, where a bare command may go only to the last bot."""
        return f"/{command}" if private else f"/{command}{self.bot.name}"

    def gap(self, place: Place) -> float:
        return 3.0 if place.chat.startswith("-") else 1.0  # groups take 20 a minute

    async def send(self, place: Place, part: Part) -> str:
        try:
            message_id = await self._send(place, part, fold=True)
        except channel.FormatRefused:
            if not any(span.folded for span in part.text):
                raise
            message_id = await self._send(place, part, fold=False)
        if place.thread:
            self._topics[place.chat, message_id] = place.thread
        return message_id

    async def edit(self, place: Place, message_id: str, part: Part) -> None:
        words, entities = formatting.render(part)
        with translated(sending=True), _unless("not modified"):
            await self.bot.edit_message_text(
                words,
                int(place.chat),
                int(message_id),
                entities=entities,
                reply_markup=formatting.keyboard(part),
                link_preview_options=NO_PREVIEW,
            )

    async def delete(self, place: Place, message_id: str) -> None:
        with translated(sending=True), _unless("message to delete not found"):
            await self.bot.delete_message(int(place.chat), int(message_id))

    async def remove_buttons(self, place: Place, message_id: str) -> None:
        with translated(), _unless("not modified"):
            await self.bot.edit_message_reply_markup(int(place.chat), int(message_id))

    async def react(self, place: Place, message_id: str, emoji: str) -> None:
        with translated():
            reaction = ReactionTypeEmoji(emoji)
            await self.bot.set_message_reaction(int(place.chat), int(message_id), reaction)

    async def send_file(self, place: Place, name: str, data: bytes, caption: str = "") -> None:
        options: dict[str, Any] = _destination(place) | {
            "filename": name,
            "caption": formatting.caption(caption),
            "write_timeout": UPLOAD_SECONDS,
        }
        with translated(sending=True):
            if name.lower().endswith(".png"):
                with suppress(error.BadRequest):  # too large or too long for a photo
                    await self.bot.send_photo(photo=data, **options)
                    return
            await self.bot.send_document(document=data, **options)

    async def download(self, attachment: Attachment) -> bytes:
        if attachment.size > MOST_DOWNLOAD_BYTES:
            raise channel.ChatError(attachment.too_big)
        try:
            with translated():
                file = await self.bot.get_file(attachment.id)
                if (file.file_size or 0) <= MOST_DOWNLOAD_BYTES:
                    return bytes(await file.download_as_bytearray(read_timeout=READ_SECONDS))
        except (channel.Unreachable, channel.SlowDown):
            raise channel.Unreachable(attachment.not_fetched) from None
        except channel.ChatError as refusal:
            if "too big" not in str(refusal):
                raise channel.ChatError(attachment.not_fetched) from None
        raise channel.ChatError(attachment.too_big)

    async def is_admin(self, place: Place, sender: str) -> bool:
        if sender == place.chat:  # a private chat's owner, or an anonymous admin
            return True
        if sender.startswith("-"):  # someone who writes as their channel
            return False
        with translated():
            member = await self.bot.get_chat_member(int(place.chat), int(sender))
        return member.status in (ChatMember.OWNER, ChatMember.ADMINISTRATOR)

    async def reaches(self, place: Place, sender: str) -> bool:
        chat = int(place.chat)
        try:
            with translated():
                if chat > 0:  # only a write shows that its owner has blocked the bot
                    return await self.bot.send_chat_action(chat, ChatAction.TYPING)
                people = [self.bot.id, *([] if sender.startswith("-") else [int(sender)])]
                members = [await self.bot.get_chat_member(chat, each) for each in people]
        except channel.Moved as moved:
            return await self.reaches(Place(moved.chat), sender)
        except channel.CannotPost:
            return False
        return all(each.status not in (ChatMember.LEFT, ChatMember.BANNED) for each in members)

    async def time_zone(self, sender: str) -> str:
        return ""

    async def set_menu(self, commands: Mapping[str, str]) -> None:
        with translated():
            await self.bot.set_my_commands(list(commands.items()))

    def after(self, place: Place, message_id: str) -> Place:
        return place

    async def direct(self, sender: str) -> Place:
        if sender.startswith("-"):
            raise channel.CannotPost("an anonymous sender has no private chat")
        return Place(sender)

    async def _send(self, place: Place, part: Part, *, fold: bool) -> str:
        words, entities = formatting.render(part, fold=fold)
        with translated(sending=True):
            sent = await self.bot.send_message(
                text=words,
                entities=entities,
                reply_markup=formatting.keyboard(part),
                link_preview_options=NO_PREVIEW,
                **_destination(place),
            )
        return str(sent.message_id)


@contextmanager
def _unless(harmless: str) -> Iterator[None]:
    """Ignore a refusal which says that there was nothing to do."""
    try:
        yield
    except error.BadRequest as failure:
        if harmless not in failure.message.lower():
            raise


def _destination(place: Place) -> dict[str, Any]:
    reply = None
    if place.reply_to:
        reply = ReplyParameters(int(place.reply_to), allow_sending_without_reply=True)
    return {
        "chat_id": int(place.chat),
        "message_thread_id": int(place.thread) if place.thread else None,
        "reply_parameters": reply,
        "read_timeout": READ_SECONDS,
    }
