import asyncio

import pytest

from standins.slack import APP_TOKEN, BOT_TOKEN
from tests.bots.harness import listening
from twosource.bots.slack.adapter import connect


@pytest.fixture
async def channel(slack):
    async with connect(BOT_TOKEN, APP_TOKEN, slack.url) as channel:
        await channel.login()
        yield channel


@pytest.fixture
async def hear(channel):
    """Do something in Slack, and return the next message that the receiver gets."""

    async def hear(act, *args, **options):
        await asyncio.to_thread(act, *args, **options)
        return await asyncio.wait_for(queue.get(), 5)

    async with listening(channel) as queue:
        yield hear
