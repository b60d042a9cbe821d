"""What the table reader takes, returns and refuses."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field

MAX_BYTES = 50_000_000
MAX_ROWS = 1_000_000
MAX_COLUMNS = 500
MAX_SHEETS = 50

ColumnType = Literal["integer", "number", "boolean", "date", "datetime", "text"]
Value = bool | int | float | str | None
Row = list[str]

# Starts a cell that a workbook stores as a number, so that its point is never taken for grouping.
EXACT = "\0"


class TableError(Exception):
    """The message is one sentence with the file's name, the cause and the fix."""


class NotATable(TableError):
    """The file can be read, but as a document."""


class Ambiguous(TableError):
    """The message is a question for the user, whose reply `Hints.from_text` understands."""


@dataclass(frozen=True)
class Hints:
    """The user's word on spellings that a column leaves open."""

    day_first: bool | None = None
    decimal_comma: bool | None = None

    @classmethod
    def from_text(cls, text: str) -> Self:
        """The replies in a message. The last of each kind counts, unless "not" precedes it."""

        def said(pattern: str, yes: str) -> bool | None:
            found = re.findall(rf"(?<!not )(?<!not \")\b{pattern}\b", text.lower())
            return found[-1] == yes if found else None

        return cls(
            said(r"(day|month)[\s-]+first", "day"), said(r"decimal[\s-]+(comma|point)s?", "comma")
        )


class Column(BaseModel):
    name: str
    type: ColumnType
    missing: int
    unit: str | None = None
    """With "%", 12.5 means 12.5%."""
    notes: list[str] = Field([], exclude=True)
    """Those of the table's notes that say what this column lost or mixes."""
    guesses: list[str] = Field([], exclude=True)
    """Those of the table's notes that only the meaning of this column can settle."""


class Table(BaseModel):
    name: str
    path: Path
    rows: int
    columns: list[Column]
    sample: list[dict[str, Value]]
    notes: list[str]

    def summary(self) -> str:
        """The description as text, for a person or a model."""
        lines = [f"Table: {self.name}", f"Rows: {self.rows}", "Columns:"]
        for column in self.columns:
            unit = f" in {column.unit}" if column.unit else ""
            lines.append(f"- {column.name}: {column.type}{unit}, {column.missing} missing")
        lines += ["First rows:", *(json.dumps(row, ensure_ascii=False) for row in self.sample)]
        return "\n".join([*lines, *(f"Note: {note}" for note in self.notes)])


@dataclass(frozen=True)
class Sheet:
    """Rows of tidied text, to be read once. A text file is one sheet without a title."""

    rows: Iterator[Row]
    title: str = ""
    delimiter: str | None = None
    notes: list[str] = field(default_factory=list)  # complete once the rows have been read
    has_header: bool = False  # the first row is known to be the header


def too_many_rows(name: str) -> TableError:
    return TableError(f"{name} has more than {MAX_ROWS:,} rows: send a part of it.")


def too_many_columns(name: str) -> TableError:
    return TableError(f"{name} has more than {MAX_COLUMNS} columns: send only those that matter.")


def shown(cell: str, length: int = 60) -> str:
    """A cell as a message quotes it."""
    text = " ".join(cell.replace(EXACT, "").split())
    return f'"{text[:length]}…"' if len(text) > length else f'"{text}"'
