"""A PowerPoint presentation's text, tables, chart values and speaker's notes."""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from twosource.integrations.documents import Block, equations, raised, symbols
from twosource.integrations.documents.archive import Element, opened, parse_xml, tag


def read(data: bytes) -> list[Block]:
    """Each slide after a heading `[page N]`, from its title downwards."""
    from pptx import Presentation

    blocks: list[Block] = []
    with opened(data, "PowerPoint presentation"):
        for number, slide in enumerate(Presentation(io.BytesIO(data)).slides, 1):
            if found := [block for block in _slide(slide) if block]:
                blocks += [f"# [page {number}]", *found]
    return blocks


def _slide(slide: Any) -> Iterator[Block]:
    title = slide.shapes.title
    if title is not None and (text := _all_text(title.element)):
        yield f"# {text}"
    if slide.element.get("show") in ("0", "false"):
        yield "(hidden slide)"
    yield from _shapes([shape for shape in slide.shapes if shape != title])
    for choice in slide.element.iterfind("{*}cSld/{*}spTree/{*}AlternateContent/{*}Choice"):
        yield from _paragraphs(choice)  # where a shape with an equation stands
    for link in slide.part.rels.values():
        if link.reltype.endswith("/diagramData") and not link.is_external:  # SmartArt
            yield from _paragraphs(parse_xml(link.target_part.blob))
    notes = slide.notes_slide.notes_placeholder if slide.has_notes_slide else None
    if notes is not None and (text := _all_text(notes.element)):
        yield f"Notes: {text}"


def _shapes(shapes: list[Any]) -> Iterator[Block]:
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if hasattr(shape, "shapes"):
            yield from _shapes(list(shape.shapes))
        elif getattr(shape, "has_table", False):
            yield _table(shape.element)
        elif getattr(shape, "has_chart", False):
            yield from _chart(shape.chart.element)
        else:
            yield from _paragraphs(shape.element)


def _table(frame: Element) -> list[list[str]]:
    """A merged cell's text stands in every row and column that it covers."""
    rows: list[list[str]] = []
    for row in frame.iter("{*}tr"):
        cells: list[str] = []
        for cell in row.iterchildren("{*}tc"):
            if cell.get("hMerge") in ("1", "true") and cells:
                cells.append(cells[-1])
            elif cell.get("vMerge") in ("1", "true") and rows and len(cells) < len(rows[-1]):
                cells.append(rows[-1][len(cells)])
            else:
                cells.append(_all_text(cell))
        rows.append(cells)
    return rows


def _chart(chart: Element) -> Iterator[Block]:
    """The chart's titles, and the values that it saved, with a column for each series."""
    yield from map(_all_text, chart.iter("{*}title"))
    header, columns = [""], []
    labels: dict[str, str] = {}
    for series in chart.iter("{*}ser"):
        header.append(series.findtext("{*}tx//{*}v") or "")
        labels = _points(series, "cat") | _points(series, "xVal") | labels
        columns.append(_points(series, "val") | _points(series, "yVal"))
    places = dict.fromkeys(place for column in columns for place in column)
    yield [header, *([each.get(place, "") for each in (labels, *columns)] for place in places)]


def _points(series: Element, name: str) -> dict[str, str]:
    is_percent = (series.findtext(f"{{*}}{name}//{{*}}formatCode") or "").endswith("0%")
    points: dict[str, str] = {}
    for point in series.iterfind(f"{{*}}{name}//{{*}}pt"):
        value = point.findtext("{*}v") or ""
        with suppress(ValueError):
            value = f"{float(value) * 100:.12g}%" if is_percent else f"{float(value):.15g}"
        points.setdefault(str(point.get("idx")), value)
    return points


def _all_text(parent: Element) -> str:
    return " ".join(_paragraphs(parent)).strip()


def _paragraphs(parent: Element) -> Iterator[str]:
    for paragraph in parent.iter("{*}p"):
        yield "".join(map(_run, paragraph.iterchildren("{*}*")))


def _run(run: Element) -> str:
    if tag(run) == "m":
        return equations.linear(run)
    if tag(run) == "br":
        return " "
    text, settings = run.findtext("{*}t") or "", run.find("{*}rPr")
    if run.get("type") == "slidenum":
        return ""
    if settings is None:
        return text
    if settings.get("strike", "noStrike") != "noStrike":
        return ""
    for font in settings.iterchildren("{*}latin", "{*}sym"):
        # The "sym" font draws only the private characters.
        name, least = str(font.get("typeface")), "\uf000" if tag(font) == "sym" else ""
        text = "".join(symbols.drawn(c, name) if c >= least else c for c in text)
    return raised(text) if str(settings.get("baseline", "0"))[:1] not in "0-" else text
