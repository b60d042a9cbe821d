"""Cached pages and searches. Evidence is kept apart, in `sources`, and is never evicted."""

import logging
import math
from collections.abc import Coroutine
from typing import Any

from twosource.storage.db import Database, Row, StorageError

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 1.0  # a busy database is passed over

_EVICT = """DELETE FROM cache WHERE (SELECT sum(size) FROM cache) > ? AND id IN (
    SELECT id FROM (SELECT id, sum(size) OVER (ORDER BY id DESC) AS total FROM cache)
    WHERE total > ?
)"""


class CacheTable:
    """A blocking cache that drops its oldest entries past `max_bytes`. A fault is a miss."""

    def __init__(self, db: Database, max_bytes: int) -> None:
        self._db = db
        self._max_bytes = max_bytes

    def get(self, key: str, now: float, seconds: float = math.inf) -> tuple[str, float] | None:
        sql = "SELECT value, stored_at FROM cache WHERE key = ? AND keep_until > ?"
        rows = self._attempt(self._db.read(sql, key, now), seconds)
        return (rows[0]["value"], rows[0]["stored_at"]) if rows else None

    def put(self, key: str, value: str, now: float, keep_until: float) -> None:
        size = len(key) + len(value.encode())
        insert = "INSERT INTO cache SELECT NULL, ?, ?, ?, ?, ? WHERE ? <= ?"
        self._attempt(
            self._db.write(
                ("DELETE FROM cache WHERE key = ? OR keep_until <= ?", (key, now)),
                (insert, (key, size, now, keep_until, value, size, self._max_bytes)),
                (_EVICT, (self._max_bytes, self._max_bytes)),
            )
        )

    def _attempt(
        self, query: Coroutine[Any, Any, list[Row]], seconds: float = math.inf
    ) -> list[Row]:
        try:
            return self._db.wait(query, min(seconds, PATIENCE_SECONDS))
        except TimeoutError:
            return []
        except (StorageError, RuntimeError) as error:  # the latter once the database is closed
            query.close()
            log.debug("The cache was passed over: %s", error)
            return []
