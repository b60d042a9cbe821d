"""The questions of `twosource setup`."""

import os
import re
import sys
from pathlib import Path
from typing import Any

import typer
from pydantic import SecretStr

from twosource.agent import Config, UsageError
from twosource.agent.config import variable_name
from twosource.bots.cli import envfile, platforms, saving

FORMS = {
    "telegram_bot_token": (r"\d+:[\w-]+", "a bot's token looks like 123456:ABC-def"),
    "slack_bot_token": (r"xoxb-.+", "the bot token starts with xoxb-"),
    "slack_app_token": (r"xapp-.+", "the app token starts with xapp-"),
}


def conduct(path: Path) -> None:
    """What was answered is saved even if the rest is broken off."""
    interview = _Interview(envfile.values(path))
    saving.check_writable(path)
    print(f"This writes {path}. Enter keeps a value or skips it, and - clears it. Keys are hidden.")
    try:
        for topic in (interview.model, interview.search, interview.telegram, interview.slack):
            topic()
    finally:
        if interview.changes:
            envfile.update(path, interview.changes)
            print(f"\nSaved {path}, which only you can read.")
    if not interview.changes:
        envfile.update(path, {})
        print("\nNothing was changed.")
    for name, value in interview.changes.items():
        if (os.environ.get(name) or value) != value:
            print(f"{name} is also in the environment, which wins: unset it there.")


class _Interview:
    def __init__(self, saved: dict[str, str]) -> None:
        self._saved = saved
        self.changes: dict[str, str] = {}

    def model(self) -> None:
        print("\nThe model writes and checks answers. Without one, they are quoted passages.")
        self._ask("openai_api_key", "OpenAI key, or another server's")
        if self._ask("openai_base_url", "Server's address, if not OpenAI (it often ends in /v1)"):
            self._ask("model", "Model's name on that server")

    def search(self) -> None:
        print("\nSearch works without a key, within small free limits.")
        self._ask("tavily_api_key", "Tavily key")

    def telegram(self) -> None:
        print("\nFor Telegram, send /newbot to https://t.me/BotFather, which gives you a token.")
        if not (token := self._ask("telegram_bot_token", "Telegram bot token")):
            return
        if not self._ask("telegram_allow", "User and chat ids to let in (Enter to look yours up)"):
            try:
                self._look_up(SecretStr(token))
            except UsageError as error:
                print(f"{error} Run setup again to add your id.")

    def slack(self) -> None:
        print("\nFor Slack, make an app at https://api.slack.com/apps from the manifest in")
        print("docs/slack-manifest.yaml, and install it in your workspace.")
        if self._ask("slack_bot_token", "Slack bot token (under OAuth & Permissions)"):
            print("Under Basic Information, make an app-level token with connections:write.")
            self._ask("slack_app_token", "Slack app token")

    def _look_up(self, token: SecretStr) -> None:
        setting = variable_name("telegram_api_url")
        given = os.environ.get(setting) or self._saved.get(setting)
        url = _checked(telegram_api_url=given).telegram_api_url
        name = platforms.telegram_name(url, token)
        typer.prompt(f"Send /start to {name}, then press Enter", default="", show_default=False)
        senders = platforms.telegram_senders(url, token)
        chosen = [id for id, who in senders.items() if typer.confirm(f"Let in {who!r} ({id})?")]
        if not chosen:
            raise UsageError("Nobody is let in yet.")
        self.changes[variable_name("telegram_allow")] = ",".join(map(str, chosen))

    def _ask(self, field: str, label: str) -> str:
        """The setting's value afterwards. A wrong one is asked for again."""
        name, is_secret = variable_name(field), field.endswith(("_key", "_token"))
        saved = self._saved.get(name, "")
        hint = f" [{'set' if is_secret or '@' in saved else saved}]" if saved else ""
        while True:
            hidden = is_secret and sys.stdin.isatty()
            typed = typer.prompt(label + hint, default="", show_default=False, hide_input=hidden)
            if not (value := str(typed).strip().strip("'\"")):
                return saved
            if value == "-":
                self.changes[name] = ""
                return ""
            if not (fault := _fault(field, value)):
                self.changes[name] = value
                return value
            print(fault)


def _fault(field: str, value: str) -> str | None:
    pattern, form = FORMS.get(field, (".+", "it should be one line"))
    if not re.fullmatch(pattern, value):
        return f"{variable_name(field)} is wrong: {form}."
    try:
        _checked(**{field: value})
    except UsageError as error:
        return str(error)
    return None


class _Alone(Config):
    """Reads only its arguments, so that a wrong setting elsewhere does not get in the way."""

    @classmethod
    def settings_customise_sources(cls, *_: Any, **sources: Any) -> Any:
        return (sources["init_settings"],)


def _checked(**values: Any) -> Config:
    return _Alone(**{name: value for name, value in values.items() if value})
