"""An image that is attached in chat reaches the model."""

import pytest

from standins.readers import image
from standins.world import FACT, QUESTION
from tests.bots.harness import running
from twosource.agent.engine import perform


@pytest.mark.parametrize("platform", ["telegram", "slack"])
def test_an_attached_screenshot_is_shown_as_a_models_reading(world, request, platform):
    chat = request.getfixturevalue(platform)
    world.replies["Transcript"] = {"sees_page": True, "markdown": FACT}
    with running(chat.env | world.env(), perform):
        chat.upload("shot.png", image(), QUESTION)
        assert FACT in chat.wait_for("shot.png is an image", timeout=30).text
