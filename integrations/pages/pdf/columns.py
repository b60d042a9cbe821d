"""Finds a page's columns of prose, so that each reads on by itself."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from twosource.integrations.pages.pdf.spans import Row, Span, pitch, rows_of
from twosource.integrations.pages.pdf.wrapping import BULLET

_MAX_DEPTH = 5
_MAX_EDGES = 8  # tried for each region
_MIN_LINES = 3
_MAX_CELL_LINES = 8
_NUMBERED = 20  # lines
_PROSE = 18  # characters in a line, at the median
_BLANK = 2.2  # line heights between two baselines with room for another

_Run = tuple[int, int]  # rows, as a slice


def reading_order(spans: list[Span], depth: int = 0) -> Iterator[list[Row]]:
    """Yield the regions of a page in the order in which they are read, each as its rows."""
    rows = rows_of(spans)
    found = [(edge, list(_column_runs(rows, edge))) for edge in _edges(spans, depth)]
    edge, runs = max(found, key=lambda one: sum(b - a for a, b in one[1]), default=(0, []))
    done = 0
    for start, end in runs:
        yield from reading_order(_spans(rows[done:start]), depth + 1)
        inside, done = _spans(rows[start:end]), end
        yield from reading_order([span for span in inside if span.left < edge], depth + 1)
        yield from reading_order([span for span in inside if span.left >= edge], depth + 1)
    if runs:
        yield from reading_order(_spans(rows[done:]), depth + 1)
    elif rows:
        yield rows


def without_line_numbers(spans: list[Span]) -> list[Span]:
    """Leave out the numbers down the margin of a transcript, which break its sentences."""
    if sum(span.text.isdecimal() for span in spans) < _NUMBERED:
        return spans
    numbered: list[Row] = []
    for row in rows_of(spans):
        if row[0].text == str(len(numbered) + 1):
            numbered.append(row)
    texts = [row[1] for row in numbered if len(row) > 1]
    # A ranking has no empty places, and its entries do not run on.
    if len(numbered) < _NUMBERED or not (len(texts) < len(numbered) - 1 or _is_prose(texts)):
        return spans
    dropped = {row[0].order for row in numbered}
    return [span for span in spans if span.order not in dropped]


def _spans(rows: list[Row]) -> list[Span]:
    return [span for row in rows for span in row]


def _edges(spans: list[Span], depth: int) -> list[float]:
    """Return the places, just left of where several lines of words start, that may be gutters."""
    if depth > _MAX_DEPTH or not spans:
        return []
    first_end = min(span.right for span in spans)
    starts = Counter(span.left // 3 * 3 - 1 for span in spans if span.left > first_end)
    return sorted(edge for edge, count in starts.most_common(_MAX_EDGES) if count > 1)


def _column_runs(rows: list[Row], edge: float) -> Iterator[_Run]:
    """Yield the runs of rows that are two columns, parted at `edge`."""
    is_clear = [not any(span.left < edge < span.right for span in row) for row in rows]
    for start, end in _runs(is_clear):
        # In most files a column is stored whole, and a table or a running head row by row.
        apart = [not _is_stored_across(row, edge) for row in rows[start:end]]
        parts = [_trimmed(rows, start + a, start + b) for a, b in _runs(apart)]
        parts = [(a, b) for a, b in parts if not _is_table_row(rows, a, b, edge)]
        if stored := [(a, b) for a, b in parts if _are_stored_columns(rows[a:b], edge)]:
            yield from stored
            continue
        blanks = [at for at in range(start + 1, end) if pitch(rows[at - 1], rows[at]) > _BLANK]
        for a, b in pairwise([start, *blanks, end]):
            if all(len(side) >= _MIN_LINES and _is_prose(side) for side in _sides(rows[a:b], edge)):
                yield a, b


def _runs(flags: list[bool]) -> Iterator[_Run]:
    breaks = [at for at, flag in enumerate(flags) if not flag]
    for before, end in pairwise([-1, *breaks, len(flags)]):
        if end - before > 2:
            yield before + 1, end


def _trimmed(rows: list[Row], start: int, end: int) -> _Run:
    """Leave out a running head or foot, which would land between the columns."""
    if end - start > _MIN_LINES and pitch(rows[start], rows[start + 1]) > _BLANK:
        start += 1
    feet = (at for at in (end - 2, end - 1) if at > start + 1)
    return start, next((at for at in feet if pitch(rows[at - 1], rows[at]) > _BLANK), end)


def _is_stored_across(row: Row, edge: float) -> bool:
    return any(a.left < edge <= b.left and b.order == a.order + 1 for a, b in pairwise(row))


def _is_table_row(rows: list[Row], start: int, end: int, edge: float) -> bool:
    """Whether a few lines are the wrapped cells of a row, with the next row close by."""
    neighbours = [(start - 1, start - 1), (end - 1, end)]
    return end - start <= _MAX_CELL_LINES and any(
        pitch(rows[upper], rows[upper + 1]) < _BLANK and _is_stored_across(rows[other], edge)
        for upper, other in neighbours
        if 0 <= other < len(rows)
    )


def _sides(rows: list[Row], edge: float) -> tuple[list[Span], list[Span]]:
    """Return the spans next to the gutter, on its left and on its right."""
    left = [before[-1] for row in rows if (before := [s for s in row if s.left < edge])]
    right = [after[0] for row in rows if (after := [s for s in row if s.left >= edge])]
    return left, right


def _are_stored_columns(rows: list[Row], edge: float) -> bool:
    """Whether the file stores one side after the other, and the two are not a table's columns."""
    left, right = _sides(rows, edge)
    if min(len(left), len(right)) < 2:
        return False
    stored = sorted((*left, *right), key=lambda span: span.order)
    switches = sum((a.left < edge) != (b.left < edge) for a, b in pairwise(stored))
    if switches > max(1, len(rows) / 8):
        return False
    if len(rows) <= _MIN_LINES:  # as few as a table's row with wrapped cells has
        return _is_prose(left) and _is_prose(right)
    shared = len(left) + len(right) - len(rows)
    are_aligned = len(rows) <= _MAX_CELL_LINES or shared >= 0.6 * min(len(left), len(right))
    has_bullets = sum(bool(BULLET.match(span.text)) for span in right) > 1
    return not are_aligned or has_bullets or _is_prose(left) or _is_prose(right)


def _is_prose(lines: list[Span]) -> bool:
    """Whether lines fill their column and run on, as a table's cells do not."""
    if not lines or median(len(line.text.encode()) for line in lines) < _PROSE:
        return False
    widths = sorted(line.right - line.left for line in lines)
    widest = widths[len(widths) * 9 // 10]
    full = sum(line.right - line.left >= 0.7 * widest for line in lines[:-1])
    run_on = sum(line.text[0].isalpha() and not line.text[0].isupper() for line in lines[1:])
    return full >= 0.6 * (len(lines) - 1) and run_on >= 0.3 * (len(lines) - 1)
