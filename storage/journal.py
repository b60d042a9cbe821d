"""What each run did, in order: its log, its bill, and the record from which it resumes."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from twosource.storage.db import Database


class Entry(NamedTuple):
    key: str  # a hash of the request
    kind: str
    label: str  # for people: the role, the query or the URL
    result: str
    failure: str | None = None  # the cause, when `result` is an error message
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0  # None when the price is unknown
    started_at: float = 0.0
    seconds: float = 0.0


COLUMNS = ", ".join(Entry._fields)


async def append(db: Database, run_id: str, entry: Entry) -> None:
    entry = _with_chart_paths(entry, lambda path: path.relative_to(db.path.parent).as_posix())
    marks = ", ".join("?" * len(entry))
    await db.write(
        (f"INSERT INTO journal (run_id, {COLUMNS}) VALUES (?, {marks})", (run_id, *entry))
    )


async def successes(db: Database, run_id: str) -> int:
    """Count the run's entries that record no failure."""
    sql = "SELECT count(*) FROM journal WHERE run_id = ? AND failure IS NULL"
    return int((await db.read(sql, run_id))[0][0])


async def entries(db: Database, run_id: str) -> list[Entry]:
    rows = await db.read(f"SELECT {COLUMNS} FROM journal WHERE run_id = ? ORDER BY id", run_id)
    return [_with_chart_paths(Entry(*row), lambda path: str(db.path.parent / path)) for row in rows]


def _with_chart_paths(entry: Entry, change: Callable[[Path], str]) -> Entry:
    """Rewrite the paths in a program's result. They are stored relative to the data folder."""
    if entry.kind != "code" or entry.failure:
        return entry
    result = json.loads(entry.result)
    for chart in result.get("charts", ()):
        chart["path"] = change(Path(chart["path"]))
    return entry._replace(result=json.dumps(result, ensure_ascii=False))
