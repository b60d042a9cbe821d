"""Writing Markdown in which other people's text stays text."""

import re
from urllib.parse import quote

SPECIAL = re.compile(r"[\\`*\[\]<>|~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|!$")
OPENS_BLOCK = re.compile(r"^(\d{0,9})((?<=\d)[.)](?= |$)|(?<!\d)[#+=-])")


def escape(text: str) -> str:
    line = SPECIAL.sub(r"\\\g<0>", " ".join(text.split()))
    return OPENS_BLOCK.sub(r"\1\\\2", line)


def link(markdown: str, url: str) -> str:
    return f"[{markdown}]({quote(url, safe='%/:?#@!$&+,;=~')})"


def section(heading: str, items: list[str]) -> str:
    """A bold heading over a list, or nothing without items."""
    return "\n".join([f"**{escape(heading)}**", "", *(f"- {item}" for item in items)] * bool(items))


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"
