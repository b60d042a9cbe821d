"""Rows as CSV and XLSX, with every text kept as text."""

import csv
import io
import re
from collections.abc import Mapping

Cell = str | int
Rows = list[list[Cell]]
FORMULA = ("=", "+", "-", "@", "\t", "\r")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def as_csv(table: Rows) -> bytes:
    """With a byte order mark, without which Excel garbles accents."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [f"'{cell}" if str(cell).startswith(FORMULA) else cell for cell in row] for row in table
    )
    return text.getvalue().encode("utf-8-sig")


def as_xlsx(sheets: Mapping[str, Rows]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Font

    book = Workbook()
    book.remove(book.worksheets[0])
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for y, row in enumerate(rows, 1):
            for x, value in enumerate(row, 1):
                cell = sheet.cell(
                    y, x, value if isinstance(value, int) else _NOT_IN_XML.sub("", value)
                )
                if isinstance(value, str):
                    cell.data_type, cell.number_format = "s", "@"  # no formula, even when edited
        for heading in sheet[1]:
            heading.font = Font(bold=True)
            is_narrow = heading.value in ("Number", "Status", "Fit")
            sheet.column_dimensions[heading.coordinate[:-1]].width = 10 if is_narrow else 28
        sheet.freeze_panes, sheet.auto_filter.ref = "C2", sheet.dimensions
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()
