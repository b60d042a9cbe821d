"""The one time limit that every part of a fetch draws on."""

import time

from twosource.integrations.errors import ServiceError


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    def left(self) -> float:
        """Seconds left. Raises when there are none."""
        seconds = self._end - time.monotonic()
        if seconds <= 0:
            raise too_slow()
        return seconds


def too_slow() -> ServiceError:
    return ServiceError("timeout", "The site took too long.")
