"""Deleting what has been kept long enough. Notes are never deleted here."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from twosource.storage.db import Database

BATCH = 50  # rows in one transaction, so that running questions get their turn

_OLD_RUNS = """DELETE FROM runs WHERE id IN (
    SELECT id FROM runs WHERE status IS NOT NULL AND julianday(created_at) < julianday(?) LIMIT ?
) RETURNING 1"""
_UNUSED_TEXTS = """DELETE FROM texts WHERE hash IN (
    SELECT hash FROM texts WHERE NOT EXISTS (SELECT 1 FROM pages WHERE text_hash = hash) LIMIT ?
) RETURNING 1"""


async def delete_runs(db: Database, before: datetime) -> int:
    """Finished runs with all that is theirs, then texts that no run has read. Counts the runs."""
    count = await _in_batches(db, _OLD_RUNS, before.isoformat())
    await _in_batches(db, _UNUSED_TEXTS)
    return count


def delete_files(folder: Path, before: datetime) -> int:
    """Old files, and the old folders that this leaves empty. Links are not followed."""
    if not folder.is_dir():
        return 0
    count = 0
    for path in folder.iterdir():
        with suppress(OSError):  # it has just gone, or is a folder that still holds something
            is_old = path.lstat().st_mtime < before.timestamp()
            if path.is_dir() and not path.is_symlink():
                count += delete_files(path, before)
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
