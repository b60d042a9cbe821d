import threading

import pytest

from twosource.agent.runtime.parallel import (
    MOST_CALLERS,
    MOST_HELPERS,
    parallel_map,
    spawn,
    start_call,
)


def test_results_keep_the_items_order():
    last_is_done = threading.Event()

    def work(n):
        return n if n == 3 and not last_is_done.set() else last_is_done.wait(30) and n

    assert parallel_map(work, range(4)) == [0, 1, 2, 3]
    assert parallel_map(work, []) == []


def test_a_map_uses_as_many_threads_as_it_may_and_no_more():
    trio = threading.Barrier(3)

    def work(_):
        trio.wait(30)
        return threading.current_thread()

    assert len(set(parallel_map(work, range(30), most=3))) == 3


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda n: 1 / n, [1, 0, 2])
    for start in (spawn, start_call):
        assert isinstance(start(divmod, 1, 0).exception(30), ZeroDivisionError)


def test_with_every_thread_taken_the_caller_does_the_work_and_nothing_stalls():
    release, caller = threading.Event(), threading.current_thread()

    def hold():
        if threading.current_thread() is not caller:
            release.wait(30)
        return threading.current_thread()

    held = [spawn(hold) for _ in range(MOST_HELPERS + 20)]
    nested = parallel_map(
        lambda n: sum(parallel_map(lambda m: spawn(abs, m).result(), [n, n])), [1, 2]
    )
    release.set()
    threads = [future.result(30) for future in held]
    assert nested == [2, 4]
    assert threads.count(caller) >= 20
    assert all(thread.daemon for thread in threads if thread is not caller)


def test_outside_calls_queue_for_a_bounded_number_of_threads():
    release = threading.Event()
    calls = [
        start_call(lambda: release.wait(30) and threading.current_thread())
        for _ in range(MOST_CALLERS + 20)
    ]
    assert not any(call.done() for call in calls)
    release.set()
    threads = {call.result(30) for call in calls}
    assert len(threads) <= MOST_CALLERS
    assert threading.current_thread() not in threads
