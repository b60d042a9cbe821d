"""XLSX files: each sheet's cells as text, with what their number formats mean."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from typing import IO, Any

from twosource.integrations.tables import grid
from twosource.integrations.tables.numbers import CURRENCY
from twosource.integrations.tables.schema import MAX_COLUMNS, Row, Sheet, TableError

LAST_ROW = 1_048_576  # of the format

_CHUNK_BYTES = 1 << 20
_MERGE = re.compile(rb"""mergeCell ref=["']([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})["']""")
_HIDDEN = re.compile(rb"""<(?:\w+:)?(row|col)\s(?=[^<>]*\bhidden=["'](?:1|true))([^<>]*)>""")
_COLUMN_BOUND = re.compile(rb"""\bm(?:in|ax)=["'](\d{1,5})""")


def sheets(content: bytes, name: str) -> Iterator[Sheet]:
    """The archive's size was checked when its format was told."""
    import openpyxl

    with _plain_errors(name), warnings.catch_warnings(action="ignore"):
        file = io.BytesIO(content)
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
    with closing(book):
        for sheet in book.worksheets:
            with _plain_errors(name), sheet._get_source() as xml:  # type: ignore[attr-defined]
                merges, notes = _merged_and_hidden(xml)
            notes += [grid.HIDDEN_SHEET] * (sheet.sheet_state != "visible")
            yield Sheet(
                grid.filled_down(_rows(sheet, name), merges, notes), sheet.title, notes=notes
            )


def _merged_and_hidden(xml: IO[bytes]) -> tuple[list[grid.Merge], list[str]]:
    """Read from the sheet's XML, since openpyxl gives neither while it streams."""
    from openpyxl.utils import column_index_from_string

    merges, rows, columns, rest = [], 0, 0, b""
    while chunk := xml.read(_CHUNK_BYTES):
        text, _, rest = (rest[-1000:] + chunk).rpartition(b">")
        text += b">"
        merges += [
            grid.Merge(column_index_from_string(left.decode()) - 1, int(top) - 1, int(bottom) - 1)
            for left, top, bottom in _MERGE.findall(text)
            if top != bottom
        ]
        for kind, settings in _HIDDEN.findall(text) if b"hidden=" in text else ():
            if kind == b"row":
                rows += not settings.endswith(b"/")  # an empty row hides nothing
            elif (bounds := [*map(int, _COLUMN_BOUND.findall(settings))]) and (
                max(bounds) <= MAX_COLUMNS  # all the unused columns are often hidden as one
            ):
                columns += max(bounds) - min(bounds) + 1
    return merges, grid.hidden_notes(rows, columns)


@contextmanager
def _plain_errors(name: str) -> Iterator[None]:
    try:
        yield
    except TableError:
        raise
    except Exception as error:  # openpyxl passes on whatever its ZIP and XML parsers raise
        raise TableError(
            f"{name} is damaged or is no Excel workbook: save it again as .xlsx or CSV."
        ) from error


def _rows(sheet: Any, name: str) -> Iterator[Row]:
    with _plain_errors(name):
        sheet.reset_dimensions()  # some programs declare too few cells, others all there can be
        for row in sheet.iter_rows(max_row=LAST_ROW):
            yield ["" if cell.value is None else _text(cell) for cell in row]


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool) or not isinstance(value, int | float):
        return grid.text_of(value)
    unit, digits = _meaning(cell.number_format)
    if digits and value >= 0 and value % 1 == 0:
        return f"{int(value):0{digits}}"
    if unit == "%" and '"%"' not in cell.number_format and "\\%" not in cell.number_format:
        value *= 100
    return grid.text_of(value, unit)


@lru_cache(maxsize=256)
def _meaning(number_format: str) -> tuple[str, int]:
    """The unit that a format shows, and the width to which it pads an id with zeros."""
    if re.fullmatch("00+", number_format):
        return "", len(number_format)
    visible = re.sub(r"\[\$([^\]-]*)[^\]]*\]|[_*].", r"\1", number_format)
    unit = re.search(f"%|{CURRENCY}", visible)
    return unit[0] if unit else "", 0
