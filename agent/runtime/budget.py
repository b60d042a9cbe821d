"""A run's limits. Parallel calls reserve their worst case before they spend."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from twosource.agent.errors import BudgetSpent, Limit

HELD_BACK = 0.25  # of every limit, for writing and checking the report


class Amount(NamedTuple):
    steps: float = 0
    tokens: float = 0
    money: float = 0

    def plus(self, other: "Amount") -> "Amount":
        return Amount(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))


class Budget:
    def __init__(self, cap: Amount, seconds: float) -> None:
        self._cap = cap
        self._seconds = seconds
        self._started = time.monotonic()
        self._spent = Amount()
        self._reserved: list[Amount] = []
        self._changed = threading.Condition()
        self._share = 1 - HELD_BACK

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def release_reserve(self) -> None:
        """Open what was held back, now that the research is over and the writing begins."""
        self._share = 1.0

    def seconds_left(self) -> float:
        left = self._seconds * self._share - self.elapsed
        if left <= 0:
            raise BudgetSpent("time")
        return left

    def spend(self, amount: Amount) -> None:
        with self._changed:
            self._spent = self._spent.plus(amount)

    def check(self) -> None:
        if limit := self._passed():
            raise BudgetSpent(limit)

    @contextmanager
    def reserve(self, worst: Amount) -> Iterator[None]:
        """Hold room for one call. Waits while only other calls' reservations are in the way."""
        with self._changed:
            while True:
                left = self.seconds_left()
                if limit := self._passed(worst):
                    raise BudgetSpent(limit)
                if not self._passed(worst, *self._reserved):
                    break
                self._changed.wait(left)
            self._reserved.append(worst)
        try:
            yield
        finally:
            with self._changed:
                self._reserved.remove(worst)
                self._changed.notify_all()

    def _passed(self, *amounts: Amount) -> Limit | None:
        total = self._spent
        for amount in amounts:
            total = total.plus(amount)
        limits: tuple[Limit, ...] = ("steps", "tokens", "money")
        for limit, needed, cap in zip(limits, total, self._cap, strict=True):
            if needed > cap * self._share:
                return limit
        return None
