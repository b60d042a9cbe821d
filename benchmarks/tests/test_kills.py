import signal

import pytest

from benchmarks import kills


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_the_kill_benchmark_loses_nothing(number):
    found = kills.measure(number, 6, seed=1, rate=2)
    assert found["busy"] and found["answered"] >= len(kills.KINDS), found
    assert [key for key in kills.FAULTS if found[key]] == [], found
