"""Keeps pages and searches for a while, and lets concurrent runs share one call."""

import hashlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from pydantic import BaseModel, ValidationError

from twosource.integrations.attempts import Deadline
from twosource.integrations.errors import ServiceError

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)

BRIEF_SECONDS = 60  # for failures and empty results


class Store(Protocol):
    """Times are seconds since the epoch. Trouble or slowness is not raised: it makes a miss."""

    def get(self, key: str, now: float, seconds: float) -> tuple[str, float] | None:
        """The value, and when it was stored."""

    def put(self, key: str, value: str, now: float, keep_until: float) -> None: ...


class SingleFlight:
    """Lets callers who ask for the same thing at once share one call. Thread-safe."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._calls: dict[str, Future[Any]] = {}

    def share(self, key: str, call: Callable[[], T], deadline: Deadline) -> tuple[T, bool]:
        """The result, and whether this caller made the call."""
        while True:
            mine: Future[T] = Future()
            with self._lock:
                flight = self._calls.setdefault(key, mine)
            if flight is mine:
                self._run(key, call, mine)
                return mine.result(), True
            try:
                return flight.result(deadline.left), False
            except TimeoutError:
                raise ServiceError("timeout", "It took too long.") from None
            except ServiceError as error:
                # The caller who made the call may have had less time.
                if error.cause != "timeout" or not deadline.left:
                    raise

    def _run(self, key: str, call: Callable[[], T], flight: Future[T]) -> None:
        try:
            try:
                result = call()
            finally:
                with self._lock:
                    del self._calls[key]
        except BaseException as error:  # noqa: BLE001 - raised again by everyone who waits
            flight.set_exception(error)
        else:
            flight.set_result(result)


@dataclass(frozen=True)
class Cache:
    store: Store | None = None
    seconds: float = 0  # for which an entry is fresh
    scope: str = ""  # the settings that decide what a call may see; no entry crosses scopes
    flights: SingleFlight = field(default_factory=SingleFlight)
    clock: Callable[[], float] = time.time

    def share(self, key: str, call: Callable[[], T], deadline: Deadline) -> tuple[T, bool]:
        return self.flights.share(self._scoped(key), call, deadline)

    def get(self, key: str, shape: type[M], deadline: Deadline) -> tuple[M | None, bool]:
        """The entry, and whether it is fresh."""
        if store := self.store:
            now = self.clock()
            with suppress(ValidationError):
                if found := store.get(self._scoped(key), now, deadline.left):
                    return shape.model_validate_json(found[0]), 0 <= now - found[1] < self.seconds
        return None, False

    def put(
        self, key: str, value: BaseModel, fresh_for: float | None = None, keep_for: float = 0
    ) -> None:
        """`fresh_for` shortens an entry's life, and `keep_for` keeps it on once it is stale."""
        if store := self.store:
            now, text = self.clock(), value.model_dump_json()
            until = now + min(fresh_for or self.seconds, self.seconds) + keep_for
            store.put(self._scoped(key), text, now, until)

    def _scoped(self, key: str) -> str:
        return hashlib.sha256(ascii((self.scope, key)).encode()).hexdigest()
