"""What each change to a conversation's notes, audience, leads or customers did, for Undo."""

import json
from datetime import UTC, datetime
from typing import NamedTuple

from twosource.storage import conversations
from twosource.storage.db import Database, Statement

VERSION = 1
MOST_KEPT = 50  # for each conversation
COLUMNS = {
    "notes": ("number", "kind", "text", "created_at"),
    "audiences": ("text", "details"),
    "companies": ("domain", "state", "details", "number", "run_id"),
    "lead_marks": ("number", "mark"),
    "customers": ("key",),
}

Rows = dict[str, set[tuple[object, ...]]]  # by table


class Change(NamedTuple):
    id: int
    sender: str
    summary: str
    details: str  # JSON: the rows added and removed


async def snapshot(db: Database, conversation: str) -> Rows:
    return {
        table: {
            tuple(row)
            for row in await db.read(
                f"SELECT {', '.join(columns)} FROM {table} WHERE conversation = ?", conversation
            )
        }
        for table, columns in COLUMNS.items()
    }


async def record(
    db: Database, conversation: str, sender: str, summary: str, before: Rows, is_undo: bool = False
) -> int | None:
    """Store how the rows differ from `before`, and return the change's id. None if they do not."""
    after = await snapshot(db, conversation)
    if after == before:
        return None
    details = {
        "version": VERSION,
        "is_undo": is_undo,
        "added": {table: list(after[table] - before[table]) for table in COLUMNS},
        "removed": {table: list(before[table] - after[table]) for table in COLUMNS},
    }
    values = (conversation, sender, summary, json.dumps(details), datetime.now(UTC).isoformat())
    (row,) = await db.write(
        conversations.ensure(conversation),
        (
            "DELETE FROM changes WHERE id IN (SELECT id FROM changes WHERE conversation = ?"
            " ORDER BY id DESC LIMIT -1 OFFSET ?)",
            (conversation, MOST_KEPT - 1),
        ),
        (
            "INSERT INTO changes (conversation, sender, summary, details, created_at)"
            " VALUES (?, ?, ?, ?, ?) RETURNING id",
            values,
        ),
    )
    return int(row["id"])


async def get(db: Database, conversation: str, change_id: int) -> Change | None:
    sql = "SELECT id, sender, summary, details FROM changes WHERE conversation = ? AND id = ?"
    return next((Change(*row) for row in await db.read(sql, conversation, change_id)), None)


async def latest(db: Database, conversation: str, sender: str) -> Change | None:
    """Return the sender's newest change that is not itself an undo, so that undoing walks back."""
    sql = (
        "SELECT id, sender, summary, details FROM changes WHERE conversation = ? AND sender = ?"
        " AND json_extract(details, '$.is_undo') IS NOT 1 ORDER BY id DESC LIMIT 1"
    )
    return next((Change(*row) for row in await db.read(sql, conversation, sender)), None)


async def revert(db: Database, conversation: str, change: Change, *also: Statement) -> bool:
    """Put the rows back as they were. False, with nothing done, if they have changed since."""
    details, now = json.loads(change.details), await snapshot(db, conversation)
    added, removed = (
        {table: set(map(tuple, rows)) for table, rows in details[side].items()}
        for side in ("added", "removed")
    )
    is_replaced = removed["audiences"] and now["audiences"] - added["audiences"]
    if is_replaced or any(rows - now[table] for table, rows in added.items()):
        return False
    statements: list[Statement] = [("DELETE FROM changes WHERE id = ?", (change.id,))]
    for table, columns in COLUMNS.items():
        delete = f"DELETE FROM {table} WHERE conversation = ? AND {columns[0]} = ?"
        statements += ((delete, (conversation, row[0])) for row in added[table])
        names, marks = ", ".join(columns), ", ".join("?" * len(columns))
        insert = f"INSERT OR IGNORE INTO {table} (conversation, {names}) VALUES (?, {marks})"
        rows = (
            _renumbered(removed[table], now[table] - added[table])
            if table == "notes"
            else removed[table]
        )
        statements += ((insert, (conversation, *row)) for row in rows)
    await db.write(*statements, *also)
    return True


def _renumbered(
    notes: set[tuple[object, ...]], kept: set[tuple[object, ...]]
) -> set[tuple[object, ...]]:
    """A newer note may have taken a deleted one's number."""
    taken = {int(str(note[0])) for note in kept}
    found = set()
    for number, *rest in sorted(notes, key=str):
        number = max(taken) + 1 if number in taken else int(str(number))
        taken.add(number)
        found.add((number, *rest))
    return found
