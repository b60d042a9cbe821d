"""XLSX files: each sheet's cells as text, with what their number formats mean."""

import datetime as dt
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from typing import IO, Any

import openpyxl

from twosource.integrations.tables import schema
from twosource.integrations.tables.cells import tidy
from twosource.integrations.tables.numbers import CURRENCY
from twosource.integrations.tables.schema import EXACT, Row, Sheet, TableError

LAST_ROW = 1_048_576  # of the format


def sheets(file: IO[bytes], name: str) -> Iterator[Sheet]:
    with _plain_errors(name), warnings.catch_warnings(action="ignore"):
        _check_size(file, name)
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
    with closing(book):
        if len(book.worksheets) > schema.MAX_SHEETS:
            raise TableError(
                f"{name} has more than {schema.MAX_SHEETS} sheets: send only those that matter."
            )
        for sheet in book.worksheets:
            notes = () if sheet.sheet_state == "visible" else ("This sheet is hidden.",)
            yield Sheet(_rows(sheet, name), sheet.title, notes=notes)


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


def _check_size(file: IO[bytes], name: str) -> None:
    """The declared sizes can be trusted, since `zipfile` never unpacks more than those."""
    with zipfile.ZipFile(file) as archive:
        if sum(part.file_size for part in archive.infolist()) > schema.MAX_UNPACKED_BYTES:
            raise TableError(
                f"{name} unpacks to more than {schema.MAX_UNPACKED_BYTES // 10**6} MB: "
                "save the sheet that matters as CSV."
            )


def _rows(sheet: Any, name: str) -> Iterator[Row]:
    with _plain_errors(name):
        sheet.reset_dimensions()  # some programs declare too few cells, others all there can be
        for row in sheet.iter_rows(max_row=LAST_ROW):
            yield ["" if cell.value is None else _text(cell) for cell in row]


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return tidy(re.sub("_x000[0-9A-D]_", "", value) if "_x" in value else value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        unit, digits = _meaning(cell.number_format)
        if digits and value >= 0 and value % 1 == 0:
            return f"{int(value):0{digits}}"
        if unit == "%" and '"%"' not in cell.number_format and "\\%" not in cell.number_format:
            value *= 100
        return EXACT + (f"{value}{unit}" if isinstance(value, int) else f"{value:.15g}{unit}")
    if isinstance(value, dt.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, dt.timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return str(value)


@lru_cache(maxsize=256)
def _meaning(number_format: str) -> tuple[str, int]:
    """The unit that a format shows, and the width to which it pads an id with zeros."""
    if re.fullmatch("00+", number_format):
        return "", len(number_format)
    visible = re.sub(r"\[\$([^\]-]*)[^\]]*\]|[_*].", r"\1", number_format)
    unit = re.search(f"%|{CURRENCY}", visible)
    return unit[0] if unit else "", 0
