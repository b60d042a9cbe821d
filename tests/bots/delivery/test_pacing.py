import asyncio
import time
from types import SimpleNamespace

from twosource.bots.channel import Place
from twosource.bots.delivery.pacing import Pacer


async def test_all_chats_together_keep_to_the_platforms_rate():
    pacer = Pacer(SimpleNamespace(calls_a_second=3, gap=lambda place: 0))

    async def call():
        return time.monotonic()

    began = time.monotonic()
    starts = sorted(
        await asyncio.gather(*(pacer.send_with_retry(Place(str(n)), call) for n in range(4)))
    )
    assert starts[2] < starts[3] > began + 1
