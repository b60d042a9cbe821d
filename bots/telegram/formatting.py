"""Text as Telegram takes it. Styles go as entities, so nothing in the words is ever parsed."""

from dataclasses import replace

from telegram import MessageEntity

from twosource.bots import text as spans
from twosource.bots.channel import Part
from twosource.bots.text import Size, Span, Text

# UTF-16 units; entities (Telegram silently drops those past 100); bytes of entity data.
LIMITS = (4096, 90, 8000)
ENTITY_BYTES = 24


def split(text: Text, *, plain: bool = False) -> list[Part]:
    shown = [_shown(span) for span in (spans.unstyled(text) if plain else text)]
    return [Part(part, plain) for part in spans.split(shown, _size, LIMITS)]


def render(part: Part) -> tuple[str, list[MessageEntity]]:
    entities, offset = [], 0
    for span in part.text:
        length = _units(span.text)
        if span.bold:
            entities.append(MessageEntity(MessageEntity.BOLD, offset, length))
        if span.url:
            entities.append(MessageEntity(MessageEntity.TEXT_LINK, offset, length, url=span.url))
        offset += length
    return "".join(span.text for span in part.text), entities


def _shown(span: Span) -> Span:
    bullet = span.marker and span.text == "- "
    return replace(span, text="• " if bullet else spans.defuse(span.text))


def _size(span: Span) -> Size:
    entities = span.bold + bool(span.url)
    return _units(span.text), entities, entities * ENTITY_BYTES + len((span.url or "").encode())


def _units(words: str) -> int:
    return len(words.encode("utf-16-le")) // 2
