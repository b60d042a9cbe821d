"""Deadlines and retries for calls to the model and search services."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import TypeVar

from twosource.integrations.errors import Cause, ServiceError

T = TypeVar("T")

CONNECT_SECONDS = 4.0
MAX_REPLY_BYTES = 4 << 20


class Setback(ServiceError):
    """A failure that says whether it may pass at once, and how long to stay away."""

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

    def run(self, call: Callable[[], T]) -> T:
        """Return what `call` does, or raise TimeoutError on time.

        Socket timeouts cover neither DNS nor a server that drips its reply, hence the thread.
        """
        if not self.left:
            raise TimeoutError
        outcome: Future[T] = Future()

        def work() -> None:
            try:
                outcome.set_result(call())
            except Exception as error:  # noqa: BLE001 - raised again in the caller's thread
                outcome.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        return outcome.result(self.left)

    def read(self, chunks: Iterable[bytes]) -> bytes | None:
        """A reply's body, or None if it is past the size limit. Raises TimeoutError."""
        body = bytearray()
        for chunk in chunks:
            body += chunk
            if not self.left:
                raise TimeoutError
            if len(body) > MAX_REPLY_BYTES:
                return None
        return bytes(body)


def retrying(call: Callable[[], T], deadline: Deadline, *, attempts: int, max_wait: float) -> T:
    """Repeat `call` after a passing setback, if the wait leaves time for another try."""
    import stamina

    def backoff(error: BaseException) -> bool | float:
        if not (isinstance(error, Setback) and error.passing):
            return False
        if (error.wait or 0) + 0.5 > deadline.left or (error.wait or 0) > max_wait:
            return False
        return error.wait or True

    retry = stamina.RetryingCaller(
        attempts=attempts, timeout=None, wait_initial=0.15, wait_max=0.5, wait_jitter=0.1
    )
    return retry(backoff, call)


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
