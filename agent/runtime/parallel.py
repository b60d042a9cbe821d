"""Fan-out. Threads are cheap here because they only wait; the budget bounds how many there are."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")

# Held while working through a page's text. Python runs one thread at a time anyway, and with
# hundreds asking for a turn, the thread that answers Stop would wait seconds for its own.
busy = threading.BoundedSemaphore(2)


def spawn(work: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> Future[R]:
    """Start work on a daemon thread. Unlike a pool's, a straggler never holds up an exit."""
    future: Future[R] = Future()

    def settle() -> None:
        try:
            future.set_result(work(*args, **kwargs))
        except BaseException as error:  # noqa: BLE001 - raised again by `result()`
            future.set_exception(error)

    threading.Thread(target=settle, daemon=True).start()
    return future


def each(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Do the work for all items at once. Results keep the items' order."""
    return [future.result() for future in [spawn(work, item) for item in items]]
