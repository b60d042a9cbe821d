"""Each conversation's notes, numbered within it. No query reaches across conversations."""

import re
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from twosource.storage import conversations
from twosource.storage.db import Database, Statement

Kind = Literal["remembered", "research"]
MOST_TERMS = 20


class Note(NamedTuple):
    number: int
    kind: Kind
    text: str
    created_at: str


COLUMNS = "number, kind, notes.text, created_at"


async def add(db: Database, conversation: str, kind: Kind, text: str, *also: Statement) -> int:
    """Add a note, in one transaction with `also`, and return its number."""
    now = datetime.now(UTC).isoformat()
    (row,) = await db.write(
        *also,
        conversations.ensure(conversation),
        (
            "INSERT INTO notes (conversation, number, kind, text, created_at)"
            " SELECT ?, coalesce(max(number), 0) + 1, ?, ?, ? FROM notes WHERE conversation = ?"
            " RETURNING number",
            (conversation, kind, text, now, conversation),
        ),
    )
    return int(row["number"])


async def get(db: Database, conversation: str, number: int) -> Note | None:
    sql = f"SELECT {COLUMNS} FROM notes WHERE conversation = ? AND number = ?"
    return next((Note(*row) for row in await db.read(sql, conversation, number)), None)


async def latest(db: Database, conversation: str, limit: int) -> list[Note]:
    """Return the newest notes, newest first."""
    sql = f"SELECT {COLUMNS} FROM notes WHERE conversation = ? ORDER BY number DESC LIMIT ?"
    return [Note(*row) for row in await db.read(sql, conversation, limit)]


async def remove(db: Database, conversation: str, number: int, *also: Statement) -> None:
    sql = "DELETE FROM notes WHERE conversation = ? AND number = ?"
    await db.write((sql, (conversation, number)), *also)


async def search(db: Database, conversation: str, words: str, limit: int) -> list[Note]:
    """Return the notes that hold any of the words, best first."""
    terms = re.findall(r"\w+", words)[:MOST_TERMS]
    if long_enough := [f'"{term}"' for term in terms if len(term) > 2]:  # the index is of trigrams
        rows = await db.read(
            f"SELECT {COLUMNS} FROM notes_index JOIN notes ON id = notes_index.rowid"
            " WHERE notes_index MATCH ? AND conversation = ? ORDER BY rank LIMIT ?",
            *(" OR ".join(long_enough), conversation, limit),
        )
    else:
        rows = await db.read(
            f"SELECT {COLUMNS} FROM notes WHERE conversation = ? AND instr(lower(text), lower(?))"
            " ORDER BY number DESC LIMIT ?",
            *(conversation, words.strip(), limit),
        )
    return [Note(*row) for row in rows]
