import time
from concurrent.futures import ThreadPoolExecutor

from twosource.integrations.once import once


def test_threads_that_come_together_share_one_result():
    table = once(lambda: time.sleep(0.1) or object())
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(lambda _: table(), range(8)))) == 1
