"""Cutting a page's text into sentences and passages, as offsets into it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

LONGEST_SENTENCE = 400
PASSAGE_CHARS = 450

LINE = re.compile(r"^(?:#+ |- )?(.*\S)", re.MULTILINE)
MARKER = re.compile(r"# \[(page \d+|\d+(?::\d\d){1,2})\]$", re.MULTILINE)
FULL_STOP = re.compile(r"(?:[.!?…]+[\"'”’»)]*(?:\[\w{1,3}\])*(?= )|[。！？।]+[」』”]*) *")
ABBREVIATION = re.compile(
    r"(?:(?<![\w'’°])[^\W\d]|\b(?:mrs?|ms|dr|prof|st|mt|ft|jr|sr|vs|no|nr|inc|ltd|co|corp|gen|gov"
    r"|sen|rep|rev|lt|col|capt|sgt|est|approx|ca|bzw|mio|mrd|jan|feb|mar|apr|jun|jul|aug|sept?|oct"
    r"|nov|dec))$",
    re.IGNORECASE,
)
ORDINAL = re.compile(r"(?:^|\b(?:am|der|den|dem|vom|zum|bis|im|ab|seit) )\d{1,2}$", re.IGNORECASE)
BREAKS = (" · ", "; ", " – ", " — ", ", ", "，", " ")  # where to cut a long sentence, best first


class Span(NamedTuple):
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]


def sentences(text: str, within: Span | None = None) -> list[Span]:
    """Sentences, headings, list items and table rows, without their leading marks."""
    start, end = within or (0, len(text))
    first_line = text.rfind("\n", 0, start) + 1
    last_line = text.find("\n", max(end - 1, 0))
    lines = LINE.finditer(text, first_line, len(text) if last_line < 0 else last_line)
    return [
        piece
        for line in lines
        for sentence in _split_line(text, Span(*line.span(1)))
        for piece in _shorten(text, sentence)
        if piece.start < end and piece.end > start
    ]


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


def is_heading(text: str, span: Span) -> bool:
    return text.startswith("#", text.rfind("\n", 0, span.start) + 1)


def heading_above(text: str, position: int) -> str:
    start = text.rfind("\n#", 0, position) + 1
    return _line_at(text, start).lstrip("# ") if text.startswith("#", start) else ""


def marker_above(text: str, position: int) -> str:
    """The "page 12" or "3:05" under which a position stands, in a PDF or a video."""
    marker = MARKER.match(text, text.rfind("\n# [", 0, position) + 1)
    return marker[1] if marker else ""


def table_header(text: str, position: int) -> str:
    """The first row of the table around a position, or nothing outside a table."""
    start, header = text.rfind("\n", 0, position) + 1, None
    while text.startswith("|", start) and header != 0:
        header, start = start, text.rfind("\n", 0, max(start - 1, 0)) + 1
    return "" if header is None else _line_at(text, header)


def _line_at(text: str, start: int) -> str:
    return text[start : start + LONGEST_SENTENCE].partition("\n")[0]


def _split_line(text: str, line: Span) -> Iterator[Span]:
    start = line.start
    if not text.startswith("|", start):
        for stop in FULL_STOP.finditer(text, line.start, line.end):
            before = text[max(start, stop.start() - 12) : stop.start()]
            shortened = stop[0].rstrip() == "." and (
                ABBREVIATION.search(before) or ORDINAL.search(before)
            )
            if stop.end() < line.end and not shortened and not text[stop.end()].islower():
                yield Span(start, stop.start() + len(stop[0].rstrip()))
                start = stop.end()
    yield Span(start, line.end)


def _shorten(text: str, sentence: Span) -> Iterator[Span]:
    start = sentence.start
    while sentence.end - start > LONGEST_SENTENCE:
        low, high = start + LONGEST_SENTENCE // 3, start + LONGEST_SENTENCE
        cuts = ((text.rfind(mark, low, high), mark) for mark in BREAKS)
        cut, mark = next(((cut, mark) for cut, mark in cuts if cut >= 0), (high, ""))
        yield Span(start, cut)
        start = cut + len(mark)
    yield Span(start, sentence.end)
