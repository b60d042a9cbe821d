"""Opening a file as sheets of rows, by its content and within the limits."""

import io
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from twosource.integrations.tables import delimited, schema
from twosource.integrations.tables.schema import EXACT, Row, Sheet, TableError

# Formats that are refused count too, so that their owner is told how to save them.
SUFFIXES = {".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"}
ZIP, COMPOUND = b"PK", b"\xd0\xcf\x11\xe0"


def is_table(path: Path) -> bool:
    if path.suffix.lower() in SUFFIXES:
        return True
    if path.suffix.lower() not in ("", ".txt", ".dat"):
        return False
    try:
        content = _content(path)
        if content.startswith(ZIP):
            return b"xl/workbook.xml" in content
        return delimited.is_grid(content, path.name)
    except TableError:
        return False


def rows(path: Path) -> Iterator[Row]:
    """The non-empty rows of every sheet as text, titles and headers included."""
    for sheet in sheets(path):
        for row in sheet.rows:
            yield [cell.removeprefix(EXACT) for cell in row]


def sheets(path: Path) -> Iterator[Sheet]:
    content = _content(path)
    if content.startswith(COMPOUND):
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise TableError(f"{path.name} is encrypted: save a copy without a password.")
        raise TableError(f"{path.name} is in the old .xls format: save it as .xlsx or CSV.")
    if content.startswith(ZIP + b"\x03\x04"):
        from twosource.integrations.tables import workbook

        found = workbook.sheets(io.BytesIO(content), path.name)
    else:
        found = iter([delimited.sheet(content, path.name)])
    for sheet in found:
        yield replace(sheet, rows=_filled(sheet.rows, path.name))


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
            raise TableError(
                f"{name} has more than {schema.MAX_COLUMNS} columns: send only those that matter."
            )
        yield row
