"""One serving process a database, and the heartbeat that shows that it still works."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from twosource.storage.db import Database, StorageError

LOCK, HEARTBEAT = "serve.lock", "serve.heartbeat"
HEARTBEAT_BYTES = 1024
PATIENCE_SECONDS = 1.0  # a health check holds the lock for an instant


class Taken(StorageError):
    """Another process serves from this folder."""


@contextmanager
def hold(folder: Path, patience: float = PATIENCE_SECONDS) -> Iterator[None]:
    """Hold the folder's lock. It is SQLite's, so it works everywhere and dies with the process."""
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


async def probe(db: Database) -> None:
    """Write one row, since only a real write shows that the disk has room."""
    await db.write(("INSERT OR REPLACE INTO heartbeat VALUES (1, ?)", (time.time(),)))


def beat(folder: Path, problem: str = "") -> None:
    """Record that `serve` is alive, and what ails it. Overwriting in place needs no free space."""
    path = folder / HEARTBEAT
    path.touch()
    with path.open("r+b") as file:
        file.write(problem.encode()[:HEARTBEAT_BYTES].ljust(HEARTBEAT_BYTES))


class Heartbeat(NamedTuple):
    age: float  # in seconds
    problem: str


def last_beat(folder: Path) -> Heartbeat | None:
    """Return the last heartbeat, or None if nothing serves from this folder."""
    path = folder / HEARTBEAT
    try:
        if not is_held(folder):
            return None
        problem = path.read_text("utf-8", errors="replace").strip()
        return Heartbeat(time.time() - path.stat().st_mtime, problem)
    except OSError:
        return None


def _refusal(path: Path, error: sqlite3.Error) -> StorageError:
    if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
        return Taken(
            f"Another `twosource serve` is already using {path.parent}: stop it, or point "
            "TWOSOURCE_DATA_DIR at another folder."
        )
    return StorageError(f"{path} cannot be locked ({error}): check its owner, or delete it.")
