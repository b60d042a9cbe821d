"""Says in words what a figure draws, from its artists rather than from the code's intent."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from twosource.integrations.sandbox.limits import PLOTTED

POINTS = 24


def describe(panels: list[Any]) -> str:
    lines = []
    for number, axes in enumerate(panels, 1):
        if len(panels) > 1:
            lines.append(f"Panel {number} {axes.get_title() or axes.get_ylabel()}".strip())
        lines += list(_pie(axes) if is_pie(axes) else _series(axes)) or ["shapes with no values"]
    text = "\n".join(lines)
    return text if len(text) <= PLOTTED else text[: PLOTTED - 6].rpartition(" ")[0] + " [cut]"


def is_pie(axes: Any) -> bool:
    return bool(_wedges(axes))


def _wedges(axes: Any) -> list[Any]:
    return [patch for patch in axes.patches if hasattr(patch, "theta1") and hasattr(patch, "r")]


def _pie(axes: Any) -> Iterator[str]:
    def share(wedge: Any) -> str:
        return f"{_name(wedge) or 'unnamed'} = {(wedge.theta2 - wedge.theta1) / 360:.1%}"

    yield f"pie: {_listed(_wedges(axes), share)}"


def _series(axes: Any) -> Iterator[str]:
    x, y = _reader(axes.xaxis), _reader(axes.yaxis)

    def point(xy: Any) -> str:
        return f"{x(xy[0])} = {y(xy[1])}"

    for bars in axes.containers:
        if getattr(bars, "orientation", None):
            yield _bars(axes, bars)
    for line in axes.lines:
        if len(points := line.get_xydata()) and line.get_visible():
            if line.get_transform() == axes.get_yaxis_transform():
                yield f"{_head('horizontal line', line)} at {y(points[0][1])}"
            elif line.get_transform() == axes.get_xaxis_transform():
                yield f"{_head('vertical line', line)} at {x(points[0][0])}"
            else:
                yield f"{_head('line', line)}: {_listed(points, point)}"
    for shapes in (*axes.collections, *axes.images):
        if type(shapes).__name__ == "PathCollection":
            yield f"{_head('scatter', shapes)}: {_listed(shapes.get_offsets(), point)}"
        elif (grid := shapes.get_array()) is not None:
            size = " by ".join(map(str, grid.shape))
            yield f"heat map, {size}, row by row: {_listed(grid.ravel(), _number)}"
        else:
            yield _head("area", shapes)


def _bars(axes: Any, bars: Any) -> str:
    upright = bars.orientation == "vertical"
    category = _reader(axes.xaxis if upright else axes.yaxis, slack=0.5)

    def bar(patch: Any) -> str:
        value = patch.get_height() if upright else patch.get_width()
        return f"{category(patch.get_center()[0 if upright else 1])} = {_number(value)}"

    return f"{_head('bars' if upright else 'horizontal bars', bars)}: {_listed(bars, bar)}"


def _reader(axis: Any, slack: float = 1e-6) -> Callable[[float], str]:
    """Reads a position as a person would: as its category, its date or its number."""
    from matplotlib import dates, ticker

    formatter = axis.get_major_formatter()
    if frequency := getattr(formatter, "freq", None):
        from pandas import Period

        return _finite(lambda value: str(Period(ordinal=round(value), freq=frequency)))
    if "Date" in type(axis.get_converter()).__name__:
        as_date: Any = dates.num2date
        return _finite(lambda value: f"{as_date(value):%Y-%m-%d %H:%M}".removesuffix(" 00:00"))
    if isinstance(formatter, ticker.ScalarFormatter | ticker.LogFormatter):
        return _number
    places = axis.get_majorticklocs()
    ticks = list(zip(places, formatter.format_ticks(places), strict=True))
    named = isinstance(axis.get_major_locator(), ticker.FixedLocator) and axis.axis_name == "x"
    unlabelled = "position " if named else ""

    def read(value: float) -> str:
        near = (label for place, label in ticks if label and abs(place - value) < slack)
        return next(near, f"{unlabelled}{_number(value)}")

    return read


def _finite(read: Callable[[float], str]) -> Callable[[float], str]:
    return lambda value: read(value) if math.isfinite(value) else "missing"


def _number(value: Any) -> str:
    if getattr(value, "mask", False) or not math.isfinite(value):
        return "missing"
    return f"{value:.2f}".removesuffix(".00") if abs(value) >= 100 else f"{value:.4g}"


def _listed(items: Sequence[Any], show: Callable[[Any], str]) -> str:
    if len(items) <= POINTS:
        return ", ".join(map(show, items))
    first, last = (", ".join(map(show, part)) for part in (items[: POINTS - 4], items[-4:]))
    return f"{first}, [{len(items) - POINTS} more], {last}"


def _head(kind: str, artist: Any) -> str:
    return f'{kind} "{name}"' if (name := _name(artist)) else kind


def _name(artist: Any) -> str:
    label = str(artist.get_label() or "")
    return "" if label.startswith("_") or label == "None" else label[:60]
