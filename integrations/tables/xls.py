"""Excel 97-2003 workbooks.

They are read by this module run as a program, since a file that declares a huge sheet makes
the library abort its process.
"""

import io
import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress

from twosource.integrations.tables import grid
from twosource.integrations.tables.schema import Sheet, TableError

MAX_SECONDS = 60
_MAX_MEMORY = 2 << 30
_NOTE = "The old XLS format is read without number formats or marks on hidden rows: 7% is 0.07."


def sheets(content: bytes, name: str) -> Iterator[Sheet]:
    command = (sys.executable, "-P", "-m", __name__)
    try:
        done = subprocess.run(
            command, input=content, capture_output=True, timeout=MAX_SECONDS, check=True
        )
    except subprocess.SubprocessError:
        raise TableError(
            f"{name} is a damaged, encrypted or too large Excel 97-2003 workbook: "
            "save it as XLSX or CSV, without a password."
        ) from None
    for title, is_hidden, rows, merges in json.loads(done.stdout):
        notes = [grid.HIDDEN_SHEET] * is_hidden + [_NOTE]
        filled = grid.filled_down(rows, [grid.Merge(*merge) for merge in merges], notes)
        yield Sheet(filled, title, notes=notes)


def main() -> None:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with suppress(ImportError, ValueError, OSError):  # not every system has this limit
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MAX_MEMORY, _MAX_MEMORY))
    book = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    found = []
    for about in book.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet:
            sheet = book.get_sheet_by_name(about.name)
            rows = [list(map(grid.text_of, row)) for row in sheet.to_python(skip_empty_area=False)]
            ranges = sheet.merged_cell_ranges or []
            merges = [(left, top, bottom) for (top, left), (bottom, _) in ranges if bottom > top]
            found.append((about.name, about.visible != SheetVisibleEnum.Visible, rows, merges))
    json.dump(found, sys.stdout)


if __name__ == "__main__":
    main()
