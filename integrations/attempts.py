"""The deadline that every outside call draws on, and retries within it."""

import math
import random
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import TypeVar

from twosource.integrations import threads
from twosource.integrations.errors import Cause, ServiceError

T = TypeVar("T")

CONNECT_SECONDS = 4.0
MAX_REPLY_BYTES = 4 << 20
_FIRST_BACKOFF_SECONDS = 0.15
_LEAST_ATTEMPT_SECONDS = 0.5


class RetryableError(ServiceError):
    """A service's own failure. `passing` means try again now, and `wait` after so many seconds."""

    def __init__(
        self, cause: Cause, message: str, *, passing: bool = False, wait: float | None = None
    ) -> None:
        super().__init__(cause, message)
        self.passing = passing
        self.wait = wait


class Deadline:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._end = time.monotonic() + seconds

    @property
    def left(self) -> float:
        return max(0.0, self._end - time.monotonic())

    def require(self) -> float:
        """The seconds left. Raises TimeoutError when there are none."""
        if not (seconds := self.left):
            raise TimeoutError
        return seconds

    def run(self, call: Callable[[], T]) -> T:
        """Return what `call` does, or raise TimeoutError on time.

        Socket timeouts cover neither DNS nor a server that drips its reply, hence the thread.
        """
        self.require()
        outcome: Future[T] = Future()

        def work() -> None:
            try:
                outcome.set_result(call())
            except Exception as error:  # noqa: BLE001 - raised again in the caller's thread
                outcome.set_exception(error)

        threads.start(work)
        return outcome.result(self.left)

    def read(self, chunks: Iterable[bytes]) -> bytes | None:
        """A reply's body, or None if it is past the size limit. Raises TimeoutError."""
        body = bytearray()
        for chunk in chunks:
            body += chunk
            self.require()
            if len(body) > MAX_REPLY_BYTES:
                return None
        return bytes(body)


def retrying(call: Callable[[], T], deadline: Deadline, *, attempts: int, max_wait: float) -> T:
    """Repeat `call` after a passing failure, if the wait leaves time for another try."""
    for attempt in range(attempts - 1):
        try:
            return call()
        except RetryableError as error:
            wait = error.wait or _FIRST_BACKOFF_SECONDS * 2**attempt * random.uniform(1, 1.5)
            if not error.passing or wait > min(max_wait, deadline.left - _LEAST_ATTEMPT_SECONDS):
                raise
        time.sleep(wait)
    return call()


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a reply's headers ask us to wait."""
    if (milliseconds := as_seconds(headers.get("retry-after-ms"))) is not None:
        return milliseconds / 1000
    value = headers.get("retry-after", "")
    try:
        return max(0.0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError):
        return as_seconds(value)


def as_seconds(value: object) -> float | None:
    try:
        seconds = float(str(value))
    except ValueError:
        return None
    return seconds if math.isfinite(seconds) and seconds >= 0 else None
