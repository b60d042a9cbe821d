"""Remembering what was read from a text: the checks come back to each quote and page many times."""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

T = TypeVar("T")


def for_quotes(read: Callable[[str], T]) -> Callable[[str], T]:
    return _remembered(read, most=8192, usual_chars=1500, most_longer=128)


def for_pages(read: Callable[[str], T]) -> Callable[[str], T]:
    return _remembered(read, most=512, usual_chars=40_000, most_longer=32)


def _remembered(
    read: Callable[[str], T], most: int, usual_chars: int, most_longer: int
) -> Callable[[str], T]:
    """Keep the results for many texts of the usual length, but for only a few longer ones."""
    usual, longer = lru_cache(most)(read), lru_cache(most_longer)(read)
    return lambda text: usual(text) if len(text) <= usual_chars else longer(text)
