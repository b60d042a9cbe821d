"""Stored updates as python-telegram-bot's objects, including what it cannot read yet."""

import json
import logging
from typing import Any

import telegram

from twosource.bots.channel import Update

log = logging.getLogger(__name__)

# The fields of a rich message's nodes that hold words, in reading order.
_INLINE = ("label", "summary", "text", "expression", "alternative_text")
_BELOW = ("blocks", "items", "cells", "caption", "credit")


def parse(update: Update, bot: telegram.Bot) -> telegram.Update | None:
    """Return the SDK's object for an update, or None for one that it cannot read."""
    try:
        return telegram.Update.de_json(json.loads(update.payload, object_hook=_with_text), bot)
    except Exception:  # the message boundary: one odd update must not hold up the rest
        log.exception("The update %s cannot be read", update.key)
        return None


def _with_text(fields: dict[str, Any]) -> dict[str, Any]:
    """Give a rich message (Bot API 10.1), which has blocks in place of text, its words as text."""
    if "rich_message" in fields and not fields.get("text"):
        return fields | {"text": _words(fields["rich_message"]) or " "}
    return fields


def _words(node: object) -> str:
    """Flatten a rich block or rich text: a line for each block or row, with links written out."""
    if isinstance(node, list):
        return "".join(map(_words, node))
    if not isinstance(node, dict):
        return node if isinstance(node, str) else ""
    line = " ".join(filter(None, (_words(node.get(name)) for name in _INLINE)))
    if isinstance(url := node.get("url"), str) and url != line:
        line += f" ({url})"
    below = (text for name in _BELOW for text in _lines(name, node.get(name)) if text)
    rest = "\n".join(below)
    return (" " if "label" in node else "\n").join(filter(None, (line, rest)))


def _lines(name: str, value: object) -> list[str]:
    if name == "cells" and isinstance(value, list):
        return [" | ".join(map(_words, row)) for row in value]
    if name in ("blocks", "items") and isinstance(value, list):
        return [_words(block) for block in value]
    return [_words(value)]
