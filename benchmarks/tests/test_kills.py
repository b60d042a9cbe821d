import signal
from contextlib import nullcontext

import pytest

from benchmarks import kills


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_the_kill_benchmark_loses_nothing(number):
    found = kills.measure(number, 6, seed=1, rate=2)
    assert found["busy"] and found["answered"] >= len(kills.KINDS), found
    assert [key for key in kills.FAULTS if found[key]] == [], found


def test_nothing_is_paid_twice_without_a_signal(monkeypatch):
    def ask_each_kind(asker):
        asker.questions += map(asker.ask, kills.KINDS)
        return nullcontext()

    monkeypatch.setattr(kills.Asker, "asking", ask_each_kind)
    found = kills.measure(signal.SIGKILL, 0)
    assert (found["answered"] > 3, found["lost"], found["paid_twice"]) == (True, 0, 0), found
