"""Turning each sheet into a clean CSV file and its description."""

import csv
import keyword
import marshal
import re
import tempfile
import unicodedata
from collections.abc import Collection, Iterator
from itertools import count, islice, zip_longest
from pathlib import Path
from typing import IO

from twosource.integrations.tables import conventions, files
from twosource.integrations.tables.columns import Profile
from twosource.integrations.tables.layout import Layout
from twosource.integrations.tables.schema import (
    Column,
    ColumnType,
    Hints,
    Row,
    Sheet,
    Table,
    TableError,
    Value,
    shown,
)

BATCH_ROWS, SAMPLE_ROWS, SAMPLE_CHARACTERS = 2000, 5, 300
NO_HINTS = Hints()
PERHAPS_SERIALS = (
    'Column {} may hold Excel\'s day numbers: to have them read so, add "date" to its name.'
)


def load(path: Path, into: Path, hints: Hints = NO_HINTS) -> list[Table]:
    """One table for each non-empty sheet, named after the file if there is only one.

    No file in `into` is overwritten: a name that is taken there gets a number.
    """
    into.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=into) as scratch:
        found = []
        for number, sheet in enumerate(files.sheets(path)):
            if table := _table(sheet, Path(scratch, str(number)), hints, path.name):
                found.append(table)
        if not found:
            raise TableError(f"{path.name} is empty: export it again with its data.")
        for table in found:
            name = identifier(table.name if len(found) > 1 else path.stem)
            table.name = _unique(name, {file.stem.lower() for file in into.glob("*.csv")})
            table.path = table.path.rename(into / f"{table.name}.csv")
    return found


def identifier(title: str) -> str:
    letters = unicodedata.normalize("NFKC", title).lower()
    name = "".join(letter if f"_{letter}".isidentifier() else "_" for letter in letters)
    name = re.sub("_+", "_", name)[:50].strip("_") or "table"
    return name if name.isidentifier() and not keyword.iskeyword(name) else f"table_{name}"


def _unique(name: str, taken: Collection[str]) -> str:
    numbered = (name if number == 1 else f"{name}_{number}" for number in count(1))
    return next(candidate for candidate in numbered if candidate not in taken)


def _table(sheet: Sheet, target: Path, hints: Hints, file: str) -> Table | None:
    """Types depend on every cell, so the rows wait on disk between examining and cleaning."""
    layout = Layout(sheet.rows, sheet.has_header)
    with tempfile.TemporaryFile(dir=target.parent) as spool:
        profiles, batches, rows = _examine(layout, spool)
        if not profiles:
            return None
        places = _places(layout.names, profiles)
        columns = {name: profiles[place] for name, place in places.items()}
        for name, profile in columns.items():
            profile.see_name(name)
        assumptions = conventions.settle(columns, hints, sheet.delimiter, file)
        spool.seek(0)
        sample = _write(target, (_batch(spool) for _ in range(batches)), places, profiles)
    notes = [*sheet.notes, *layout.notes]
    units, described = dict(enumerate(layout.units)), []
    for name, column in columns.items():
        remarks = [f"Column {shown(name)} {remark}." for remark in column.remarks()]
        if sheet.title and not sheet.has_header and rows and column.is_empty:
            remarks.append(f"Column {shown(name)} is empty. Formulas count only once calculated.")
        guesses = [assumptions[name]] if name in assumptions else []
        if column.may_hold_serials:
            guesses.append(PERHAPS_SERIALS.format(shown(name)))
        notes += [*guesses, *remarks]
        unit = max(column.units) or units.get(places[name]) if column.is_numeric else None
        described.append(
            Column(
                name=name,
                type=column.type,
                missing=column.missing,
                unit=unit or None,
                notes=remarks,
                guesses=guesses,
            )
        )
    return Table(
        name=sheet.title,
        path=target,
        rows=rows,
        columns=described,
        sample=[
            {c.name: _value(cell, c.type) for c, cell in zip(described, row, strict=True)}
            for row in sample
        ],
        notes=notes,
    )


def _examine(layout: Layout, spool: IO[bytes]) -> tuple[list[Profile], int, int]:
    """Each column's profile, and the number of batches and of rows that were spooled."""
    profiles = [Profile() for _ in layout.names]
    body, batches, rows = layout.body(), 0, 0
    while batch := list(islice(body, BATCH_ROWS)):
        columns = list(zip_longest(*batch, fillvalue=""))
        profiles += [Profile() for _ in columns[len(profiles) :]]
        for profile, cells in zip(profiles, columns, strict=False):
            profile.see(cells)
        packed = marshal.dumps(columns)
        spool.write(len(packed).to_bytes(8) + packed)
        batches, rows = batches + 1, rows + len(batch)
    return profiles, batches, rows


def _batch(spool: IO[bytes]) -> list[Row]:
    columns: list[Row] = marshal.loads(spool.read(int.from_bytes(spool.read(8))))
    return columns


def _places(names: Row, profiles: list[Profile]) -> dict[str, int]:
    """A unique name for each column that has a name or a value, with its position."""
    places: dict[str, int] = {}
    for place, profile in enumerate(profiles):
        name = names[place][:SAMPLE_CHARACTERS] if place < len(names) else ""
        if name or not profile.is_empty:
            name = name or f"column_{len(places) + 1}"
            places[_unique(name, {*places, *names} if name in places else ())] = place
    return places


def _write(
    target: Path, batches: Iterator[list[Row]], places: dict[str, int], profiles: list[Profile]
) -> list[tuple[str, ...]]:
    """Returns the first rows."""
    sample: list[tuple[str, ...]] = []
    with target.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(places)
        for columns in batches:
            columns += [[""] * len(columns[0])] * (len(profiles) - len(columns))
            cleaned = [profiles[place].clean(columns[place]) for place in places.values()]
            rows = list(zip(*cleaned, strict=True))
            writer.writerows(rows)
            sample = sample or rows[:SAMPLE_ROWS]
    return sample


def _value(cell: str, kind: ColumnType) -> Value:
    if not cell:
        return None
    if kind in ("integer", "number"):
        return int(cell) if kind == "integer" else float(cell)
    if kind == "boolean":
        return cell == "true"
    return cell if len(cell) <= SAMPLE_CHARACTERS else cell[:SAMPLE_CHARACTERS] + "…"
