"""When a site or a service may be called: its rate limit, and its pause after a refusal."""

import threading
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from twosource.integrations.attempts import RetryableError
from twosource.integrations.errors import Cause

T = TypeVar("T")
Clock = Callable[[], float]

# Seconds of pause after a refusal that names no wait.
_PAUSE: dict[Cause, float] = {"auth": 900, "credit": 900, "rate_limit": 60, "blocked": 60}
_MAX_PAUSE = 24 * 3600
_OUTAGE_SECONDS = 60


class Rate(NamedTuple):
    calls: int
    seconds: float
    steady: bool = False  # after the first burst, calls are spaced evenly


class RateLimiter:
    """Hands out turns at a rate, or at once if there is none. Thread-safe."""

    def __init__(self, rate: Rate | None = None, clock: Clock = time.monotonic) -> None:
        self._rate = rate
        self._clock = clock
        self._lock = threading.Lock()
        self._free_at: deque[float] = deque(maxlen=rate.calls if rate else 0)
        self._paused_until = float("-inf")

    @property
    def paused_for(self) -> float:
        return max(0.0, self._paused_until - self._clock())

    def pause(self, seconds: float) -> None:
        with self._lock:
            until = self._clock() + min(seconds, _MAX_PAUSE)
            self._paused_until = max(self._paused_until, until)

    def reserve(self, within: float, after: float = 0) -> float | None:
        """Take the next turn and return the seconds until it, or None if it would come too late."""
        with self._lock:
            now, rate, free_at = self._clock(), self._rate, self._free_at
            turn = max(now + after, self._paused_until)
            if rate and len(free_at) == rate.calls:
                turn = max(turn, free_at[0])
            if turn - now > within:
                return None
            if rate and rate.steady:
                free_at.append(
                    max(now, free_at[-1] if free_at else now) + rate.seconds / rate.calls
                )
            elif rate:
                free_at.append(turn + rate.seconds)
            return turn - now


class CircuitBreaker:
    """Keeps a service's calls to its rate, and stays away after it has refused. Thread-safe."""

    def __init__(self, label: str, rate: Rate | None, clock: Clock = time.monotonic) -> None:
        self._label = label
        self._clock = clock
        self._limiter = RateLimiter(rate, clock)
        self._refusal: RetryableError | None = None
        self._down_until = float("-inf")

    @property
    def is_failing(self) -> bool:
        """Whether the service is paused or lately had an outage, so that others should go first."""
        return bool(self._limiter.paused_for) or self._clock() < self._down_until

    def call(self, work: Callable[[], T], patience: float) -> T:
        """Wait for a turn and do the work, or raise why no turn comes in `patience` seconds."""
        if (wait := self._limiter.reserve(patience)) is None:
            raise self._reason()
        time.sleep(wait)
        if self._limiter.paused_for > wait:  # it refused another call while this one waited
            raise self._reason()
        try:
            result = work()
        except RetryableError as error:
            self._note(error)
            raise
        self._down_until = float("-inf")
        return result

    def _reason(self) -> RetryableError:
        if self._refusal and self._limiter.paused_for:
            return RetryableError(self._refusal.cause, str(self._refusal))
        message = f"{self._label} has too many calls waiting (try again shortly)"
        return RetryableError("rate_limit", message)

    def _note(self, error: RetryableError) -> None:
        pause = _PAUSE.get(error.cause) if error.wait is None else error.wait
        if pause is None:
            if error.cause != "rejected":  # which is about one request
                self._down_until = self._clock() + _OUTAGE_SECONDS
        elif pause > self._limiter.paused_for:
            self._refusal = error
            self._limiter.pause(pause)
