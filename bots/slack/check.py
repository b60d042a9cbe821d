"""Trying Slack's tokens, for `doctor` and `setup`, with the client that `serve` uses."""

import asyncio

from twosource.agent import UsageError
from twosource.bots.channel import ChatError
from twosource.bots.slack.adapter import connect


def check_bot_token(url: str, token: str) -> set[str] | None:
    """Return the bot's scopes, or None if Slack does not list them. Blocks; raises UsageError."""

    async def ask() -> set[str] | None:
        async with connect(token, "", url) as slack:
            return await slack.identify()

    try:
        return asyncio.run(ask())
    except ChatError as error:
        raise UsageError(str(error)) from None


def check_app_token(url: str, token: str) -> None:
    """Ask for a socket address. Blocks; raises UsageError.

    The socket is not opened, since it would take messages from a running `serve`.
    """

    async def ask() -> None:
        async with connect("", token, url) as slack:
            await slack.socket_url()

    try:
        asyncio.run(ask())
    except ChatError as error:
        raise UsageError(str(error)) from None
