"""Copying and checking the database while it is in use."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from twosource.storage.db import BUSY_SECONDS, FILE_NAME, Database, StorageError


def copy(folder: Path, target: Path, *, replace: bool = False) -> None:
    """Write the database as of one moment. The target appears whole or not at all."""
    source = folder.expanduser().resolve() / FILE_NAME
    try:
        _check(source, target, replace)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".backup-") as scratch:
            draft = Path(scratch, FILE_NAME)
            draft.touch(mode=0o600)
            # Not through Database, which would migrate what is about to be saved from an upgrade.
            with closing(sqlite3.connect(source, timeout=BUSY_SECONDS)) as connection:
                connection.execute("VACUUM INTO ?", (str(draft.resolve()),))
            _check(source, target, replace)  # copying takes a while
            draft.replace(target)
    except (OSError, sqlite3.Error) as error:
        reason = getattr(error, "strerror", None) or error
        raise StorageError(f"{source} cannot be copied to {target} ({reason}).") from None


async def is_sound(db: Database) -> bool:
    """Check the database's integrity. Raises StorageError if it cannot be written."""
    await db.write(("DELETE FROM migrations WHERE 0", ()))
    return [row[0] for row in await db.read("PRAGMA quick_check(1)")] == ["ok"]


def _check(source: Path, target: Path, replace: bool) -> None:
    if not source.is_file():
        raise StorageError(f"There is no database at {source}: check TWOSOURCE_DATA_DIR.")
    if str(target.resolve()) in (f"{source}{suffix}" for suffix in ("", "-wal", "-shm")):
        raise StorageError(f"{target} is the database itself: choose another name.")
    if target.is_dir():
        raise StorageError(f"{target} is a folder: name a file in it.")
    if target.exists() and not replace:
        raise StorageError(f"{target} already exists: choose another name, or add --force.")
