"""Turns the figures that the code left open into pictures, inside the confined process."""

import base64
import io
import sys
import warnings
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from twosource.integrations.sandbox import artists, limits

LONGEST_SIDE = 1400  # pixels


def collect() -> list[dict[str, object]]:
    pyplot = sys.modules.get("matplotlib.pyplot")
    if pyplot is None:
        return []
    figures = [figure for figure in map(pyplot.figure, pyplot.get_fignums()) if _panels(figure)]
    if len(figures) > limits.CHARTS:
        print(f"Only the first {limits.CHARTS} of {len(figures)} charts were kept.")
    return [_chart(figure) for figure in figures[: limits.CHARTS]]


def _chart(figure: Any) -> dict[str, object]:
    png = _picture(figure)  # first, as drawing settles the tick labels
    panels = _panels(figure)
    framed = [axes for axes in panels if axes.axison and not artists.is_pie(axes)]
    titles = [_shared(axes, _twins(axes), _title) for axes in panels]
    across = [_shared(a, a.get_shared_x_axes().get_siblings(a), _x_label) for a in framed]
    upward = [_shared(a, a.get_shared_y_axes().get_siblings(a), _y_label) for a in framed]
    return {
        "png": base64.urlsafe_b64encode(png).decode(),
        "title": figure.get_suptitle().strip() or _joined(titles),
        "x_label": figure.get_supxlabel().strip() or _joined(across),
        "y_label": figure.get_supylabel().strip() or _joined(upward),
        "has_axes": bool(framed),
        "plotted": artists.describe(panels),
    }


def _tidy(figure: Any) -> None:
    from matplotlib.text import Text

    for axes in figure.axes:
        axes.get_yticklabels()  # tick labels have no text until they are asked for
    rows = [axes.get_xticklabels() for axes in figure.axes]
    for text in figure.findobj(Text):
        if "$" in text.get_text() and "\\" not in text.get_text():
            text.set_parse_math(False)  # "$5 to $10" is money, not a formula
    for labels in rows:
        boxes = [label.get_window_extent() for label in labels if not label.get_rotation()]
        if any(left.fully_overlaps(right) for left, right in pairwise(boxes)):
            for label in labels:
                label.set(rotation=35, horizontalalignment="right", rotation_mode="anchor")


def _picture(figure: Any) -> bytes:
    _tidy(figure)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*layout")
        if figure.get_layout_engine() is None:
            figure.tight_layout()
        bounds = figure.get_tightbbox().padded(0.15)
        picture = io.BytesIO()
        dpi = LONGEST_SIDE / max(bounds.size)
        figure.savefig(picture, format="png", dpi=dpi, bbox_inches=bounds)
    if picture.tell() > limits.CHART_SIZE:
        raise ValueError(f"it is past the chart size limit of {limits.CHART_SIZE // limits.MB} MB")
    return picture.getvalue()


def _panels(figure: Any) -> list[Any]:
    drawn = (axes for axes in figure.axes if axes.get_visible() and axes.has_data())
    return [axes for axes in drawn if axes.get_label() != "<colorbar>"]


def _twins(axes: Any) -> list[Any]:
    place = axes.get_position().bounds
    return [other for other in axes.figure.axes if other.get_position().bounds == place]


def _shared(axes: Any, others: list[Any], read: Callable[[Any], str]) -> str:
    """A panel's own text, or else that of a panel with which it shares it."""
    return next(filter(None, (read(each).strip() for each in (axes, *others))), "")


def _title(axes: Any) -> str:
    return " ".join(axes.get_title(side) for side in ("left", "center", "right"))


def _x_label(axes: Any) -> str:
    return str(axes.get_xlabel())


def _y_label(axes: Any) -> str:
    return str(axes.get_ylabel())


def _joined(texts: list[str]) -> str:
    return "; ".join(dict.fromkeys(texts)) if all(texts) else ""
