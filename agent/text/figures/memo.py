"""Remembering what was read from a text: the checks come back to each quote many times."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

T = TypeVar("T")

QUOTE_CHARS = 1500  # with its frame
MOST_QUOTES, MOST_LONGER = 8192, 128


def remembered(read: Callable[[str], T]) -> Callable[[str], T]:
    """Keep the results for many short texts and a few long ones. They must be immutable."""
    short, long = lru_cache(MOST_QUOTES)(read), lru_cache(MOST_LONGER)(read)

    @wraps(read)
    def recall(text: str) -> T:
        return short(text) if len(text) <= QUOTE_CHARS else long(text)

    return recall
