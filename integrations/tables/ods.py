"""OpenDocument spreadsheets: each sheet's cells as text."""

import re
from collections.abc import Iterator
from itertools import chain, repeat

from lxml import etree

from twosource.integrations.documents.archive import Element, attribute, count, opened, tag
from twosource.integrations.tables import grid, schema
from twosource.integrations.tables.cells import tidy
from twosource.integrations.tables.numbers import CURRENCY
from twosource.integrations.tables.schema import Row, Sheet, TableError

MAX_CELLS = 5_000_000  # a few bytes can repeat a row a million times, and the rows are held
_PAST_LAST_COLUMN = schema.MAX_COLUMNS + 1
_HIDDEN = ("collapse", "filter")


def sheets(content: bytes, name: str) -> Iterator[Sheet]:
    hidden_styles: set[str] = set()
    reader, cells = _SheetReader(), 0
    wanted = ("{*}table-properties", "{*}table-column", "{*}table-row", "{*}table")
    with opened(content, "OpenDocument spreadsheet") as archive, archive.open("content.xml") as xml:
        # The archive's checksum shows damage. Some programs just leave a tag open at the end.
        for _, element in etree.iterparse(xml, tag=wanted, recover=True, resolve_entities=False):
            match tag(element):
                case "table-properties" if attribute(element, "display") == "false":
                    hidden_styles.add(attribute(element.getparent(), "name"))
                case "table-column" if attribute(element, "visibility") in _HIDDEN:
                    reader.hidden_columns += count(element, "number-columns-repeated", 16_384)
                case "table-row":
                    cells += reader.add(element)
                    element.clear()
                case "table":
                    is_hidden = attribute(element, "style-name") in hidden_styles
                    yield reader.sheet(attribute(element, "name"), is_hidden)
                    reader = _SheetReader()
                    element.clear()
            if cells > MAX_CELLS:
                raise TableError(f"{name} has more than {MAX_CELLS:,} cells: save it as CSV.")


class _SheetReader:
    def __init__(self) -> None:
        self.hidden_columns = self._hidden_rows = self._number = 0
        self._runs: list[tuple[Row, int]] = []  # a row, and how often it is repeated
        self._merges: list[grid.Merge] = []

    def add(self, element: Element) -> int:
        """Takes a row, and returns the number of cells that it stands for."""
        row: Row = []
        column = 0
        for cell in element.iterchildren("{*}table-cell", "{*}covered-table-cell"):
            repeats = count(cell, "number-columns-repeated", _PAST_LAST_COLUMN)
            if tag(cell) == "table-cell" and len(row) < _PAST_LAST_COLUMN and (text := _text(cell)):
                row += [""] * (min(column, _PAST_LAST_COLUMN) - len(row)) + [text] * repeats
                if (height := count(cell, "number-rows-spanned", schema.MAX_ROWS)) > 1:
                    self._merges.append(grid.Merge(column, self._number, self._number + height - 1))
            column += repeats
        repeats = count(element, "number-rows-repeated", 2 * schema.MAX_ROWS)
        if not row:  # the empty rows that pad a sheet matter only inside a merged cell
            repeats = min(repeats, _PAST_LAST_COLUMN)
        elif attribute(element, "visibility") in _HIDDEN:
            self._hidden_rows += repeats
        self._runs.append((row, repeats))
        self._number += repeats
        return max(len(row), 1) * repeats

    def sheet(self, title: str, is_hidden: bool) -> Sheet:
        notes = [grid.HIDDEN_SHEET] * is_hidden
        notes += grid.hidden_notes(self._hidden_rows, self.hidden_columns)
        rows = map(list, chain.from_iterable(repeat(*run) for run in self._runs))
        return Sheet(grid.filled_down(rows, self._merges, notes), title, notes=notes)


def _text(cell: Element) -> str:
    shown = tidy("\n".join(map(_paragraph, cell.iterchildren("{*}p"))))
    match attribute(cell, "value-type"):
        case "float" if re.fullmatch("0[0-9]+", shown):  # an id, padded with zeros
            return shown
        case "float" | "currency":
            unit = re.search(CURRENCY, shown)
            return grid.text_of(float(attribute(cell, "value")), unit[0] if unit else "")
        case "percentage":
            return grid.text_of(float(attribute(cell, "value")) * 100, "%")
        case "date":
            return attribute(cell, "date-value").removesuffix("T00:00:00")
        case "boolean":
            return attribute(cell, "boolean-value")
    return shown


def _paragraph(element: Element) -> str:
    inner = (
        (" " if tag(child) in ("s", "tab", "line-break") else _paragraph(child))
        + (child.tail or "")
        for child in element.iterchildren("{*}*")
    )
    return (element.text or "") + "".join(inner)
