"""Prepares HTML tables so that each value stays under its header."""

from lxml.html import Element, HtmlElement

from twosource.integrations.errors import ServiceError

_MAX_SPAN = 50
_MAX_COPIES = 20_000
_MAX_REPEATED = 200  # characters: a longer cell is prose, and its copies stay empty
_CELL_ROLES = {"cell": "td", "gridcell": "td", "columnheader": "th", "rowheader": "th"}


def retag_aria_tables(root: HtmlElement) -> None:
    """Turn boxes that have the roles of a table, its rows and its cells into those tags."""
    for row in root.xpath("//*[@role='row'][not(self::tr)]"):
        cells = [cell for cell in row if cell.get("role") in _CELL_ROLES]
        table = row.getparent()
        if cells and table.tag not in ("body", "main"):
            row.tag, table.tag = "tr", "table"
            for cell in cells:
                cell.tag = _CELL_ROLES[cell.get("role")]


def expand_spans(root: HtmlElement) -> None:
    """Repeat a merged cell in each row and column that it spans."""
    copies = 0
    for table in list(root.iter("table")):
        above: dict[int, tuple[int, HtmlElement]] = {}  # by column: the rows left, and the cell
        for row in table.xpath("tr | thead/tr | tbody/tr | tfoot/tr"):
            cells = row.xpath("td | th")
            if len(cells) == 1 and not above and "rowspan" not in cells[0].attrib:
                cells[0].attrib.pop("colspan", None)  # a caption across the table
            elif above or row.xpath("*[@colspan or @rowspan]"):
                above = _expand(row, cells, above)
                copies += len(row) - len(cells)
            if copies > _MAX_COPIES:
                raise ServiceError("too_large", "Its tables have too many merged cells.")


def _expand(
    row: HtmlElement, cells: list[HtmlElement], above: dict[int, tuple[int, HtmlElement]]
) -> dict[int, tuple[int, HtmlElement]]:
    """Fill the row in, and return what spans on into the next."""
    grid = {column: (rows, _copy(cell)) for column, (rows, cell) in above.items()}
    column = 0
    for cell in cells:
        rows, columns = _take_span(cell, "rowspan"), _take_span(cell, "colspan")
        for repeat in range(columns if column < _MAX_SPAN else 1):
            while column in grid:
                column += 1
            grid[column] = (rows, _copy(cell) if repeat else cell)
    width = max(grid, default=-1) + 1
    row[:] = [grid[column][1] if column in grid else Element("td") for column in range(width)]
    return {column: (rows - 1, cell) for column, (rows, cell) in grid.items() if rows > 1}


def _copy(cell: HtmlElement) -> HtmlElement:
    copy, text = Element(cell.tag), " ".join(cell.text_content().split())
    copy.text = f" {text} " if len(text) <= _MAX_REPEATED else ""
    return copy


def _take_span(cell: HtmlElement, name: str) -> int:
    value = cell.attrib.pop(name, "").strip()[:4]
    return min(max(int(value), 1), _MAX_SPAN) if value.isdecimal() else 1
