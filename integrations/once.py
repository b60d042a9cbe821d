"""Slow set-up that many threads need at the same moment."""

import threading
from collections.abc import Callable
from functools import cache, wraps
from typing import TypeVar

T = TypeVar("T")


def once(build: Callable[[], T]) -> Callable[[], T]:
    """Like `functools.cache`, under which every thread that comes early builds its own."""
    lock, cached = threading.Lock(), cache(build)

    @wraps(build)
    def shared() -> T:
        if cached.cache_info().currsize:
            return cached()
        with lock:
            return cached()

    return shared
