import pytest

from standins.slack import Slack
from standins.telegram import Telegram


@pytest.fixture
def telegram():
    with Telegram() as server:
        yield server


@pytest.fixture
def slack():
    with Slack() as server:
        yield server
