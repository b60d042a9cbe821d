"""Runs, and the findings behind their reports."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from twosource.storage.db import Database


class RunRow(NamedTuple):
    id: str
    conversation: str
    question: str
    method: str
    created_at: datetime
    report: str | None = None  # JSON, once the run has ended


class FindingRow(NamedTuple):
    """One quote behind one claim of a report, as a span of the stored page."""

    position: int
    claim: str
    label: str
    source: int
    url: str
    quote_start: int
    quote_end: int


async def create(db: Database, run: RunRow) -> None:
    created = run.created_at.isoformat()
    await db.write(
        ("INSERT OR IGNORE INTO conversations VALUES (?, ?)", (run.conversation, created)),
        (
            "INSERT INTO runs (id, conversation, question, method, created_at)"
            " VALUES (?, ?, ?, ?, ?)",
            (run.id, run.conversation, run.question, run.method, created),
        ),
    )


async def get(db: Database, run_id: str) -> RunRow | None:
    for row in await db.read(f"SELECT {', '.join(RunRow._fields)} FROM runs WHERE id = ?", run_id):
        return RunRow(*row)._replace(created_at=datetime.fromisoformat(row["created_at"]))
    return None


async def finish(
    db: Database, run_id: str, status: str, report: str, findings: Iterable[FindingRow]
) -> None:
    insert = "INSERT INTO findings VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
    await db.write(
        ("UPDATE runs SET status = ?, report = ? WHERE id = ?", (status, report, run_id)),
        *((insert, (run_id, *finding)) for finding in findings),
    )


async def findings(db: Database, run_id: str) -> list[FindingRow]:
    rows = await db.read(
        f"SELECT {', '.join(FindingRow._fields)} FROM findings WHERE run_id = ? ORDER BY rowid",
        run_id,
    )
    return [FindingRow(*row) for row in rows]
