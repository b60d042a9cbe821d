"""Tables within chat text: finding them, and laying them out for a narrow screen."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby

from twosource.bots.channel.text import Span, Text

Row = list[Text]  # a cell for each column


def rewrite(text: Text, show: Callable[[Row, list[Row]], Text]) -> Text:
    """Replace each table with what `show` makes of its header and its other rows."""
    shown: list[Span] = []
    for outside, run in groupby(text, lambda span: span.row is None):
        if outside:
            shown += run
        else:
            header, *rows = (_cells(list(row)) for _, row in groupby(run, lambda span: span.row))
            shown += show(header, rows)
    return shown


def as_blocks(header: Row, rows: list[Row]) -> Text:
    """Lay out each row as a block: the first cell in bold, and a labelled line for each cell."""
    if not rows:
        return _joined([cell for cell in header if cell], " · ")
    blocks = [_joined(list(_lines(header, row)), "\n") for row in rows]
    return _joined([block for block in blocks if block], "\n\n")


def _cells(row: Text) -> Row:
    return [
        [replace(span, row=None, column=0) for span in cell if not span.marker]
        for _, cell in groupby(row, lambda span: span.column)
    ]


def _lines(header: Row, row: Row) -> Iterator[Text]:
    for column, (label, cell) in enumerate(zip(header, row, strict=True)):
        if cell:
            value = cell if column else [replace(span, bold=not span.url) for span in cell]
            yield [*label, Span(": "), *value] if label else value


def _joined(pieces: list[Text], gap: str) -> Text:
    return [span for piece in pieces for span in (Span(gap), *piece)][1:]
