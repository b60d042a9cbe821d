"""A conversation as a whole. Every table that belongs to one cascades from here."""

import asyncio
import hashlib
import shutil
from datetime import UTC, datetime
from pathlib import Path

from twosource.storage.db import Database, Statement

UNUSED_TEXTS = "DELETE FROM texts WHERE hash NOT IN (SELECT text_hash FROM pages)"


def ensure(key: str) -> Statement:
    now = datetime.now(UTC).isoformat()
    return "INSERT OR IGNORE INTO conversations (key, created_at) VALUES (?, ?)", (key, now)


def folder(db: Database, key: str) -> Path:
    """Return the folder for the conversation's files. It may not exist yet."""
    return db.path.parent / "files" / hashlib.sha256(key.encode()).hexdigest()[:16]


async def erase(db: Database, key: str) -> None:
    """Delete all that is stored about a conversation, and the cache, which holds its searches."""
    rows = await db.read("SELECT former FROM conversations WHERE key = ?", key)
    await db.write(
        ("DELETE FROM conversations WHERE key = ?", (key,)),
        (UNUSED_TEXTS, ()),
        ("DELETE FROM cache", ()),
        ("INSERT INTO notes_index (notes_index) VALUES ('rebuild')", ()),
    )
    await db.flush()
    for each in (key, *(row["former"] for row in rows if row["former"])):
        await asyncio.to_thread(shutil.rmtree, folder(db, each), ignore_errors=True)


async def move(db: Database, old: str, new: str) -> None:
    """Give a conversation and its topics a new key. What the new key had by then gives way."""
    if old == new:
        return
    inside = "(key = ?1 OR substr(key, 1, length(?1) + 1) = ?1 || ':')"
    renamed = "?2 || substr(key, length(?1) + 1)"
    await db.write(
        (
            "DELETE FROM conversations WHERE key IN"
            f" (SELECT {renamed} FROM conversations WHERE {inside})",
            (old, new),
        ),
        (f"UPDATE conversations SET former = key, key = {renamed} WHERE {inside}", (old, new)),
    )
