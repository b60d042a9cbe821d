"""The limit on calls at once to a model server, which tightens while the server is busy."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

from twosource.integrations.limiter import Clock, RateLimiter
from twosource.integrations.llm.failures import Busy

T = TypeVar("T")

FIRST_PAUSE_SECONDS = 0.5  # doubled after each refusal in a row; the server may ask for more
MOST_PAUSES = {"rate_limit": 7, "unreachable": 3}  # in a row: about a minute, and 3.5 seconds
_LONGEST_PAUSE_SECONDS = 600
_CALM_SECONDS = 20  # with no refusal, after which the count of pauses starts again
_LEAST_CALL_SECONDS = 2.0
_POLL_SECONDS = 0.1


@dataclass
class _Load:
    """One model's, since providers limit each by itself."""

    allowed: int
    limiter: RateLimiter
    running: int = 0
    pauses: int = 0  # since the last answer
    calm_at: float = 0.0
    refusal: Busy | None = None

    @property
    def has_room(self) -> bool:
        return self.running < self.allowed and not self.limiter.paused_for


@dataclass(eq=False)
class _Waiter:
    load: _Load
    wake: threading.Event = field(default_factory=threading.Event)


class Throttle:
    """Thread-safe. Share one between all runs. Calls start in the order in which they came."""

    def __init__(self, limit: int, clock: Clock = time.monotonic) -> None:
        self._clock = clock
        self._limit = limit
        self._lock = threading.Lock()
        self._loads: defaultdict[str, _Load] = defaultdict(
            lambda: _Load(limit, RateLimiter(None, clock))
        )
        self._waiting: list[_Waiter] = []

    def call(self, model: str, work: Callable[[], T], seconds_left: Callable[[], float]) -> T:
        """Do the work in its turn, and again after a pause for as long as the server is busy.

        `seconds_left` is asked while waiting, and raises when the caller no longer wants to.
        """
        with self._lock:
            load = self._loads[model]
        while True:
            with self._turn(load, seconds_left):
                try:
                    result = work()
                except Busy as refusal:
                    if not self._slow_down(load, refusal):
                        raise
                else:
                    with self._lock:
                        load.pauses, load.allowed = 0, min(load.allowed + 1, self._limit)
                    return result

    def _slow_down(self, load: _Load, refusal: Busy) -> bool:
        """Pause the model and halve its calls at once. Returns whether to try again."""
        with self._lock:
            now, most = self._clock(), MOST_PAUSES[refusal.cause]
            if now > load.calm_at:
                load.pauses = 0
            if not load.limiter.paused_for:  # calls that were refused together count once
                load.pauses += 1
                load.allowed = max(load.running // 2, 1)
                if load.pauses <= most:
                    load.limiter.pause(FIRST_PAUSE_SECONDS * 2 ** (load.pauses - 1))
            load.limiter.pause(min(refusal.wait or 0, _LONGEST_PAUSE_SECONDS))
            load.refusal, load.calm_at = refusal, now + load.limiter.paused_for + _CALM_SECONDS
            return load.pauses <= most

    @contextmanager
    def _turn(self, load: _Load, seconds_left: Callable[[], float]) -> Iterator[None]:
        waiter = _Waiter(load)
        with self._lock:
            self._waiting.append(waiter)
        try:
            while True:
                left, pause = seconds_left(), load.limiter.paused_for
                if load.refusal and pause and pause + _LEAST_CALL_SECONDS > left:
                    raise Busy(load.refusal.cause, str(load.refusal))
                self._admit()
                if waiter.wake.wait(_POLL_SECONDS):
                    break
            yield
        finally:
            with self._lock:
                if waiter.wake.is_set():
                    load.running -= 1
                else:
                    self._waiting.remove(waiter)
            self._admit()

    def _admit(self) -> None:
        with self._lock:
            free = self._limit - sum(load.running for load in self._loads.values())
            while free and any(load.has_room for load in self._loads.values()):
                if not (waiter := next((w for w in self._waiting if w.load.has_room), None)):
                    return
                self._waiting.remove(waiter)
                waiter.load.running += 1
                waiter.wake.set()
                free -= 1
