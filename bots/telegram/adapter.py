"""The channel for Telegram."""

import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import replace
from datetime import timedelta
from typing import Any

from telegram import LinkPreviewOptions, ReplyParameters, Update, error
from telegram.ext import Application, TypeHandler

from twosource.agent import UsageError
from twosource.bots import channel
from twosource.bots.channel import Part, Place, Receiver
from twosource.bots.telegram import formatting, incoming

log = logging.getLogger(__name__)

# A send that times out may have arrived, and is then repeated, so wait longer than PTB's 5 s.
READ_SECONDS = 30
START_SECONDS = 10
NO_PREVIEW = LinkPreviewOptions(is_disabled=True)
_SHUT_OUT = ("not found", "rights", "topic_closed", "forbidden", "restricted")
_UNREACHABLE = "Telegram cannot be reached: check the network and TWOSOURCE_TELEGRAM_API_URL."

App = Application[Any, Any, Any, Any, Any, Any]


@asynccontextmanager
async def connect(token: str, url: str) -> AsyncIterator["Telegram"]:
    builder = Application.builder().token(token).job_queue(None).read_timeout(START_SECONDS)
    app = builder.base_url(f"{url}/bot").base_file_url(f"{url}/file/bot").build()
    async with AsyncExitStack() as stack:
        stack.push_async_callback(app.bot.shutdown)
        with _starting():
            await stack.enter_async_context(app)
        yield Telegram(app)


class Telegram:
    edit_gap = 0.1  # leaves most of the 30 calls a second to answers
    split = staticmethod(formatting.split)

    def __init__(self, app: App) -> None:
        self._app = app

    @asynccontextmanager
    async def listen(self, receive: Receiver) -> AsyncIterator[None]:
        app, updater = self._app, self._app.updater
        assert updater is not None

        async def on_update(update: Update, _: object) -> None:
            # An edit has no `message`, so it never starts a second run.
            if update.message and (message := incoming.read(update.message, app.bot.bot)):
                receive(message)

        app.add_handler(TypeHandler(Update, on_update))
        async with AsyncExitStack() as stack:
            await app.start()
            stack.push_async_callback(app.stop)
            with _starting():
                await updater.start_polling(
                    allowed_updates=[Update.MESSAGE], error_callback=_polling_failed
                )
            stack.push_async_callback(updater.stop)
            log.info("Listening on Telegram as @%s", app.bot.username)
            yield

    def gap(self, place: Place) -> float:
        return 3.0 if place.chat.startswith("-") else 1.0  # groups take 20 a minute

    async def send(self, place: Place, part: Part) -> str:
        words, entities = formatting.render(part)
        reply = None
        if place.reply_to:
            reply = ReplyParameters(int(place.reply_to), allow_sending_without_reply=True)
        with _translated():
            try:
                sent = await self._app.bot.send_message(
                    int(place.chat),
                    words,
                    entities=entities,
                    message_thread_id=int(place.thread) if place.thread else None,
                    reply_parameters=reply,
                    link_preview_options=NO_PREVIEW,
                    read_timeout=READ_SECONDS,
                )
            except error.ChatMigrated as moved:
                return await self.send(
                    replace(place, chat=str(moved.new_chat_id), reply_to=None), part
                )
        return str(sent.message_id)

    async def edit(self, place: Place, message_id: str, part: Part) -> None:
        words, entities = formatting.render(part)
        with _translated():
            await self._app.bot.edit_message_text(
                words,
                int(place.chat),
                int(message_id),
                entities=entities,
                link_preview_options=NO_PREVIEW,
            )

    def after(self, place: Place, message_id: str) -> Place:
        return place

    async def direct(self, sender: str) -> Place:
        if sender.startswith("-"):
            raise channel.CannotPost("an anonymous sender has no private chat")
        return Place(sender)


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


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except error.RetryAfter as failure:
        wait = failure.retry_after
        seconds = wait.total_seconds() if isinstance(wait, timedelta) else wait
        raise channel.SlowDown(seconds) from None
    except error.Forbidden as failure:
        raise channel.CannotPost(failure.message) from None
    except error.BadRequest as failure:  # before NetworkError, of which it is a subclass
        if any(phrase in failure.message.lower() for phrase in _SHUT_OUT):
            raise channel.CannotPost(failure.message) from None
        raise channel.FormatRefused(failure.message) from None
    except error.NetworkError as failure:
        raise channel.Unreachable(failure.message) from None
    except error.TelegramError as failure:
        raise channel.ChatError(failure.message) from None
