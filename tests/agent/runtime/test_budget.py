import threading
import time

import pytest

from twosource.agent.errors import BudgetSpent
from twosource.agent.runtime.budget import Amount, Budget
from twosource.agent.runtime.parallel import parallel_map


def test_a_part_is_held_back_for_the_report():
    budget = Budget(Amount(9, 9, 1.0), seconds=9)
    with pytest.raises(BudgetSpent, match="money"), budget.reserve(Amount(money=0.8)):
        pass
    budget.release_reserve()
    with budget.reserve(Amount(money=0.8)):
        pass


def test_calls_wait_for_each_others_reservations_instead_of_failing():
    budget = Budget(Amount(99, 99, 1.0), seconds=9)
    inside = threading.Semaphore(2)

    def call(_):
        with budget.reserve(Amount(money=0.3)):
            fits = inside.acquire(blocking=False)
            time.sleep(0.02)
            budget.spend(Amount(money=0.01))
            inside.release()
        return fits

    assert parallel_map(call, range(8)) == [True] * 8
