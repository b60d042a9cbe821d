"""Where a chart's bars, points and labels go, as shares of its width and height."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

from twosource.agent.report.charts import Chart

LINE_CHARS, LINE_ROWS = 44, 9  # the labels that fit across and down a line chart on a phone


@dataclass(frozen=True)
class Bar:
    """Solid from zero to a value. A range goes on, lighter, from there to its far end."""

    series: int
    label: str
    solid: tuple[float, float] = (0, 0)  # start and width
    range: tuple[float, float] = (0, 0)


@dataclass(frozen=True)
class Row:
    name: str
    bars: list[Bar]


@dataclass(frozen=True)
class Point:
    x: float
    y: float  # from the top
    label: str  # empty where it would run into another


@dataclass(frozen=True)
class Drawing:
    kind: Literal["bar", "line"]
    series: list[str]
    zero: float  # from the start for bars, from the top for lines
    longest_label: int
    rows: list[Row] = field(default_factory=list)
    lines: list[list[Point]] = field(default_factory=list)
    ticks: list[Point] = field(default_factory=list)


def draw(chart: Chart) -> Drawing:
    """Lay a chart out on a scale that includes zero."""
    values = [value for each in chart.series for value in each.values if value]
    least = min(Decimal(0), *(value.low for value in values))
    size = max(Decimal(0), *(value.high for value in values)) - least
    names = [each.name for each in chart.series]
    longest, zero = max(len(value.label) for value in values), float(-least / size)
    if chart.kind == "line":
        lines, ticks = _lines(chart, least, size)
        return Drawing("line", names, 1 - zero, longest, lines=lines, ticks=ticks)
    return Drawing("bar", names, zero, longest, rows=_rows(chart, least, size))


def _rows(chart: Chart, least: Decimal, size: Decimal) -> list[Row]:
    def extent(*ends: Decimal) -> tuple[float, float]:
        return float((min(ends) - least) / size), float((max(ends) - min(ends)) / size)

    rows = [Row(name, []) for name in chart.rows]
    for number, series in enumerate(chart.series):
        for row, value in zip(rows, series.values, strict=True):
            if value is None:
                row.bars.append(Bar(number, "–"))
                continue
            nearest = min(max(Decimal(0), value.low), value.high)
            solid = extent(Decimal(0), nearest)
            row.bars.append(Bar(number, value.label, solid, extent(value.low, value.high)))
    return rows


def _lines(chart: Chart, least: Decimal, size: Decimal) -> tuple[list[list[Point]], list[Point]]:
    first, last = min(chart.days), max(chart.days)
    xs = [(day - first) / (last - first) for day in chart.days]
    lines = [
        [
            Point(x, 1 - float((value.low - least) / size), value.label)
            for x, value in sorted(zip(xs, series.values, strict=True), key=lambda pair: pair[0])
            if value
        ]
        for series in chart.series
    ]
    ends = [point for line in lines for point in (line[-1], line[0])]
    shown = _apart([*ends, *sorted((p for line in lines for p in line), key=lambda p: p.y)])
    ticks = sorted(map(Point, xs, [1.0] * len(xs), chart.rows), key=lambda tick: tick.x)
    return (
        [[p if p in shown else Point(p.x, p.y, "") for p in line] for line in lines],
        _apart([ticks[-1], *ticks]),
    )


def _apart(points: list[Point]) -> list[Point]:
    """Return the points whose labels keep clear of those of all earlier ones."""
    kept: list[Point] = []
    for point in points:
        if all(
            abs(point.y - other.y) * LINE_ROWS >= 1
            or abs(point.x - other.x) * LINE_CHARS >= (len(point.label) + len(other.label)) / 2 + 2
            for other in kept
        ):
            kept.append(point)
    return kept
