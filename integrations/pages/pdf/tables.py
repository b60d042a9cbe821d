"""Writes a region's rows as lines, and its tables with each cell under its header."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from twosource.integrations.pages.pdf.spans import Row, Span, pitch
from twosource.integrations.pages.pdf.wrapping import BULLET, cell_text, is_figure, is_row

_ITEM = re.compile(r"[-–*]|\(?(?:\d{1,2}|[a-z]|[ivx]{1,4})[.)]")
_CURRENCY = frozenset("$€£¥₹")
_MAX_LONE_ROWS = 3  # of one cell, between two fuller ones
_MAX_COLUMNS = 100
_MAX_HEADERS = 5  # printed lines
_MAX_HEADER = 40  # characters
# In line heights.
_TOUCHING, _WIDE_GAP = 0.4, 2
_CENTRED, _WRAPPED, _HEAD_APART, _ROW_APART = 0.7, 1.6, 2.8, 3.5


class Line(NamedTuple):
    text: str
    height: float = 0  # of its type, or 0 for a table's row


def lines_of(region: list[Row]) -> Iterator[Line]:
    rows, at = [_cells(row) for row in region], 0
    while at < len(rows):
        end = _table_end(rows, at)
        yield from _table(rows[at:end]) or map(_line, rows[at:end])
        at = end


def _cells(row: Row) -> Row:
    """Join spans that belong together: a bullet and its item, a "$" and its amount."""
    if len(row) == 1:
        return row
    groups = [[row[0]]]
    for previous, span in pairwise(row):
        is_item = previous is row[0] and len(row) == 2 and _ITEM.fullmatch(previous.text)
        is_sign = previous.text in _CURRENCY and is_figure(span.text)
        is_near = span.left - previous.right < _TOUCHING * span.height
        if is_item or is_sign or is_near or BULLET.fullmatch(previous.text):
            groups[-1].append(span)
        else:
            groups.append([span])
    return list(map(_joined, groups))


def _joined(spans: list[Span]) -> Span:
    if len(spans) == 1:
        return spans[0]
    parts = (span.text if span.text in _CURRENCY else f"{span.text} " for span in spans)
    return replace(spans[0], text="".join(parts).strip(), right=max(span.right for span in spans))


def _line(row: Row) -> Line:
    """Write a row that is in no table. Its figures still must not run together."""
    if len(row) == 1:
        return Line(row[0].text, row[0].height)
    text = " ".join(span.text for span in row)
    if _has_wide_gap(row) or is_row(text):
        text = " | ".join(span.text for span in row)
    return Line(text, row[0].height)


def _has_wide_gap(row: Row) -> bool:
    return any(b.left - a.right > _WIDE_GAP * a.height for a, b in pairwise(row))


def _table_end(rows: list[Row], start: int) -> int:
    """Return where the rows that may be one table with the row at `start` end."""
    end, full = start + 1, rows[start]
    if len(full) == 1:
        if end == len(rows) or not _tops_header(full, rows[end]):
            return end
        full = rows[end]
    widest = 0.0
    for at in range(start + 1, len(rows)):
        row = rows[at]
        distance = pitch(rows[at - 1], row)
        if distance > (_HEAD_APART if at == start + 1 else _ROW_APART):
            break
        if at - end >= _MAX_LONE_ROWS + (len(row) > 1):
            break
        is_set_apart = 0 < 1.5 * widest < distance > _WRAPPED and at > start + 1
        if is_set_apart and len(row) > 1 and not any(is_figure(span.text) for span in row):
            break  # the header of another table
        widest = max(widest, distance, 1)
        if len(row) > 1:
            end, full = at + 1, row
        elif sum(row[0].left < cell.right and cell.left < row[0].right for cell in full) > 1:
            break  # prose, or a title across the columns
        elif row[0].left > full[0].right or (end == at and row[0].text[0].islower()):
            end = at + 1  # the rest of a wrapped cell, or a total
        elif row[0].text.endswith(".") and not row[0].text.endswith(".."):
            break
    return end


def _tops_header(lone: Row, below: Row) -> bool:
    """Whether a lone span is the first line of a wrapped header."""
    under = [cell for cell in below[1:] if lone[0].left < cell.right and cell.left < lone[0].right]
    if len(under) != 1 or lone[0].left < below[0].right:
        return False
    return pitch(lone, below) < (_WRAPPED if under[0].text[0].islower() else _CENTRED)


def _table(rows: list[Row]) -> list[Line]:
    """Return the lines of a table, or none if the rows do not stand in columns."""
    full = [row for row in rows if len(row) > 1]
    if len(full) < 2 and not (full and len(rows) > 1 and _has_wide_gap(full[0])):
        return []
    has_figures = any(is_figure(span.text) for row in full for span in row)
    if len(full) < 3 and not has_figures and not all(map(_has_wide_gap, full)):
        return []  # justified prose has wide spaces too
    columns = _Columns(rows)
    if not 1 < len(columns) <= _MAX_COLUMNS:
        return []
    merged = _unwrapped(rows, [columns.cells(row, at) for at, row in enumerate(rows)])
    if len(merged) < 2:
        return [Line(" | ".join(filter(None, map(cell_text, merged[0]))), rows[0][0].height)]
    return [Line(f"| {' | '.join(map(cell_text, cells))} |") for cells in merged]


class _Columns:
    """A table's columns, as stretches from left to right that do not overlap."""

    def __init__(self, rows: list[Row]) -> None:
        self._lefts: list[float] = []
        self._rights: list[float] = []
        has_figures = [any(is_figure(span.text) for span in row) for row in rows[:_MAX_HEADERS]]
        self._headers = max(has_figures.index(True), 1) if any(has_figures) else 1
        for row in _most_regular_first(rows):
            for span in row:
                self._add(span)
        if len(self) <= _MAX_COLUMNS:
            self._join_headers(rows)

    def __len__(self) -> int:
        return len(self._lefts)

    def _under(self, span: Span) -> range:
        return range(bisect_right(self._rights, span.left), bisect_left(self._lefts, span.right))

    def _add(self, span: Span) -> None:
        under = self._under(span)
        if not under and span.left < span.right and len(self) <= _MAX_COLUMNS:
            self._lefts.insert(under.start, span.left)
            self._rights.insert(under.start, span.right)
        elif len(under) == 1:
            self._lefts[under.start] = min(self._lefts[under.start], span.left)
            self._rights[under.start] = max(self._rights[under.start], span.right)

    def _join_headers(self, rows: list[Row]) -> None:
        """Join a header that stands beside its values, as when it is set left and they right."""
        users: list[set[int]] = [set() for _ in self._lefts]  # each column's rows
        for number, row in enumerate(rows):
            for span in row:
                if len(under := self._under(span)) == 1:
                    users[under.start].add(number)
        while gaps := [
            (self._lefts[at + 1] - self._rights[at], at)
            for at, (one, other) in enumerate(pairwise(users))
            if any(max(each, default=0) < self._headers for each in (one, other))
            and one.isdisjoint(other)
        ]:
            at = min(gaps)[1]
            users[at] |= users.pop(at + 1)
            del self._rights[at], self._lefts[at + 1]

    def cells(self, row: Row, number: int) -> list[str]:
        """Return a row's text by column. A header that spans columns heads each of them."""
        cells = [""] * len(self)
        for span in row:
            under, words, texts = self._under(span), span.text.split(), [span.text]
            if len(words) == len(under) and all(map(is_figure, words)):
                texts = words
            elif number < self._headers and under.start > 0 and len(span.text) <= _MAX_HEADER:
                texts *= max(len(under), 1)
            for at, text in enumerate(texts, start=min(under.start, len(self) - 1)):
                cells[at] = f"{cells[at]} {text}".lstrip()
        return cells


def _most_regular_first(rows: list[Row]) -> list[Row]:
    """Order rows by how many of their cells line up with others. The rest may span columns."""

    def edges(span: Span) -> list[tuple[int, float]]:
        return list(
            enumerate(x // 3 for x in (span.left, span.right, (span.left + span.right) / 2))
        )

    counts = Counter(edge for row in rows for span in row for edge in edges(span))

    def regularity(row: Row) -> int:
        return sum(1 if any(counts[edge] > 1 for edge in edges(span)) else -1 for span in row)

    usual = median(map(len, rows))
    # Of equal rows the lowest comes first, since headers are the likeliest to span.
    return sorted(rows, key=lambda row: (len(row) > usual / 2, regularity(row)))[::-1]


def _unwrapped(rows: list[Row], grid: list[list[str]]) -> list[list[list[str]]]:
    """Return the table's rows, each cell as its printed lines."""
    pitches = [pitch(above, below) for above, below in pairwise(rows)]
    usual = sorted(pitches)[len(pitches) * 3 // 4]
    merged = [[[text] if text else [] for text in grid[0]]]
    for cells, distance in zip(grid[1:], pitches, strict=True):
        if not _goes_on(merged[-1], cells, distance, usual):
            merged.append([[] for _ in cells])
        for lines, text in zip(merged[-1], cells, strict=True):
            if text:
                lines.append(text)
    return merged


def _goes_on(above: list[list[str]], cells: list[str], distance: float, usual: float) -> bool:
    """Whether a printed line holds the rest of the cells above it."""
    stacked = [
        (lines[-1], text) for lines, text in zip(above, cells, strict=True) if lines and text
    ]
    if distance > _WRAPPED or any(is_figure(a) or is_figure(b) for a, b in stacked):
        return False
    if distance < _CENTRED:  # a cell that is centred beside a wrapped one
        return True
    is_sparser = sum(map(bool, cells)) < sum(map(bool, above))
    if not above[0] and cells[0] and not any(is_figure(text) for lines in above for text in lines):
        # The row began with the top of a tall cell, beside which the others are centred.
        return bool(stacked) and all(text[0].islower() for _, text in stacked)
    if any(is_figure(text) for text in cells):
        # Figures often stand beside the last line of their label.
        return sum(map(bool, above)) == 1 and bool(above[0]) and cells[0][:1].islower()
    if distance < 0.85 * usual:
        return is_sparser or any(text[0].islower() for _, text in stacked)
    return is_sparser and bool(stacked) and all(text[0].islower() for _, text in stacked)
