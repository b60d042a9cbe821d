"""Deleting what has been kept long enough. Notes are never deleted here."""

import asyncio
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from twosource.storage.db import Database

BATCH = 50  # rows in one transaction, so that running questions get their turn
FILES_AHEAD = timedelta(days=1)  # a document is stored before the question about it

_OLD_RUNS = """DELETE FROM runs WHERE id IN (
    SELECT id FROM runs WHERE status IS NOT NULL AND julianday(created_at) < julianday(?) LIMIT ?
) RETURNING 1"""
_OLD_JOBS = """DELETE FROM jobs WHERE id IN (
    SELECT id FROM jobs WHERE state IN ('closed', 'waiting')
    AND julianday(created_at) < julianday(?) LIMIT ?
) RETURNING 1"""
_UNUSED_TEXTS = """DELETE FROM texts WHERE hash IN (
    SELECT hash FROM texts WHERE NOT EXISTS (SELECT 1 FROM pages WHERE text_hash = hash) LIMIT ?
) RETURNING 1"""


async def sweep(db: Database, before: datetime) -> tuple[int, int]:
    """Delete old runs and files, and count both. What an open question may need stays."""
    for row in await db.read("SELECT created_at FROM jobs WHERE state IN ('open', 'answered')"):
        before = min(before, datetime.fromisoformat(row["created_at"]) - FILES_AHEAD)
    runs = await _in_batches(db, _OLD_RUNS, before.isoformat())
    await _in_batches(db, _OLD_JOBS, before.isoformat())
    await _in_batches(db, _UNUSED_TEXTS)
    files = await asyncio.to_thread(_delete_files, db.path.parent / "files", before)
    for (path,) in await db.read("SELECT path FROM kept_files"):
        if not (db.path.parent / path).exists():
            await db.write(("DELETE FROM kept_files WHERE path = ?", (path,)))
    return runs, files


def _delete_files(folder: Path, before: datetime) -> int:
    """Delete old files, and the old folders that this leaves empty. Links are not followed."""
    if not folder.is_dir():
        return 0
    count = 0
    for path in folder.iterdir():
        with suppress(OSError):  # it has just gone, or is a folder that still holds something
            is_old = path.lstat().st_mtime < before.timestamp()
            if path.is_dir() and not path.is_symlink():
                count += _delete_files(path, before)
                if is_old:
                    path.rmdir()
            elif is_old:
                path.unlink()
                count += 1
    return count


async def _in_batches(db: Database, sql: str, *values: object) -> int:
    count = 0
    while rows := await db.write((sql, (*values, BATCH))):
        count += len(rows)
    return count
