"""What all workbook formats share: a cell's value as text, merged cells and hidden ones."""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from twosource.integrations.tables.cells import tidy
from twosource.integrations.tables.schema import EXACT, MAX_COLUMNS, Row


class Merge(NamedTuple):
    """A cell that is merged downwards. Rows and columns count from 0."""

    column: int
    top: int
    bottom: int


def text_of(value: object, unit: str = "") -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return tidy(re.sub("_x000[0-9A-D]_", "", value) if "_x" in value else value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return EXACT + (f"{value}{unit}" if isinstance(value, int) else f"{value:.15g}{unit}")
    if isinstance(value, dt.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, dt.timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return str(value)


def filled_down(rows: Iterable[Row], merges: list[Merge], notes: list[str]) -> Iterator[Row]:
    """Repeats a merged cell in each row that it covers, and notes it if that repeats a number.

    A cell merged sideways stays in its first column: it is a title or a group's name.
    """
    starts = defaultdict(list)
    for merge in merges:
        starts[merge.top].append(merge)
    held: dict[int, tuple[int, str]] = {}  # by column, the last row and the text
    repeats_number = False
    for number, row in enumerate(rows):
        if held and any(row):
            held = {column: cell for column, cell in held.items() if cell[0] >= number}
            for column, (_, text) in held.items():
                row += [""] * (column + 1 - len(row))
                row[column] = text
                repeats_number |= text.startswith(EXACT)
        for column, _, bottom in starts.get(number, ()):
            if column < min(len(row), MAX_COLUMNS) and row[column]:
                held[column] = bottom, row[column]
        yield row
    if repeats_number:
        notes.append(REPEATED_NUMBER)


def hidden_notes(rows: int, columns: int) -> list[str]:
    return [
        f"{what} that are hidden in the sheet, kept in the table: {count:,}."
        for what, count in (("Rows", rows), ("Columns", columns))
        if count
    ]


HIDDEN_SHEET = "This sheet is hidden."
REPEATED_NUMBER = "A number that is merged over several rows stands in each: count it only once."
