"""Rewrites the generated parts of the docs. A test fails when they are out of date."""

import re
from pathlib import Path

import typer
from typer.core import TyperGroup

from twosource.agent.config import Config, variable_name
from twosource.bots.cli import app

DOCS = Path(__file__).parent.parent / "docs"
GENERATED = re.compile(r"(?<=<!-- generated -->\n).*(?=<!-- end -->)", re.DOTALL)

# The settings that most operators need. They come first, and are left out of the other groups.
MAIN = (
    "openai_api_key", "openai_base_url", "model", "fast_model",
    "telegram_bot_token", "telegram_allow", "slack_bot_token", "slack_app_token",
    "contact", "budget_usd", "daily_usd", "daily_user_usd", "data_dir",
)  # fmt: skip
# Each group starts at a field of Config, so a new field joins the group of the one above it.
GROUP_STARTS = {
    "openai_api_key": "Models",
    "researcher": "Research",
    "only_domains": "Search",
    "readers": "Reading pages",
    "budget_usd": "Limits",
    "admins": "Running the bots",
}


def settings() -> str:
    groups = {"Start with these": list(MAIN)}
    for name in Config.model_fields:
        if name in GROUP_STARTS:
            members = groups.setdefault(GROUP_STARTS[name], [])
        if name not in MAIN:
            members.append(name)
    head = "| Name | Default | Meaning |\n|---|---|---|\n"
    return "\n".join(
        f"## {title}\n\n{head}{''.join(map(setting_row, names))}" for title, names in groups.items()
    )


def setting_row(name: str) -> str:
    field = Config.model_fields[name]
    value = None if field.default_factory else field.default
    text = ",".join(value) if isinstance(value, tuple) else str(value)
    default = "" if value in (None, ()) else f"`{text.lower() if type(value) is bool else text}`"
    return f"| `{variable_name(name)}` | {default} | {field.description} |\n"


def commands(group: TyperGroup, prefix: str = "") -> str:
    """Return the help of each command, and of each subcommand in place of its group's."""
    blocks = []
    for word, command in group.commands.items():
        name = f"{prefix}{word}"
        if isinstance(command, TyperGroup):
            blocks.append(commands(command, f"{name} "))
            continue
        context = typer.Context(command, info_name=f"twosource {name}", terminal_width=90)
        blocks.append(f"### {name}\n\n```text\n{command.get_help(context)}\n```\n")
    return "\n".join(blocks)


def pages() -> dict[Path, str]:
    parts = {
        DOCS / "settings.md": settings(),
        DOCS / "commands.md": commands(typer.main.get_group(app)),
    }
    return {
        path: GENERATED.sub(lambda _, part=part: part, path.read_text("utf-8"))
        for path, part in parts.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
