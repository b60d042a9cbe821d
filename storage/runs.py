"""Runs, and the findings behind their reports."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from twosource.storage import conversations
from twosource.storage.db import Database, Row, Statement


class RunRow(NamedTuple):
    id: str
    conversation: str
    question: str
    method: str
    created_at: datetime
    frozen: str = "{}"  # JSON: what a resumed run must see as it was
    follows: str | None = None  # the run that it turned out to be a follow-up to
    resolved: str | None = None  # a follow-up's question, made to stand alone
    report: str | None = None  # JSON, once the run has ended
    document: str | None = None  # JSON; release 0.1.0 stored none
    facts: str | None = None  # likewise


class Ending(NamedTuple):
    status: str
    report: str
    document: str
    facts: str


class FindingRow(NamedTuple):
    """One quote behind one claim of a report, as a span of the stored page."""

    position: int
    claim: str
    label: str
    source: int
    url: str
    quote_start: int
    quote_end: int


RUN_COLUMNS = ", ".join(RunRow._fields)
FINDING_COLUMNS = ", ".join(FindingRow._fields)
THREAD = """WITH RECURSIVE thread (id, age) AS (
    SELECT ?, 0 UNION ALL SELECT follows, age + 1 FROM runs JOIN thread USING (id)
)"""


async def create(db: Database, run: RunRow) -> None:
    values = run._replace(created_at=run.created_at.isoformat())  # type: ignore[arg-type]
    marks = ", ".join("?" * len(run))
    await db.write(
        conversations.ensure(run.conversation),
        (f"INSERT INTO runs ({RUN_COLUMNS}) VALUES ({marks})", values),
    )


async def get(db: Database, run_id: str) -> RunRow | None:
    return _first(await db.read(f"SELECT {RUN_COLUMNS} FROM runs WHERE id = ?", run_id))


async def latest(db: Database, conversation: str) -> RunRow | None:
    """The conversation's newest run that can be followed up."""
    return _first(
        await db.read(
            f"SELECT {RUN_COLUMNS} FROM runs WHERE conversation = ?"
            " AND status NOT IN ('failed', 'remark') ORDER BY created_at DESC LIMIT 1",
            conversation,
        )
    )


async def answered(db: Database, conversation: str, limit: int) -> list[tuple[str, str, str]]:
    """Return the id, time and question of the runs that found something, newest first."""
    rows = await db.read(
        "SELECT id, created_at, coalesce(resolved, question) FROM runs WHERE conversation = ?"
        " AND status IN ('complete', 'partial') AND method != 'rework'"
        " ORDER BY created_at DESC LIMIT ?",
        *(conversation, limit),
    )
    return [(row[0], row[1], row[2]) for row in rows]


async def delete(db: Database, run_id: str) -> None:
    await db.write(("DELETE FROM runs WHERE id = ?", (run_id,)))


def question_statement(run_id: str, question: str) -> Statement:
    return "UPDATE runs SET question = ? WHERE id = ?", (question, run_id)


async def link(db: Database, run_id: str, follows: str | None, resolved: str) -> None:
    sql = "UPDATE runs SET follows = ?, resolved = ? WHERE id = ?"
    await db.write((sql, (follows, resolved, run_id)))


async def finish(
    db: Database, run_id: str, ending: Ending, findings: Iterable[FindingRow], *also: Statement
) -> None:
    update = "UPDATE runs SET status = ?, report = ?, document = ?, facts = ? WHERE id = ?"
    insert = f"INSERT INTO findings (run_id, {FINDING_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
    await db.write(
        (update, (*ending, run_id)),
        *((insert, (run_id, *finding)) for finding in findings),
        *also,
    )


async def findings(db: Database, run_id: str) -> list[tuple[str, FindingRow]]:
    """Those of a run, then those of the runs that it follows, each with its run's id."""
    rows = await db.read(
        f"{THREAD} SELECT run_id, {FINDING_COLUMNS} FROM thread JOIN findings ON run_id = thread.id"
        " ORDER BY age, findings.rowid",
        run_id,
    )
    return [(row[0], FindingRow(*row[1:])) for row in rows]


async def questions(db: Database, run_id: str) -> list[str]:
    """Return what was typed for a run and for the runs that it follows, oldest first."""
    sql = f"{THREAD} SELECT question FROM thread JOIN runs USING (id) ORDER BY age DESC"
    return [row["question"] for row in await db.read(sql, run_id)]


async def plan(db: Database, run_id: str) -> str | None:
    """Return a deep run's plan as JSON, as it was last shown."""
    rows = await db.read("SELECT details FROM plans WHERE run_id = ?", run_id)
    return rows[0]["details"] if rows else None


async def save_plan(db: Database, run_id: str, details: str) -> None:
    await db.write(("INSERT OR REPLACE INTO plans VALUES (?, ?)", (run_id, details)))


def _first(rows: list[Row]) -> RunRow | None:
    for row in rows:
        return RunRow(*row)._replace(created_at=datetime.fromisoformat(row["created_at"]))
    return None
