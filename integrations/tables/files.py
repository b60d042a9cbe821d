"""Opening a file as sheets of rows, by its content and within the limits."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from twosource.integrations.decoding import decode
from twosource.integrations.documents.kinds import WORKBOOKS, Kind, kind_of
from twosource.integrations.errors import ServiceError
from twosource.integrations.tables import delimited, records, schema
from twosource.integrations.tables.schema import EXACT, NotATable, Row, Sheet, TableError

# Formats that are refused count too, so that their owner is told how to save them.
SUFFIXES = {".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"}
_OPEN_SUFFIXES = {"", ".txt", ".dat", ".json", ".jsonl", ".ndjson"}  # the content decides
_MARKUP = re.compile(r"\s*<(!doctype|html|\?xml|table)\b", re.IGNORECASE)


def is_table(path: Path) -> bool:
    if path.suffix.lower() in SUFFIXES:
        return True
    try:
        content = _content(path)
        kind = kind_of(content, path.name)
        if kind is not Kind.TEXT or path.suffix.lower() not in _OPEN_SUFFIXES:
            return kind in WORKBOOKS
        first = next(sheets_in(content, path.name))
        return first.delimiter is None or delimited.is_grid(first)
    except (TableError, ServiceError):
        return False


def rows(path: Path) -> Iterator[Row]:
    """The non-empty rows of every sheet as text, titles and headers included."""
    for sheet in sheets(path):
        yield from as_text(sheet.rows)


def as_text(found: Iterable[Row]) -> Iterator[Row]:
    """A sheet's rows without the mark on the cells that were stored as numbers."""
    return ([cell.removeprefix(EXACT) for cell in row] for row in found)


def sheets(path: Path) -> Iterator[Sheet]:
    """The file's sheets, without empty rows. Raises TableError, also while rows are read."""
    return sheets_in(_content(path), path.name)


def sheets_in(content: bytes, name: str) -> Iterator[Sheet]:
    try:
        for count, sheet in enumerate(_by_format(content, name)):
            if count == schema.MAX_SHEETS:
                raise TableError(
                    f"{name} has more than {schema.MAX_SHEETS} sheets: send only those that matter."
                )
            yield replace(sheet, rows=_filled(sheet.rows, name))
    except ServiceError as error:
        raise TableError(f"{name} cannot be read. {error}") from None


def _by_format(content: bytes, name: str) -> Iterator[Sheet]:
    kind = kind_of(content, name)
    if kind in WORKBOOKS:
        from twosource.integrations.tables import ods, xls, xlsx

        readers = {Kind.XLSX: xlsx.sheets, Kind.XLS: xls.sheets, Kind.ODS: ods.sheets}
        return readers[kind](content, name)
    text, encoding = decode(content) if kind is Kind.TEXT else ("", "")
    if kind is not Kind.TEXT or _MARKUP.match(text):
        what = "an HTML or XML document" if text else kind.value
        raise NotATable(f"{name} is {what}, not a table: export the data as CSV or XLSX.")
    if records.is_json(text, name):
        return records.sheets(text, name)
    sheet = delimited.sheet(text, name)
    if not encoding.startswith(("utf", "ascii")):
        sheet.notes.append(
            f"The file is not UTF-8 and was read as {encoding}. "
            'If its letters look wrong, save it as "CSV UTF-8".'
        )
    return iter([sheet])


def _content(path: Path) -> bytes:
    try:
        if path.stat().st_size > schema.MAX_BYTES:
            raise TableError(
                f"{path.name} is larger than {schema.MAX_BYTES // 10**6} MB: "
                "send only the rows and columns that matter."
            )
        if not path.is_file():
            raise TableError(f"{path.name} is not a file: give a CSV or XLSX file.")
        return path.read_bytes()
    except OSError as error:
        raise TableError(
            f"{path.name} cannot be opened ({error.strerror}): check its name and permissions."
        ) from None


def _filled(found: Iterator[Row], name: str) -> Iterator[Row]:
    for count, row in enumerate(filter(any, found)):
        if count > schema.MAX_ROWS:
            raise schema.too_many_rows(name)
        while not row[-1]:
            row.pop()
        if len(row) > schema.MAX_COLUMNS:
            raise schema.too_many_columns(name)
        yield row
