"""Text as Telegram takes it. Styles go as entities, so nothing in the words is ever parsed."""

from dataclasses import replace
from functools import partial
from itertools import groupby
from math import ceil

from telegram import InlineKeyboardButton, InlineKeyboardMarkup, MessageEntity

from twosource.bots.channel import DOWN, UP, Button, ChatError, Part, tables
from twosource.bots.channel import text as spans
from twosource.bots.channel.text import Size, Span, Text

MOST_UNITS = 4096
# UTF-16 units; entities (Telegram silently drops those past 100); bytes of entity data.
LIMITS = (MOST_UNITS, 90, 8000)
ENTITY_BYTES = 24
CAPTION_UNITS = 1024
BUTTON_BYTES = 64
BUTTONS_IN_A_ROW = 3
ROW_CHARS = 30  # about what a phone shows before it cuts labels short


def split(text: Text, *, plain: bool = False) -> list[Part]:
    text = tables.rewrite(text, tables.as_blocks)
    shown = [_shown(span) for span in (spans.unstyled(text) if plain else text)]
    return [Part(part, plain) for part in spans.split(shown, _size, LIMITS)]


def render(part: Part, *, fold: bool = True) -> tuple[str, list[MessageEntity]]:
    """Return a message's words and entities. With `fold`, sources are an expandable quote."""
    entities, offset = [], 0
    for quote, run in groupby(part.text, partial(_quote_kind, fold=fold)):
        start = offset
        for span in run:
            length = units(span.text)
            if span.bold:
                entities.append(MessageEntity(MessageEntity.BOLD, offset, length))
            if url := span.url:
                entities.append(MessageEntity(MessageEntity.TEXT_LINK, offset, length, url=url))
            offset += length
        if quote:
            entities.append(MessageEntity(quote, start, offset - start))
    entities.sort(key=lambda entity: (entity.offset, -entity.length))
    return "".join(span.text for span in part.text), entities


def keyboard(part: Part) -> InlineKeyboardMarkup | None:
    """Lay out the buttons in rows that fit a phone, with the feedback in a last row of its own."""
    feedback = [button for button in part.buttons if button.action in (UP, DOWN)]
    others = [button for button in part.buttons if button not in feedback]
    longest = max((len(button.label) for button in others), default=1)
    most = max(1, min(BUTTONS_IN_A_ROW, ROW_CHARS // longest))
    width = ceil(len(others) / ceil(len(others) / most)) if others else 1  # four make two and two
    lines = [*(others[at : at + width] for at in range(0, len(others), width)), feedback]
    rows = [list(map(_key, line)) for line in lines if line]
    return InlineKeyboardMarkup(rows) if rows else None


def caption(words: str) -> str:
    words = spans.defuse(words)
    if units(words) <= CAPTION_UNITS:
        return words
    start = words.encode("utf-16-le")[: 2 * (CAPTION_UNITS - 1)]
    return f"{start.decode('utf-16-le', errors='ignore')}…"


def units(words: str) -> int:
    return len(words.encode("utf-16-le")) // 2


def _quote_kind(span: Span, fold: bool) -> str | None:
    if fold and span.folded:
        return MessageEntity.EXPANDABLE_BLOCKQUOTE
    return MessageEntity.BLOCKQUOTE if span.quote else None


def _key(button: Button) -> InlineKeyboardButton:
    data = f"{button.action}:{button.value}"
    if len(data.encode()) > BUTTON_BYTES:
        raise ChatError(f"the data of the button “{button.label}” is over {BUTTON_BYTES} bytes")
    return InlineKeyboardButton(button.label, callback_data=data)


def _shown(span: Span) -> Span:
    bullet = span.marker and span.text == "- "
    return replace(span, text="• " if bullet else spans.defuse(span.text))


def _size(span: Span) -> Size:
    entities = span.bold + span.quote + bool(span.url)
    return units(span.text), entities, entities * ENTITY_BYTES + len((span.url or "").encode())
