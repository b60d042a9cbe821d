"""Daemon threads that stay a moment for the next task: in a busy process, starting one is slow."""

import threading
from collections.abc import Callable
from contextvars import Context
from queue import Empty, SimpleQueue

Task = Callable[[], None]

LINGER_SECONDS = 0.3

_lock = threading.Lock()
_idle: list[SimpleQueue[Task]] = []


def start(task: Task) -> None:
    """Begin a task at once, on an idle thread or else a new one. It must not raise."""
    with _lock:
        if _idle:
            _idle.pop().put(task)
            return
    inbox: SimpleQueue[Task] = SimpleQueue()
    inbox.put(task)
    threading.Thread(target=_work, args=(inbox,), daemon=True).start()


def _work(inbox: SimpleQueue[Task]) -> None:
    while True:
        try:
            task = inbox.get(timeout=LINGER_SECONDS)
        except Empty:
            with _lock:
                if inbox.empty():
                    _idle.remove(inbox)
                    return
            continue
        Context().run(task)  # as on a new thread, it inherits no context variable
        del task  # or its result would be kept while the thread is idle
        with _lock:
            _idle.append(inbox)
