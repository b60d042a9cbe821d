import asyncio

import pytest

from standins.telegram import TOKEN
from tests.bots.harness import listening
from twosource.bots.telegram.adapter import connect


@pytest.fixture
async def channel(telegram, request):
    options = getattr(request, "param", {"join_seconds": 60})
    async with connect(TOKEN, telegram.url, **options) as channel:
        await channel.login()
        yield channel


@pytest.fixture
async def heard(channel):
    async with listening(channel) as queue:
        yield lambda: asyncio.wait_for(queue.get(), 5)
