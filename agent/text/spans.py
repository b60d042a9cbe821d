"""Cutting a page's text into sentences and passages, as offsets into it."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from sentencex import get_sentence_boundaries  # type: ignore[import-untyped]

from twosource.agent.text import languages, memo

LONGEST_SENTENCE = 400
PASSAGE_CHARS = 450
_WINDOW = 2000  # characters that sentencex gets at once: it is quadratic in quotation marks

MARKER = re.compile(r"# \[(page \d+|\d+(?::\d\d){1,2})\]$", re.MULTILINE)
FULL_STOP = re.compile(r"[.!?…][\"'”’»)]{0,4}(?:\[\w{1,3}\]){0,9} |[。！？।]")
BREAKS = (" · ", "; ", " – ", " — ", ", ", "，", " ")  # where to cut a long sentence, best first

_LINE = re.compile(r"(?:#+ |- )?(.*\S)")
_TABLE = re.compile(r"^\|.*(?:\n\|.*)*+", re.MULTILINE)
# Footnote marks belong to the sentence before them. "Node.JS" has no space, so it is not cut.
_GAP = re.compile(r"(?:\[\w{1,3}\]){0,9}\s+|(?<=[。！？।\s])|(?<=[。！？][”’）])")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Span(NamedTuple):
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]


def sentences(text: str, within: Span | None = None) -> list[Span]:
    """Sentences, headings, list items and table rows, without their leading marks."""
    start, end = within or (0, len(text))
    outline, found = _outline(text), []
    for number in range(outline.line_number(start), outline.line_number(max(end - 1, 0)) + 1):
        pieces = outline.sentences(number)
        first = bisect_right(pieces, start, key=lambda piece: piece.end)
        found += pieces[first : bisect_right(pieces, end - 1, key=lambda piece: piece.start)]
    return found


def passages(text: str) -> list[Span]:
    """Runs of neighbouring sentences. A heading starts a new one."""
    found: list[Span] = []
    for sentence in sentences(text):
        fits = found and sentence.end - found[-1].start <= PASSAGE_CHARS
        if fits and not is_heading(text, sentence):
            found[-1] = Span(found[-1].start, sentence.end)
        else:
            found.append(sentence)
    return found


def sentence_starts(paragraph: str, language: str) -> Iterator[int]:
    """Where the paragraph's second and later sentences start."""
    paragraph, start = _SURROGATE.sub("?", paragraph), 0
    while start < len(paragraph):
        offset, window = start, paragraph[start : start + _WINDOW]
        for boundary in get_sentence_boundaries(language, window)[:-1]:
            gap = _GAP.match(paragraph, offset + boundary["end_index"])
            if gap and start < gap.end() < len(paragraph):
                yield (start := gap.end())
        if offset + _WINDOW >= len(paragraph):
            return
        start = max(start, offset + _WINDOW // 2)


def is_heading(text: str, span: Span) -> bool:
    return text.startswith("#", _outline(text).line_start(span.start))


def heading_above(text: str, position: int) -> str:
    """The last heading that starts before a position, or nothing."""
    start = _last_before(_outline(text).headings, position)
    return "" if start is None else _line_at(text, start).lstrip("# ")


def marker_above(text: str, position: int) -> str:
    """The "page 12" or "3:05" under which a position stands, in a PDF or a video."""
    marker = MARKER.match(text, _last_before(_outline(text).markers, position) or 0)
    return marker[1] if marker else ""


def table_header(text: str, position: int) -> str:
    """The first row of the table around a position, or nothing outside a table."""
    outline = _outline(text)
    if not text.startswith("|", outline.line_start(position)):
        return ""
    return _line_at(text, _last_before(outline.tables, position + 1) or 0)


class _Outline:
    """Where a text's lines, headings and tables start, so that no look-up walks the text."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._lines = [0, *(match.end() for match in re.finditer("\n", text))]
        self._sentences: dict[int, list[Span]] = {}

    @cached_property
    def headings(self) -> list[int]:
        return [start for start in self._lines if self._text.startswith("#", start)]

    @cached_property
    def markers(self) -> list[int]:
        return [start for start in self.headings if MARKER.match(self._text, start)]

    @cached_property
    def tables(self) -> list[int]:
        return [match.start() for match in _TABLE.finditer(self._text)]

    @cached_property
    def _language(self) -> str:
        return languages.guess(self._text)

    def line_number(self, position: int) -> int:
        return max(bisect_right(self._lines, position) - 1, 0)

    def line_start(self, position: int) -> int:
        return self._lines[self.line_number(position)]

    def sentences(self, line: int) -> list[Span]:
        if line not in self._sentences:
            whole = self._split(self._lines[line])
            self._sentences[line] = [p for each in whole for p in _shorten(self._text, each)]
        return self._sentences[line]

    def _split(self, position: int) -> Iterator[Span]:
        if not (line := _LINE.match(self._text, position)):
            return
        words, offset, start = line[1], line.start(1), 0
        for following in () if words[0] == "|" else sentence_starts(words, self._language):
            # A small letter goes on with the sentence, and "1." is the number of what follows.
            sentence = words[start:following].rstrip() if not words[following].islower() else ""
            if sentence and not (len(sentence) < 4 and sentence[:-1].isdigit()):
                yield Span(offset + start, offset + start + len(sentence))
                start = following
        yield Span(offset + start, line.end(1))


_outline = memo.for_pages(_Outline)


def _last_before(starts: list[int], position: int) -> int | None:
    index = bisect_right(starts, max(position - 1, 0))
    return starts[index - 1] if index else None


def _line_at(text: str, start: int) -> str:
    return text[start : start + LONGEST_SENTENCE].partition("\n")[0]


def _shorten(text: str, sentence: Span) -> Iterator[Span]:
    start = sentence.start
    while sentence.end - start > LONGEST_SENTENCE:
        low, high = start + LONGEST_SENTENCE // 3, start + LONGEST_SENTENCE
        cuts = ((text.rfind(mark, low, high), mark) for mark in BREAKS)
        cut, mark = next(((cut, mark) for cut, mark in cuts if cut >= 0), (high, ""))
        yield Span(start, cut)
        start = cut + len(mark)
    yield Span(start, sentence.end)
