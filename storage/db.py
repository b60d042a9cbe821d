"""One connection on a loop thread of its own, for async bots and the blocking core alike."""

import asyncio
import hashlib
import math
import re
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Coroutine, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import aiosqlite

from twosource.storage.migrations import MIGRATIONS, Migration

FILE_NAME = "twosource.db"
BUSY_SECONDS = 30
ATTEMPT_SECONDS = 0.05  # SQLite's own wait for a lock, during which the connection cannot read
RETRY_SECONDS = 0.1
OUTAGE_SECONDS = 1  # a fault that lasts this long is an outage
LOCKED = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)
UNWRITABLE = (
    sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN
)  # fmt: skip
PRAGMAS = ("journal_mode=WAL", "foreign_keys=ON", "synchronous=NORMAL", "secure_delete=ON")

T = TypeVar("T")
Row = sqlite3.Row
Statement = tuple[str, Sequence[object]]


class StorageError(Exception):
    """The database cannot be used. The message is one sentence with the cause and the fix."""


class _Connection(aiosqlite.Connection):
    def __init__(self, path: Path) -> None:
        connect = partial(sqlite3.connect, path, timeout=ATTEMPT_SECONDS, isolation_level=None)
        super().__init__(connect, iter_chunk_size=64)

    async def transact(self, statements: Sequence[Statement]) -> list[Row]:
        """Run all in one hop to SQLite's thread: in a busy process, hops are most of the time."""

        def transaction() -> list[Row]:
            rows: list[Row] = []
            with self._conn as connection:  # commits, or rolls back
                connection.execute("BEGIN IMMEDIATE")
                for sql, values in statements:
                    rows = connection.execute(sql, values).fetchall()
            return rows

        return list(await self._execute(transaction))  # type: ignore[no-untyped-call]


class Database:
    """The open database. Await a query from any loop, or block on it with `wait`.

    A query waits `retry_seconds` for another process's lock. If that is infinite, as in `serve`,
    it waits for a full disk too. `outage` holds SQLite's reason while a write is kept waiting.
    """

    def __init__(self, path: Path, migrations: Sequence[Migration] = MIGRATIONS) -> None:
        self.path = path
        self.retry_seconds: float = BUSY_SECONDS
        self.outage: str | None = None
        self._turn = asyncio.Lock()
        self._writers = asyncio.Lock()  # keeps waiting writes in order, and lets reads pass them
        self._blocking = asyncio.Lock()
        self._connection: _Connection | None = None
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="db", daemon=True)
        self._thread.start()
        try:
            self.wait(self._open(migrations))
        except BaseException:
            self.close()
            raise

    def wait(self, query: Coroutine[Any, Any, T], seconds: float | None = None) -> T:
        """After `seconds` it raises TimeoutError, and the query goes on."""
        return asyncio.run_coroutine_threadsafe(query, self._loop).result(seconds)

    async def read(self, sql: str, *values: object) -> list[Row]:
        return await self._on_own_loop(self._retry([(sql, values)]))

    async def write(self, *statements: Statement) -> list[Row]:
        """Run the statements as one transaction, and return the rows of the last."""
        return await self._on_own_loop(self._write(statements))

    async def flush(self) -> None:
        """Empty the write-ahead log, so that no deleted text lingers in it."""
        deadline = time.monotonic() + min(self.retry_seconds, BUSY_SECONDS)
        while (await self.read("PRAGMA wal_checkpoint(TRUNCATE)"))[0]["busy"]:
            if time.monotonic() > deadline:
                return
            await asyncio.sleep(RETRY_SECONDS)

    def close(self) -> None:
        self.wait(self._close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _on_own_loop(self, work: Coroutine[Any, Any, T]) -> T:
        if asyncio.get_running_loop() is self._loop:
            # Callers of `wait` line up first, so that a chat's Stop is not behind all their writes.
            async with self._blocking:
                return await work
        # Shielded, so that a cancelled caller cannot leave half a transaction behind.
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        return await asyncio.shield(asyncio.wrap_future(future))

    async def _write(self, statements: Sequence[Statement]) -> list[Row]:
        async with self._writers:
            try:
                return await self._retry(statements, is_write=True)
            finally:
                self.outage = None

    async def _retry(self, statements: Sequence[Statement], is_write: bool = False) -> list[Row]:
        began = time.monotonic()
        with self._explained():
            while True:
                try:
                    return await self._execute(statements)
                except sqlite3.OperationalError as error:
                    waited = time.monotonic() - began
                    code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # without its extension
                    codes = LOCKED + UNWRITABLE if math.isinf(self.retry_seconds) else LOCKED
                    if code not in codes or waited >= self.retry_seconds:
                        raise
                    if is_write and waited >= OUTAGE_SECONDS:
                        self.outage = str(error)
                await asyncio.sleep(min(waited, RETRY_SECONDS))

    async def _execute(self, statements: Sequence[Statement]) -> list[Row]:
        async with self._turn:
            if (connection := self._connection) is None:
                raise StorageError("The database is closed.")
            if len(statements) == 1:  # atomic by itself
                return list(await connection.execute_fetchall(*statements[0]))
            return await connection.transact(statements)

    async def _open(self, migrations: Sequence[Migration]) -> None:
        with self._explained():
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(mode=0o600)
            await (connection := _Connection(self.path))
            self._connection = connection
            connection.row_factory = Row
            pending = await self._pending(migrations)
            await connection.create_function("sha256", 1, _sha256, deterministic=True)
            await connection.create_function("relative_path", 1, _relative_path, deterministic=True)
        for pragma in PRAGMAS:
            await self.read(f"PRAGMA {pragma}")
        for migration in pending:
            await self._apply(migration)

    async def _pending(self, migrations: Sequence[Migration]) -> list[Migration]:
        started = await self.read("SELECT 1 FROM sqlite_master WHERE name = 'migrations'")
        rows = await self.read("SELECT name FROM migrations") if started else []
        applied = {row["name"] for row in rows}
        if applied - {migration.name for migration in migrations}:
            raise StorageError(
                f"{self.path} was written by a newer twosource: upgrade, or point "
                "TWOSOURCE_DATA_DIR at another folder."
            )
        return [migration for migration in migrations if migration.name not in applied]

    async def _apply(self, migration: Migration) -> None:
        try:
            await self.write(
                ("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY)", ()),
                ("INSERT INTO migrations VALUES (?)", (migration.name,)),
                *((sql, ()) for sql in migration.statements),
            )
        except sqlite3.IntegrityError:
            # Fine only if another process has just applied it.
            if not await self.read("SELECT 1 FROM migrations WHERE name = ?", migration.name):
                raise

    async def _close(self) -> None:
        self.retry_seconds = 0
        async with self._writers, self._turn:
            connection, self._connection = self._connection, None
            if connection is not None:
                await connection.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Turn faults of the file into a sentence. Faults of our own SQL stay what they are."""
        try:
            yield
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except (sqlite3.DatabaseError, OSError) as error:
            reason = getattr(error, "strerror", None) or error
            raise StorageError(
                f"The database {self.path} cannot be used ({reason}): mend it, or point "
                "TWOSOURCE_DATA_DIR at a folder that can be written."
            ) from error


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _relative_path(path: str) -> str:
    """Cut a conversation's file's path down to its part within the data folder, for migrations."""
    return re.sub(r"(?s)^.*/(?=files/[0-9a-f]{16}/)", "", path.replace("\\", "/"))


_open: dict[Path, Database] = {}
_users: Counter[Path] = Counter()
_registry = threading.Lock()


@contextmanager
def open_database(folder: Path) -> Iterator[Database]:
    """Open the folder's database. The process shares it, and its last user closes it."""
    path = folder.expanduser().resolve() / FILE_NAME
    with _registry:
        if path not in _open:
            _open[path] = Database(path)
        _users[path] += 1
    try:
        yield _open[path]
    finally:
        with _registry:
            _users[path] -= 1
            if not _users[path]:
                del _users[path]
                _open.pop(path).close()
