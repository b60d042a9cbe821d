"""One serving process a database, and the heartbeat that shows that it still works."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from twosource.storage.db import StorageError

LOCK, HEARTBEAT = "serve.lock", "serve.heartbeat"
PATIENCE_SECONDS = 1.0  # a health check holds the lock for an instant


class Taken(StorageError):
    """Another process serves from this folder."""


@contextmanager
def hold(folder: Path, patience: float = PATIENCE_SECONDS) -> Iterator[None]:
    """SQLite's lock on an empty file: it is the same on every system, and dies with the process."""
    path = folder / LOCK
    try:
        connection = sqlite3.connect(path, timeout=patience, isolation_level=None)
    except sqlite3.Error as error:
        raise _refusal(path, error) from None
    with closing(connection):
        try:
            connection.executescript("PRAGMA journal_mode=OFF; BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            raise _refusal(path, error) from None
        yield


def is_held(folder: Path) -> bool:
    if not (folder / LOCK).exists():
        return False
    try:
        with hold(folder, patience=0):
            return False
    except Taken:
        return True


def beat(folder: Path) -> None:
    (folder / HEARTBEAT).touch()


def silence(folder: Path) -> float | None:
    """Seconds since the last heartbeat, or None if nothing serves from this folder."""
    try:
        return time.time() - (folder / HEARTBEAT).stat().st_mtime if is_held(folder) else None
    except OSError:
        return None


def _refusal(path: Path, error: sqlite3.Error) -> StorageError:
    if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
        return Taken(
            f"Another `twosource serve` is already using {path.parent}: stop it, or point "
            "TWOSOURCE_DATA_DIR at another folder."
        )
    return StorageError(f"{path} cannot be locked ({error}): check its owner, or delete it.")
