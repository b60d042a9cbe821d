"""What a call's keyed services charged, collected even if the call then fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_charges: ContextVar[list[float]] = ContextVar("charges")


@contextmanager
def collected() -> Iterator[list[float]]:
    """The list of the amounts, in US dollars, that this thread is charged inside the block."""
    token = _charges.set(charges := list[float]())
    try:
        yield charges
    finally:
        _charges.reset(token)


def charge(usd: float) -> None:
    _charges.get([]).append(usd)
