"""Changing some settings in a `.env` file, and keeping its other lines as they are."""

import io
import re
from pathlib import Path

from dotenv import dotenv_values
from dotenv.parser import parse_stream

from twosource.agent import UsageError
from twosource.bots.cli import saving


def values(path: Path) -> dict[str, str]:
    found = dotenv_values(stream=io.StringIO(_text(path)))
    return {name.upper(): value for name, value in found.items() if value}


def update(path: Path, changes: dict[str, str]) -> None:
    """Only its owner can read the result. It has no BOM or CRLF, which trouble Docker."""
    text, missing = "", dict(changes)
    for binding in parse_stream(io.StringIO(_text(path))):
        line, name = binding.original.string, (binding.key or "").upper()
        if name in changes:
            blank_lines = line[: len(line) - len(line.lstrip("\n"))]
            line = blank_lines + _line(name, changes[name])
            missing.pop(name, None)
        text += line
    if text and not text.endswith("\n"):
        text += "\n"
    text += "".join(_line(name, value) for name, value in missing.items())
    saving.write(path, text.encode(errors="replace"), mode=0o600)


def _line(name: str, value: str) -> str:
    """Quoted only where it must be, since `docker run --env-file` keeps the quotes."""
    if re.search(r"[\s#'\"\\]", value):
        value = "'" + re.sub(r"['\\]", r"\\\g<0>", value) + "'"
    return f"{name}={value}\n"


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except FileNotFoundError:
        return ""
    except (OSError, UnicodeError):
        raise UsageError(f"{path} cannot be read: save it as UTF-8 text.") from None
