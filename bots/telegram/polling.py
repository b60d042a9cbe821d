"""Long polling. The offset, which tells Telegram to forget an update, moves once it is stored."""

import asyncio
import json
import logging
import warnings
from typing import Any

from telegram import Bot, error

from twosource.bots.channel import ChatError, Receiver, Update
from twosource.bots.delivery.tasks import Tasks
from twosource.bots.telegram.errors import translated

log = logging.getLogger(__name__)

POLL_SECONDS = 10
READ_SECONDS = 10  # on top of that
HELD_SECONDS = 1  # between polls while nothing can be stored
CLOSING_SECONDS = 0.2
WANTED = ["message", "edited_message", "callback_query", "message_reaction"]
CONFLICT = "Another program is using this TELEGRAM_BOT_TOKEN: stop one of the two."


async def listen(bot: Bot, receiver: Receiver) -> None:
    """Poll until cancelled. Raises ChatError when a poll fails."""
    with translated():
        await bot.delete_webhook()
    offset, seconds, answered, tasks = None, 0, set[str](), Tasks()
    try:
        while True:
            batch = await poll(bot, offset, seconds)
            receiver.connected()
            seconds = POLL_SECONDS
            presses = {raw["callback_query"]["id"] for raw in batch if "callback_query" in raw}
            for press in presses - answered:
                tasks.spawn(_answer_press(bot, press))
            answered = presses
            updates = [
                Update(f"telegram:update:{bot.id}:{raw['update_id']}", json.dumps(raw))
                for raw in batch
            ]
            if not await receiver.store(updates):
                await asyncio.sleep(HELD_SECONDS)
            elif batch:
                offset = batch[-1]["update_id"] + 1
            else:  # an old offset would hide updates when their ids start anew after an idle week
                offset = None
    finally:
        await tasks.close(CLOSING_SECONDS)


async def poll(bot: Bot, offset: int | None, seconds: int) -> list[dict[str, Any]]:
    """Fetch raw updates. `Bot.get_updates` would fail whole on one that it cannot parse."""
    warnings.filterwarnings("ignore", "Please use 'Bot.getUpdates'")
    fields = {
        "offset": offset,
        "timeout": seconds,
        "allowed_updates": WANTED,
    }
    with translated():
        try:
            wait = seconds + READ_SECONDS
            return list(await bot.do_api_request("getUpdates", fields, read_timeout=wait))
        except error.Conflict:
            raise ChatError(CONFLICT) from None
        except error.EndPointNotFound:  # the SDK's reading of a 401 here
            raise ChatError("TELEGRAM_BOT_TOKEN is no longer accepted") from None


async def _answer_press(bot: Bot, press: str) -> None:
    try:
        await bot.answer_callback_query(press)
    except error.TelegramError as failure:  # the press still counts
        log.info("A press was not answered: %s", failure)
