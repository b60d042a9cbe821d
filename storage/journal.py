"""What each run did, in order: its log, its bill, and the record from which it resumes."""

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
    return [Entry(*row) for row in rows]
