"""Text files: their separator and their rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from twosource.integrations.tables import numbers
from twosource.integrations.tables.cells import tidy
from twosource.integrations.tables.schema import MAX_ROWS, Row, Sheet, TableError, too_many_rows

DELIMITERS = "\t;|,"  # in a tie the first wins, since commas also occur in numbers and names
HEAD_LINES = 200
CSV_AGREEMENT, TEXT_AGREEMENT = 0.3, 0.7  # the share of lines that a separator must split
_DECLARED = re.compile(r'"?sep=([^\w"\n])"?[;,\s]*', re.IGNORECASE)
_FENCE = re.compile(r"```\w*\s*")
_FORMULA = re.compile(r'="([^"]*)"')  # how exports keep leading zeros from Excel
_NO_DELIMITER = "\x1f"


def sheet(text: str, name: str) -> Sheet:
    head = list(islice(_lines(text), HEAD_LINES))
    if head and (declared := _DECLARED.fullmatch(head[0])):
        delimiter = declared[1]
    else:
        is_csv = name.lower().endswith((".csv", ".tsv"))
        delimiter = _delimiter(head, CSV_AGREEMENT if is_csv else TEXT_AGREEMENT)
    if text.count("\n") > MAX_ROWS:  # counting alone is many times faster than reading
        with suppress(csv.Error):
            if sum(map(any, csv.reader(_lines(text), delimiter=delimiter))) > MAX_ROWS + 1:
                raise too_many_rows(name)
    return Sheet(_rows(_lines(text), delimiter, name), "", delimiter)


def is_grid(found: Sheet) -> bool:
    """Whether the lines split evenly into short fields, which sentences with commas do not."""
    head = [row for row in islice(found.rows, HEAD_LINES) if any(row)]
    if len(head) < 2 or found.delimiter == _NO_DELIMITER:
        return False
    width = max(map(len, head))
    header = next(row for row in head if len(row) * 2 > width)
    is_sentence = header[-1].endswith((".", "!")) and " " in header[-1]
    return not is_sentence and sum(len(cell.split()) for cell in header) <= 3 * width


def _lines(text: str) -> Iterator[str]:
    """The lines, with any line end as a line feed. StringIO would take four bytes a character."""
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")


def _delimiter(head: list[str], agreement: float) -> str:
    """The one that gives most lines the same number of fields."""
    lines = [line[:100_000] for line in head if line.strip() and not _FENCE.fullmatch(line)]
    if lines[1:] and "," not in lines[0] and all(numbers.read(tidy(line)) for line in lines[1:]):
        return _NO_DELIMITER  # one column, perhaps with decimal commas
    shares = {delimiter: _evenness(lines, delimiter) for delimiter in DELIMITERS}
    best = max(DELIMITERS, key=lambda delimiter: shares[delimiter])
    return best if shares[best][0] >= agreement else _NO_DELIMITER


def _evenness(lines: list[str], delimiter: str) -> tuple[float, bool]:
    try:
        found = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return 0, False
    if not (widths := Counter(len(row) for row in found if len(row) > 1)):
        return 0, False
    if not any(cell.strip() for row in found for cell in row[1:]):
        return CSV_AGREEMENT, False  # it only ever ends a line, so any real separator wins
    width, count = widths.most_common(1)[0]
    return (count + widths.total()) / 2 / len(found), width > 2


def _rows(lines: Iterable[str], delimiter: str, name: str) -> Iterator[Row]:
    record: list[str] = []

    def recorded() -> Iterator[str]:
        for line in lines:
            if record or not (_FENCE.fullmatch(line) or _DECLARED.fullmatch(line)):
                record.append(line)
                yield line

    reader = csv.reader(recorded(), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        record.clear()
        try:
            row = next(reader)
        except StopIteration:
            return
        except csv.Error:
            row = _loose_row(record, delimiter, f"{name}, line {reader.line_num - len(record) + 1}")
        if '="' in record[0]:
            row = [found[1] if (found := _FORMULA.fullmatch(cell)) else cell for cell in row]
        is_plain = len(record) == 1 and record[0].isascii() and record[0].rstrip("\n").isprintable()
        yield list(map(str.strip if is_plain else tidy, row))


def _loose_row(record: list[str], delimiter: str, place: str) -> Row:
    """Text after a closing quote is harmless, but an open quote would swallow the next rows."""
    if len(record[0]) > csv.field_size_limit():
        raise TableError(f"{place} has a cell of over 131,072 characters: shorten it.")
    if len(record) > 1 or record[0].count('"') % 2:
        raise TableError(f"{place} has a quotation mark that is not closed: close or remove it.")
    return next(csv.reader(record, delimiter=delimiter, skipinitialspace=True))
