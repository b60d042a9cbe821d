"""Rewrites the generated parts of the docs. A test fails when they are out of date."""

import re
from pathlib import Path

import typer

from twosource.agent.config import Config, variable_name
from twosource.bots.cli import app

DOCS = Path(__file__).parent.parent / "docs"
GENERATED = re.compile(r"(?<=<!-- generated -->\n).*(?=<!-- end -->)", re.DOTALL)


def settings() -> str:
    lines = ["| Name | Default | Meaning |", "|---|---|---|"]
    for name, field in Config.model_fields.items():
        value = None if field.default_factory else field.default
        text = ",".join(value) if isinstance(value, tuple) else str(value)
        default = "" if value in (None, ()) else f"`{text}`"
        lines.append(f"| `{variable_name(name)}` | {default} | {field.description} |")
    return "\n".join(lines) + "\n"


def commands() -> str:
    blocks = []
    for name, command in typer.main.get_group(app).commands.items():
        context = typer.Context(command, info_name=f"twosource {name}", terminal_width=90)
        blocks.append(f"### {name}\n\n```text\n{command.get_help(context)}\n```\n")
    return "\n".join(blocks)


def pages() -> dict[Path, str]:
    parts = {DOCS / "settings.md": settings(), DOCS / "commands.md": commands()}
    return {
        path: GENERATED.sub(lambda _, part=part: part, path.read_text("utf-8"))
        for path, part in parts.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
