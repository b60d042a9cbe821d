"""Asking Telegram and Slack about their tokens. No call here sends or takes away a message."""

from functools import partial
from typing import Any

import httpx
from pydantic import SecretStr

from twosource.agent import Config, UsageError
from twosource.agent.diagnostics.doctor import SECONDS, Checks, Result

SLACK_SCOPES = {
    "app_mentions:read", "channels:history", "chat:write", "commands", "files:read", "files:write",
    "groups:history", "im:history", "im:write", "mpim:history", "users:read",
}  # fmt: skip


def checks(config: Config) -> Checks:
    found: Checks = {}
    if token := config.telegram_bot_token:
        found["Telegram"] = partial(_telegram, config, token)
    if config.slack_bot_token or config.slack_app_token:
        found["Slack bot token"] = partial(_slack_bot, config)
        found["Slack app token"] = partial(_slack_app, config)
    advice = "No bot has a token, so only the terminal works: run `twosource setup` to add one."
    return found or {"Chat": lambda: Result("note", advice)}


def telegram_name(url: str, token: SecretStr) -> str:
    """Raises UsageError if the token does not work."""
    return f"@{_ask_telegram(url, token, 'getMe')['username']}"


def telegram_senders(url: str, token: SecretStr) -> dict[int, str]:
    """Who has lately written to the bot, by id. Without an offset, their messages stay queued."""
    updates = _ask_telegram(url, token, "getUpdates", timeout=0)
    senders = (update.get("message", {}).get("from") for update in updates)
    return {sender["id"]: sender.get("first_name", "") for sender in senders if sender}


def _telegram(config: Config, token: SecretStr) -> Result:
    name = telegram_name(config.telegram_api_url, token)
    if not config.telegram_allow:
        fix = "run `twosource setup`, or put your id in TWOSOURCE_TELEGRAM_ALLOW"
        return Result("note", f"{name} works, but lets nobody in: {fix}.")
    return Result("ok", f"It is {name}. Ids let in: {len(config.telegram_allow)}.")


def _slack_bot(config: Config) -> Result:
    fix = "set SLACK_BOT_TOKEN to the xoxb- token under OAuth & Permissions"
    reply = _ask_slack(config, config.slack_bot_token, "auth.test", fix)
    if not reply.json().get("bot_id"):
        return Result("broken", f"The token is not a bot's: {fix}.")
    granted = reply.headers.get("x-oauth-scopes")
    if granted and (missing := SLACK_SCOPES - set(granted.replace(",", " ").split())):
        fix = "paste docs/slack-manifest.yaml again and reinstall the app"
        return Result("broken", f"The app lacks {', '.join(sorted(missing))}: {fix}.")
    return Result("ok", "Slack accepts it.")


def _slack_app(config: Config) -> Result:
    fix = "set SLACK_APP_TOKEN to an xapp- token with the scope connections:write"
    _ask_slack(config, config.slack_app_token, "apps.connections.open", fix)
    return Result("ok", "Slack offers a Socket Mode connection.")


def _ask_telegram(url: str, token: SecretStr, method: str, **fields: object) -> Any:
    reply = _post("Telegram", f"{url}/bot{token.get_secret_value()}/{method}", data=fields)
    if reply.status_code in (401, 404):
        raise UsageError("Telegram refused TELEGRAM_BOT_TOKEN: copy it again from @BotFather.")
    if not reply.json()["ok"]:
        raise UsageError(f"Telegram answered HTTP {reply.status_code}: try again later.")
    return reply.json()["result"]


def _ask_slack(config: Config, token: SecretStr | None, method: str, fix: str) -> httpx.Response:
    if token is None:
        raise UsageError(f"It is missing: {fix}.")
    headers = {"Authorization": f"Bearer {token.get_secret_value()}"}
    reply = _post("Slack", f"{config.slack_api_url}/api/{method}", headers=headers)
    if reply.status_code != httpx.codes.OK:
        raise UsageError(f"Slack answered HTTP {reply.status_code}: try again later.")
    if not reply.json()["ok"]:
        raise UsageError(f"Slack refused it ({str(reply.json().get('error'))[:40]!r}): {fix}.")
    return reply


def _post(platform: str, url: str, **options: Any) -> httpx.Response:
    """A reply whose JSON has `ok`, as both platforms' replies do."""
    try:
        reply = httpx.post(url, timeout=SECONDS, **options)
        if isinstance(reply.json()["ok"], bool):
            return reply
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, LookupError, TypeError):
        pass
    setting = f"TWOSOURCE_{platform.upper()}_API_URL"
    raise UsageError(f"{platform} cannot be reached: check the network and {setting}.")
