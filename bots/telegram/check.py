"""Trying Telegram's token, for `doctor` and `setup`, with the client that `serve` uses."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from twosource.agent import UsageError
from twosource.bots.channel import ChatError
from twosource.bots.telegram import polling
from twosource.bots.telegram.adapter import Telegram, connect

T = TypeVar("T")


def check_token(url: str, token: str) -> str:
    """Return the bot's @name. Blocks; raises UsageError."""

    async def name(telegram: Telegram) -> str:
        return telegram.bot.name

    return _ask(url, token, name)


def recent_senders(url: str, token: str) -> dict[int, str]:
    """Return the names of those who lately wrote to the bot, by id. Blocks; raises UsageError.

    No offset is sent, so their messages stay queued.
    """
    updates = _ask(url, token, lambda telegram: polling.poll(telegram.bot, None, 0))
    senders = (update.get("message", {}).get("from") for update in updates)
    return {sender["id"]: sender.get("first_name", "") for sender in senders if sender}


def _ask(url: str, token: str, question: Callable[[Telegram], Awaitable[T]]) -> T:
    async def logged_in() -> T:
        async with connect(token, url) as telegram:
            await telegram.login()
            return await question(telegram)

    try:
        return asyncio.run(logged_in())
    except ChatError as error:
        raise UsageError(str(error)) from None
