"""Checking Telegram and Slack through the adapters that `serve` uses.

No call here sends a message or takes one away. So Slack's socket is not opened: it would be given
commands that are meant for a running `serve`.
"""

import asyncio
from collections.abc import Coroutine
from functools import partial
from typing import Any, TypeVar

from pydantic import SecretStr

from twosource.agent import Config, UsageError
from twosource.agent.diagnostics.doctor import Checks, Result
from twosource.agent.runtime import network
from twosource.bots.channel import ChatError

T = TypeVar("T")

SLACK_SCOPES = {
    "app_mentions:read", "channels:history", "chat:write", "commands", "files:read", "files:write",
    "groups:history", "im:history", "im:write", "mpim:history", "users:read",
}  # fmt: skip
# For the agent pane, reactions and the greeting in a new channel. The bot works without them.
SLACK_EXTRA_SCOPES = {
    "assistant:write", "channels:read", "groups:read", "reactions:read", "reactions:write",
}  # fmt: skip


def checks(config: Config) -> Checks:
    found: Checks = {}
    if token := config.telegram_bot_token:
        found["Telegram"] = partial(_telegram, config, token)
    if config.slack_bot_token or config.slack_app_token:
        found["Slack bot token"] = lambda: _wait(_slack_bot(config))
        found["Slack app token"] = lambda: _wait(_slack_app(config))
    advice = "No bot has a token, so only the terminal works: run `twosource setup` to add one."
    return found or {"Chat": lambda: Result("note", advice)}


def telegram_name(url: str, token: SecretStr) -> str:
    """The bot's @name. Raises UsageError if the token does not work."""
    from twosource.bots.telegram import adapter

    async def ask() -> str:
        async with adapter.connect(token.get_secret_value(), url) as telegram:
            await telegram.login()
            return telegram.bot.name

    return _wait(ask())


def telegram_senders(url: str, token: SecretStr) -> dict[int, str]:
    """Who has lately written to the bot, by id. Without an offset, their messages stay queued."""
    from twosource.bots.telegram import adapter, polling

    async def ask() -> list[dict[str, Any]]:
        async with adapter.connect(token.get_secret_value(), url) as telegram:
            await telegram.login()
            return await polling.poll(telegram.bot, offset=None, seconds=0)

    senders = (update.get("message", {}).get("from") for update in _wait(ask()))
    return {sender["id"]: sender.get("first_name", "") for sender in senders if sender}


def _telegram(config: Config, token: SecretStr) -> Result:
    name = telegram_name(config.telegram_api_url, token)
    if not config.telegram_allow:
        fix = "run `twosource setup`, or put your id in TWOSOURCE_TELEGRAM_ALLOW"
        return Result("note", f"{name} works, but lets nobody in: {fix}.")
    return Result("ok", f"It is {name}. Ids let in: {len(config.telegram_allow)}.")


async def _slack_bot(config: Config) -> Result:
    from twosource.bots.slack import adapter

    if not (token := config.slack_bot_token):
        fix = "set SLACK_BOT_TOKEN to the xoxb- token under OAuth & Permissions"
        return Result("broken", f"It is missing: {fix}.")
    async with adapter.connect(token.get_secret_value(), "", config.slack_api_url) as slack:
        granted = await slack.identify()
    if granted and (missing := (SLACK_SCOPES | SLACK_EXTRA_SCOPES) - granted):
        manifest = "docs/slack-manifest.yaml from twosource's source repository"
        fix = f"paste {manifest} again and reinstall the app"
        lacks = f"The app lacks {', '.join(sorted(missing))}"
        if missing & SLACK_SCOPES:
            return Result("broken", f"{lacks}: {fix}.")
        return Result("note", f"{lacks}, so it uses plain messages. For the agent pane, {fix}.")
    return Result("ok", "Slack accepts it.")


async def _slack_app(config: Config) -> Result:
    from twosource.bots.slack import adapter

    if not (token := config.slack_app_token):
        fix = "set SLACK_APP_TOKEN to an xapp- token with the scope connections:write"
        return Result("broken", f"It is missing: {fix}.")
    async with adapter.connect("", token.get_secret_value(), config.slack_api_url) as slack:
        url = await slack.socket_url()
    if network.proxy_for(url) != network.proxy_for(url, socks=False):
        return Result(
            "note", "It works, but not through the SOCKS proxy: Slack is reached directly."
        )
    return Result("ok", "Slack offers a Socket Mode connection.")


def _wait(call: Coroutine[Any, Any, T]) -> T:
    try:
        return asyncio.run(call)
    except ChatError as error:
        raise UsageError(f"{str(error).rstrip('.')}.") from None
