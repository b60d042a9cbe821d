import pytest

from tests.standins.slack import Slack
from tests.standins.telegram import Telegram


@pytest.fixture
def telegram():
    with Telegram() as server:
        yield server


@pytest.fixture
def slack():
    with Slack() as server:
        yield server
