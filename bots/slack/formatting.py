"""Text as Slack takes it: one Markdown block for a message, or unformatted text."""

import html
import re
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from twosource.bots import text as spans
from twosource.bots.channel import Part
from twosource.bots.text import JOINER, Size, Span, Text

# Bytes, and lines: Slack expands Markdown into blocks, of which a message may have 50.
LIMITS = (11_000, 45)
PLAIN_LIMITS = (3_800,)
PREVIEW_CHARS = 300

# Slack documents a backslash escape for only some characters. Others get the invisible joiner.
_ESCAPED = re.compile(r"[\\`*\[\]]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|!$")
_BROKEN = re.compile(r"~(?=~)|(?<!\w):(?=[\w+-]+:)")
_OPENS_BLOCK = re.compile(r"(?m)^(?=[ \t]|[-+#>|=:]|\d+[.)](?:\s|$))")


def split(text: Text, *, plain: bool = False) -> list[Part]:
    shown = spans.unstyled(text) if plain else text
    safe = [replace(span, text=spans.defuse(span.text)) for span in shown]
    size, limits = (_plain_size, PLAIN_LIMITS) if plain else (_size, LIMITS)
    return [Part(part, plain) for part in spans.split(safe, size, limits)]


def render(part: Part) -> dict[str, Any]:
    """A message's content arguments. Beside blocks, `text` is what a notification shows."""
    words = "".join(span.text for span in part.text)
    if part.plain:
        return {"text": _entities(words), "mrkdwn": False, "parse": "none"}
    preview = words if len(words) <= PREVIEW_CHARS else f"{words[:PREVIEW_CHARS]}…"
    markdown = ""
    for span in part.text:
        markdown += _markdown(span, opens_line=not markdown or markdown.endswith("\n"))
    blocks = [{"type": "markdown", "text": markdown}]
    return {"text": _entities(preview), "mrkdwn": False, "blocks": blocks}


def _markdown(span: Span, *, opens_line: bool = True) -> str:
    if span.marker or not span.text.strip():
        return span.text
    words = _BROKEN.sub(rf"\g<0>{JOINER}", _ESCAPED.sub(r"\\\g<0>", span.text))
    if not (span.bold or span.url):
        return _OPENS_BLOCK.sub(lambda at: JOINER if at.start() or opens_line else "", words)
    styled = core = words.strip()
    if span.url:
        styled = f"[{styled}]({quote(span.url, safe='%/:?#=&+,;@$~!*')})"
    return words.replace(core, f"**{styled}**" if span.bold else styled, 1)


def _entities(words: str) -> str:
    return html.escape(words, quote=False)


def _size(span: Span) -> Size:
    return len(_markdown(span).encode()), int("\n" in span.text)


def _plain_size(span: Span) -> Size:
    return (len(_entities(span.text).encode()),)
