import threading
import time
from contextvars import ContextVar
from queue import SimpleQueue

from twosource.integrations import threads


def test_no_task_waits_for_another_even_as_threads_come_and_go(monkeypatch):
    monkeypatch.setattr(threads, "LINGER_SECONDS", 0.001)
    together = threading.Barrier(9)
    for _ in range(200):
        for _ in range(8):
            threads.start(lambda: together.wait(30))
        together.wait(30)
    assert not together.broken


def test_a_thread_is_used_again_with_a_fresh_context_and_then_ends():
    mark, seen = ContextVar("mark", default="fresh"), SimpleQueue()

    def task():
        seen.put((threading.current_thread(), mark.get()))
        mark.set("used")

    found = []
    for _ in range(20):
        threads.start(task)
        found.append(seen.get(timeout=30))
        time.sleep(0.005)
    used, marks = map(set, zip(*found, strict=True))
    assert (len(used) < 20, marks) == (True, {"fresh"})
    for thread in used:
        thread.join(30)
        assert not thread.is_alive()
