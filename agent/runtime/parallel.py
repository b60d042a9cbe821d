"""Fan-out on a bounded number of daemon threads, so that a straggler never holds up an exit."""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from functools import partial
from typing import ParamSpec, TypeVar

from twosource.integrations import threads

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")
Task = Callable[[], None]

MOST_HELPERS = 192  # threads whose work may wait for other work
MOST_CALLERS = 192  # threads whose work waits only for the outside world

# Held while working through a page's text. Python runs one thread at a time anyway, and with
# hundreds asking for a turn, the thread that answers Stop would wait seconds for its own.
busy = threading.BoundedSemaphore(2)


class _Threads:
    """At most `most` threads. Each is given back when there is no work for it."""

    def __init__(self, most: int) -> None:
        self._free = most
        self._waiting: deque[Task] = deque()
        self._lock = threading.Lock()

    def start(self, task: Task, *, or_queue: bool = False) -> bool:
        """Return whether the task was taken."""
        with self._lock:
            if not self._free:
                self._waiting.extend([task] * or_queue)
                return or_queue
            self._free -= 1
        threads.start(partial(self._work, task))
        return True

    @property
    def is_behind(self) -> bool:
        return bool(self._waiting)

    def _work(self, task: Task | None) -> None:
        while task:
            task()
            with self._lock:
                task = self._waiting.popleft() if self._waiting else None
                self._free += task is None


_helpers, _callers = _Threads(MOST_HELPERS), _Threads(MOST_CALLERS)


def spawn(work: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> Future[R]:
    """Start work on a free thread, or else do it now. A queue would stall: tasks wait for tasks."""
    future, task = _as_task(partial(work, *args, **kwargs))
    if not _helpers.start(task):
        task()
    return future


def start_call(work: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> Future[R]:
    """Start or queue one outside call, for a race against a deadline. It must wait for no task."""
    future, task = _as_task(partial(work, *args, **kwargs))
    _callers.start(task, or_queue=True)
    return future


def calls_are_queued() -> bool:
    return _callers.is_behind


def start_thread(work: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> Future[R]:
    """Start work on a thread of its own. Each run has one, for its method."""
    future, task = _as_task(partial(work, *args, **kwargs))
    threading.Thread(target=task, daemon=True).start()
    return future


def parallel_map(work: Callable[[T], R], items: Iterable[T], most: int | None = None) -> list[R]:
    """Return the results in the items' order. The caller works too, beside any free threads."""
    pairs = [_as_task(partial(work, item)) for item in items]
    waiting = deque(task for _, task in pairs)

    def drain() -> None:
        while True:
            try:
                task = waiting.popleft()
            except IndexError:
                return
            task()

    for _ in range(min(len(pairs), most or len(pairs)) - 1):
        _helpers.start(drain)
    drain()
    return [future.result() for future, _ in pairs]


def _as_task(work: Callable[[], R]) -> tuple[Future[R], Task]:
    future: Future[R] = Future()

    def settle() -> None:
        try:
            future.set_result(work())
        except BaseException as error:  # noqa: BLE001 - raised again by `result()`
            future.set_exception(error)

    return future, settle
