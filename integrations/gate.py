"""When a service may be called: its rate limit, and its rest after a refusal."""

import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

from twosource.integrations.attempts import Setback
from twosource.integrations.errors import Cause
from twosource.integrations.service import Service

S = TypeVar("S", bound=Service)

# Seconds of rest after a refusal that names no wait.
_REST: dict[Cause, float] = {"auth": 900, "credit": 900, "rate_limit": 60, "blocked": 60}
_MAX_REST = 24 * 3600
_OUTAGE_SECONDS = 60


class Gate(Generic[S]):
    def __init__(self, route: S, clock: Callable[[], float] = time.monotonic) -> None:
        self.route = route
        self._clock = clock
        self._lock = threading.Lock()
        self._starts: deque[float] = deque(maxlen=route.rate[0] if route.rate else 0)
        self._rest: tuple[float, Setback] | None = None  # until when, and why
        self._down_until = 0.0

    @property
    def troubled(self) -> bool:
        """Whether the route is resting or lately had an outage, so that others should go first."""
        return self._resting() is not None or self._clock() < self._down_until

    def enter(self, patience: float) -> None:
        """Wait for a turn, or raise the reason why none comes within `patience` seconds."""
        with self._lock:
            now = start = self._clock()
            if rest := self._resting():
                start, reason = rest
                if start > now + patience:
                    raise Setback(reason.cause, str(reason))
            if self.route.rate and len(self._starts) == self._starts.maxlen:
                start = max(start, self._starts[0] + self.route.rate[1])
            if start > now + patience:
                message = f"{self.route.label} has too many calls waiting (try again shortly)"
                raise Setback("rate_limit", message)
            self._starts.append(start)
        time.sleep(start - now)
        if (rest := self._resting()) and rest[0] > start:  # it said no while we waited
            raise Setback(rest[1].cause, str(rest[1]))

    def succeeded(self) -> None:
        self._down_until = 0.0

    def failed(self, setback: Setback) -> None:
        rest = _REST.get(setback.cause) if setback.wait is None else min(setback.wait, _MAX_REST)
        with self._lock:
            now = self._clock()
            if rest is None:
                if setback.cause != "rejected":  # which is about one request
                    self._down_until = now + _OUTAGE_SECONDS
            elif self._rest is None or now + rest > self._rest[0]:
                self._rest = (now + rest, setback)

    def _resting(self) -> tuple[float, Setback] | None:
        rest = self._rest
        return rest if rest and rest[0] > self._clock() else None
