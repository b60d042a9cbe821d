"""Units and scales that a header or caption states once for many numbers."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from twosource.agent.text import memo
from twosource.agent.text.figures.amounts import kind_of
from twosource.agent.text.figures.figure import Figure
from twosource.agent.text.figures.lexicon import LETTER
from twosource.agent.text.figures.numerals import plain
from twosource.agent.text.figures.scales import EAST_ASIAN, ends_word, scale_after
from twosource.agent.text.figures.scanner import scan
from twosource.agent.text.figures.units import SUFFIXES
from twosource.agent.text.figures.vocabulary import CURRENCIES, SCALE_LETTERS

_CELL = re.compile(r"[^|\t]+")
_TOKEN = re.compile(rf"{LETTER}+|[^\W\d_]|[%$€£¥₹₩°]")
_OPENING = re.compile(
    r"(?:[(\[,/（【，、]|\b(?:in|en|em|в)|(?:units?|[単单單]位|단위) ?[:：]?)\s?$", re.IGNORECASE
)
_THOUSANDS = re.compile(r"(?<![\d,.])['’]?000s?\)|\(x ?1,?000\)")


class _Header(NamedTuple):
    unit: str = ""
    scale: Decimal = Decimal(1)


@memo.for_quotes
def framed(evidence: str) -> tuple[Figure, ...]:
    """The evidence's figures, with bare numbers read under their headers."""
    figures, text = scan(evidence), plain(evidence)
    characters = list(text)
    for figure in figures:
        if figure.text.startswith("十"):  # 十億円 in a header is a scale
            continue
        characters[figure.start : figure.end] = "\0" * (figure.end - figure.start)
    captions: dict[_Header, None] = {}
    columns: dict[tuple[int, int], _Header] = {}
    own: dict[int, _Header] = {}  # by a figure's position
    starts = {figure.start for figure in figures}
    for line in re.finditer(r".+", "".join(characters)):
        cells = list(_CELL.finditer(line[0].rstrip()))
        for index, cell in enumerate(cells):
            span = range(line.start() + cell.start(), line.start() + cell.end())
            header = _header(cell[0], text[span.start : span.stop], in_table=len(cells) > 1)
            if header != _Header():
                columns[len(cells), index] = header
                if index == 0 or "\0" in line[0]:
                    captions[header] = None
            elif len(cells) > 1 and (above := columns.get((len(cells), index))):
                own.update(dict.fromkeys(starts.intersection(span), above))
    if not own:  # the quote is not a whole row, so any column may be meant
        captions.update(dict.fromkeys(columns.values()))
    return tuple(f for figure in figures for f in _readings(figure, own, list(captions)[:8]))


def _readings(figure: Figure, own: dict[int, _Header], captions: list[_Header]) -> Iterator[Figure]:
    if not figure.values or figure.kind not in ("number", "money", "date") or figure.implied:
        yield figure
        return
    if figure.start in own:
        figure = _apply(figure, own[figure.start])
    yield figure
    if not figure.noun:
        for caption in captions:
            yield (once := _apply(figure, caption))
            yield from (_apply(once, other) for other in captions if other != caption)


def _apply(figure: Figure, header: _Header) -> Figure:
    if figure.days and header.unit == "years":
        return figure
    unit = figure.unit or header.unit
    scale = header.scale if figure.scale == 1 else Decimal(1)
    values = tuple(value * scale for value in figure.values)
    return replace(figure, kind=kind_of(unit), unit=unit, values=values, scale=figure.scale * scale)


@lru_cache(maxsize=1024)
def _header(cell: str, original: str, in_table: bool) -> _Header:
    """What a cell or line says outside its figures, as in "Price (USD)" or "in millions"."""
    unit, scale, end = "", Decimal(1000 if _THOUSANDS.search(original) else 1), 0
    alone = cell.strip()
    for token in _TOKEN.finditer(cell):
        start = token.start()
        if start < end:
            continue
        follows = 0 < end >= start - 4 and cell[end:start].strip() in ("", "of", "de")
        opened = follows or _OPENING.search(cell, max(0, start - 8), start)
        size, after = scale_after(cell, start)
        if size == 1 and follows and unit in CURRENCIES:
            size, after = Decimal(SCALE_LETTERS.get(token[0], 1)), token.end()
        is_inside_word = start > 0 and EAST_ASIAN.match(cell, start - 1) and not opened
        if size != 1 and ends_word(cell, after) and (opened or in_table):
            if not is_inside_word or EAST_ASIAN.match(cell, after):  # 売上高百万円, but not 인천
                scale, end = size if scale == 1 else scale, after
            continue
        word, after = SUFFIXES.after(cell, start)
        if EAST_ASIAN.match(cell, start) and (is_inside_word or EAST_ASIAN.match(cell, after)):
            continue  # the 원 of 직원 is no currency
        if word and (opened or word == "%" or word in CURRENCIES or token[0] == alone):
            unit, end = unit or word, after
    return _Header(unit, scale)
