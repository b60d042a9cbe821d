"""Pieces of a page's text with their places. Distances are in points, and y grows upwards."""

from dataclasses import dataclass


@dataclass(slots=True)
class Span:
    """Words on one line with no wide gap among them: a line of prose, or a cell."""

    text: str
    left: float
    right: float
    baseline: float
    height: float
    order: int = 0  # its place in the file


Row = list[Span]  # on one baseline, from left to right


def rows_of(spans: list[Span]) -> list[Row]:
    """Group spans into rows, from the top down."""
    rows: list[Row] = []
    for span in sorted(spans, key=lambda span: -span.baseline):
        first = rows[-1][0] if rows else None
        if first and first.baseline - span.baseline <= 0.35 * min(first.height, span.height):
            rows[-1].append(span)
        else:
            rows.append([span])
    for row in rows:
        row.sort(key=lambda span: span.left)
    return rows


def pitch(above: Row, below: Row) -> float:
    """Return the distance between two rows' baselines, in line heights."""
    return (above[0].baseline - below[0].baseline) / max(above[0].height, below[0].height)
