"""The channel for Telegram."""

import logging
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from typing import Any

from telegram import (
    CallbackQuery,
    ChatMember,
    LinkPreviewOptions,
    Message,
    ReplyParameters,
    Update,
    error,
)
from telegram.ext import Application, TypeHandler

from twosource.agent import UsageError
from twosource.bots import channel
from twosource.bots.channel import MOST_DOWNLOAD_BYTES, Attachment, Part, Place, Receiver
from twosource.bots.telegram import formatting, incoming
from twosource.bots.telegram.errors import translated
from twosource.bots.telegram.joiner import Joiner

log = logging.getLogger(__name__)

# A send that times out may have arrived, and is then repeated, so wait longer than PTB's 5 s.
READ_SECONDS = 30
START_SECONDS = 10
UPLOAD_SECONDS = 120
JOIN_SECONDS = 2.0  # the pieces of a paste can come a second apart
NO_PREVIEW = LinkPreviewOptions(is_disabled=True)
_UNREACHABLE = "Telegram cannot be reached: check the network and TWOSOURCE_TELEGRAM_API_URL."

App = Application[Any, Any, Any, Any, Any, Any]


@asynccontextmanager
async def connect(
    token: str, url: str, join_seconds: float = JOIN_SECONDS
) -> AsyncIterator["Telegram"]:
    builder = Application.builder().token(token).job_queue(None).read_timeout(START_SECONDS)
    app = builder.base_url(f"{url}/bot").base_file_url(f"{url}/file/bot").build()
    async with AsyncExitStack() as stack:
        stack.push_async_callback(app.bot.shutdown)
        with _starting():
            await stack.enter_async_context(app)
        yield Telegram(app, join_seconds)


class Telegram:
    name = "telegram"
    calls_a_second = 30
    edit_gap = 0.1  # leaves most of those calls to answers
    split = staticmethod(formatting.split)

    def __init__(self, app: App, join_seconds: float) -> None:
        self._app = app
        self._join_seconds = join_seconds

    @asynccontextmanager
    async def listen(self, receive: Receiver) -> AsyncIterator[None]:
        app, updater = self._app, self._app.updater
        assert updater is not None

        def deliver(pieces: Sequence[Message]) -> None:
            if message := incoming.read(pieces, app.bot.bot):
                receive(message)

        async def on_update(update: Update, _: object) -> None:
            if update.message:  # an edit has none, so it never starts a second run
                joiner.add(update.message)
            elif query := update.callback_query:
                app.create_task(_acknowledge(query))
                if press := incoming.read_press(query):
                    receive(press)

        joiner = Joiner(deliver, self._join_seconds)
        app.add_handler(TypeHandler(Update, on_update))
        async with AsyncExitStack() as stack:
            stack.callback(joiner.flush)  # Telegram will not deliver these again
            await app.start()
            stack.push_async_callback(app.stop)
            with _starting():
                await updater.start_polling(
                    allowed_updates=[Update.MESSAGE, Update.CALLBACK_QUERY],
                    error_callback=_polling_failed,
                )
            stack.push_async_callback(updater.stop)
            log.info("Listening on Telegram as @%s", app.bot.username)
            yield

    def gap(self, place: Place) -> float:
        return 3.0 if place.chat.startswith("-") else 1.0  # groups take 20 a minute

    async def send(self, place: Place, part: Part) -> str:
        words, entities = formatting.render(part)
        with translated(sending=True):
            sent = await self._app.bot.send_message(
                text=words,
                entities=entities,
                reply_markup=formatting.keyboard(part),
                link_preview_options=NO_PREVIEW,
                **_destination(place),
            )
        return str(sent.message_id)

    async def edit(self, place: Place, message_id: str, part: Part) -> None:
        words, entities = formatting.render(part)
        with translated():
            try:
                await self._app.bot.edit_message_text(
                    words,
                    int(place.chat),
                    int(message_id),
                    entities=entities,
                    reply_markup=formatting.keyboard(part),
                    link_preview_options=NO_PREVIEW,
                )
            except error.BadRequest as failure:
                if "not modified" not in failure.message:
                    raise

    async def send_file(self, place: Place, name: str, data: bytes, caption: str = "") -> None:
        options = _destination(place) | {
            "filename": name,
            "caption": formatting.caption(caption),
            "write_timeout": UPLOAD_SECONDS,
        }
        with translated(sending=True):
            if name.lower().endswith(".png"):
                with suppress(error.BadRequest):  # too large or too long for a photo
                    await self._app.bot.send_photo(photo=data, **options)
                    return
            await self._app.bot.send_document(document=data, **options)

    async def download(self, attachment: Attachment) -> bytes:
        if attachment.size > MOST_DOWNLOAD_BYTES:
            raise channel.ChatError(attachment.too_big)
        try:
            with translated():
                file = await self._app.bot.get_file(attachment.id)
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
            member = await self._app.bot.get_chat_member(int(place.chat), int(sender))
        return member.status in (ChatMember.OWNER, ChatMember.ADMINISTRATOR)

    async def set_menu(self, commands: Mapping[str, str]) -> None:
        with translated():
            await self._app.bot.set_my_commands(list(commands.items()))

    def after(self, place: Place, message_id: str) -> Place:
        return place

    async def direct(self, sender: str) -> Place:
        if sender.startswith("-"):
            raise channel.CannotPost("an anonymous sender has no private chat")
        return Place(sender)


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


async def _acknowledge(query: CallbackQuery) -> None:
    try:
        await query.answer()
    except error.TelegramError as failure:  # the press still counts
        log.info("A press was not acknowledged: %s", failure)


def _polling_failed(failure: error.TelegramError) -> None:
    if isinstance(failure, error.Conflict):
        log.error("Another program is using this TELEGRAM_BOT_TOKEN: stop one of the two")
    else:
        log.warning("Telegram did not answer, trying again: %s", failure)


@contextmanager
def _starting() -> Iterator[None]:
    """PTB's own errors quote the token, so they are not chained."""
    try:
        yield
    except error.InvalidToken:
        raise UsageError(
            "Telegram refused TELEGRAM_BOT_TOKEN: copy it again from @BotFather."
        ) from None
    except error.TelegramError:
        raise UsageError(_UNREACHABLE) from None
