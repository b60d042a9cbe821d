"""The questions of `twosource setup`."""

import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import typer
from pydantic import SecretStr

from twosource.agent import Config, UsageError
from twosource.agent.config import variable_name
from twosource.bots.cli import envfile, platforms, providers, saving

FORMS = {
    "telegram_bot_token": (r"\d+:[\w-]+", "a bot's token looks like 123456:ABC-def"),
    "slack_bot_token": (r"xoxb-.+", "the bot token starts with xoxb-"),
    "slack_app_token": (r"xapp-.+", "the app token starts with xapp-"),
}


def run_setup(path: Path) -> None:
    """Ask the questions and write the file. Finished topics are saved even after a break."""
    setup = _Setup(envfile.values(path))
    saving.check_writable(path)
    print(f"This writes {path}. Enter keeps a value or skips it, and - clears it. Keys are hidden.")
    try:
        for topic in (setup.model, setup.search, setup.telegram, setup.slack):
            topic()
    finally:
        if setup.changes:
            envfile.update(path, setup.changes)
            print(f"\nSaved {path}, which only you can read.")
    if not setup.changes:
        envfile.update(path, {})
        print("\nNothing was changed.")
    for name, value in setup.changes.items():
        if (os.environ.get(name) or value) != value:
            print(f"{name} is also in the environment, which wins: unset it there.")


class _Setup:
    def __init__(self, saved: dict[str, str]) -> None:
        self._saved = saved
        self.changes: dict[str, str] = {}

    def model(self) -> None:
        print("\nThe model writes and checks answers. Without one, they are quoted passages.")
        print(*(f"{n} {each.name}" for n, each in enumerate(providers.PROVIDERS, 1)), sep="  ")
        before = providers.in_use(self._get("openai_base_url"), bool(self._get("openai_api_key")))
        while True:
            answer = _prompt("Provider" + (f" [{before.name}]" if before else ""))
            if answer in ("", "-") or providers.named(answer):
                break
            print("That is not in the list: type a provider's number or name.")
        provider = providers.named(answer) if answer else before
        self._all_or_nothing(lambda: self._set_provider(provider, before))

    def _set_provider(
        self, provider: providers.Provider | None, before: providers.Provider | None
    ) -> str | None:
        if provider != before:
            for field in providers.OWN_FIELDS if before else ():
                self._set(field, "")
            for field, value in before.settings.items() if before else ():
                if self._get(field) == value:
                    self._set(field, "")
            for field, value in provider.settings.items() if provider else ():
                if field in providers.OWN_FIELDS or not self._get(field):
                    self._set(field, value)
        if provider is None:
            return None
        if provider.advice:
            print(provider.advice)
        answers = {field: self._ask(field, label) for field, label in provider.questions.items()}
        optional = ("fast_model", "openai_api_key") if provider.name == "Other" else ("fast_model",)
        for field, answer in answers.items():
            if not (answer or field in optional or os.environ.get(variable_name(field))):
                missing = variable_name(field)
                return f"{provider.name} needs {missing} too, so the model was left as it was."
        return None

    def search(self) -> None:
        print("\nSearch works without a key, within small free limits.")
        self._ask("tavily_api_key", "Tavily key")
        print("Wikipedia asks programs for a contact. Every site that is read will see it.")
        self._ask("contact", "Your email address or site")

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
        print("\nFor Slack, make an app at https://api.slack.com/apps from the file")
        print("docs/slack-manifest.yaml in twosource's source repository.")
        print("Then install the app in your workspace.")
        self._all_or_nothing(self._slack_tokens)

    def _slack_tokens(self) -> str | None:
        had_one = bool(self._get("slack_bot_token"))
        if self._ask("slack_bot_token", "Slack bot token (under OAuth & Permissions)"):
            print("Under Basic Information, make an app-level token with connections:write.")
            if self._ask("slack_app_token", "Slack app token"):
                return None
        elif had_one or not self._get("slack_app_token"):
            self._set("slack_app_token", "")
            return None
        elif not self._ask("slack_app_token", "Slack app token, which is of no use alone"):
            return None
        return (
            "Slack needs both its bot token (xoxb-) and its app token (xapp-), so nothing was "
            "saved for it. Run setup again when you have both."
        )

    def _all_or_nothing(self, topic: Callable[[], str | None]) -> None:
        """Undo a topic's changes if it is broken off, or returns why they would not work."""
        before = dict(self.changes)
        try:
            fault = topic()
        except BaseException:
            self.changes = before
            raise
        if fault:
            self.changes = before
            print(fault)

    def _get(self, field: str) -> str:
        return (self._saved | self.changes).get(variable_name(field), "")

    def _set(self, field: str, value: str) -> None:
        if value != self._get(field):
            self.changes[variable_name(field)] = value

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
        """Ask for a setting until the answer is valid, and return its value afterwards."""
        saved, is_secret = self._get(field), field.endswith(("_key", "_token"))
        has_login = "@" in saved and field != "contact"
        hint = f" [{'set' if is_secret or has_login else saved}]" if saved else ""
        while value := _prompt(label + hint, hidden=is_secret and sys.stdin.isatty()):
            if value == "-" or not (fault := _fault(field, value)):
                self._set(field, "" if value == "-" else value)
                break
            print(fault)
        return self._get(field)


def _prompt(label: str, hidden: bool = False) -> str:
    typed = typer.prompt(label, default="", show_default=False, hide_input=hidden)
    return str(typed).strip().strip("'\"")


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
