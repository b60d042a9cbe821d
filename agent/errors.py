"""The ways in which a run, or a part of it, ends early."""

from typing import Literal

Limit = Literal["steps", "tokens", "money", "time"]


class UsageError(ValueError):
    """A question or setting is wrong. The message is one sentence with the cause and the fix."""


class Unreadable(Exception):
    """A page that was asked for by itself cannot be read. The message says why."""


class BudgetSpent(Exception):
    """A call would pass one of the run's limits."""

    def __init__(self, limit: Limit) -> None:
        super().__init__(f"The run's limit on {limit} is reached.")
        self.limit: Limit = limit


class Stopped(Exception):
    """The run was stopped, or is already over. It unwinds every thread that still works for it."""


class Suspended(Exception):
    """The run was set down unfinished, to be resumed from its journal."""
