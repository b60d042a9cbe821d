"""On a clock that runs only while a call waits."""

import pytest

from twosource.integrations.llm.failures import Busy
from twosource.integrations.llm.throttle import Throttle


class Server:
    """Refuses until the clock reaches `until`."""

    def __init__(self, until, wait=None):
        self.now, self.until, self.wait, self.asked_at = 0.0, until, wait, []
        self.throttle = Throttle(4, clock=lambda: self.now)

    def call(self, tick):
        def seconds_left():
            self.now += tick
            return 300

        return self.throttle.call("model", self._answer, seconds_left)

    def _answer(self):
        self.asked_at.append(self.now)
        if self.now < self.until:
            raise Busy("rate_limit", "Too many.", wait=self.wait)
        return "answer"


def test_a_server_that_asks_for_tiny_waits_is_outlasted():
    server = Server(until=5, wait=0.02)
    assert server.call(tick=0.5) == "answer"
    assert server.asked_at == [0.5, 1, 2, 4, 8]


def test_an_endless_limit_is_given_up_and_a_later_one_is_waited_for_afresh():
    server = Server(until=1000)
    with pytest.raises(Busy):
        server.call(tick=8)
    assert len(server.asked_at) == 8
    server.now = 991
    assert server.call(tick=8) == "answer"
