from copy import deepcopy

import pytest

from standins.slack import Slack
from standins.telegram import Telegram
from standins.world import FACT, QUESTION
from tests.bots.harness import running
from twosource.agent.engine import perform


@pytest.fixture(params=[Telegram, Slack])
def chat(request):
    with request.param() as server:
        yield server


def ask_deep(chat):
    chat.say(f"/deep {QUESTION}") if isinstance(chat, Telegram) else chat.command(
        f"deep {QUESTION}"
    )
    return chat.wait_for("at most $2.00", timeout=30)


def test_a_plan_waits_over_a_restart_is_edited_and_then_runs(world, chat):
    world.publish_many(FACT)
    env = chat.env | world.env()
    with running(env, perform):
        plan = ask_deep(chat)
        chat.wait_for("until you press Start")
    with running(env, perform):
        chat.press("Edit")
        chat.wait_for("what to change")
        if isinstance(chat, Telegram):
            chat.say("Only the length")
        else:
            chat.say("Only the length", thread_ts=plan.thread)
        chat.wait_until(lambda: sum("at most $2.00" in m.text for m in chat.messages) == 2)
        assert (world.search.queries, "Only the length" in world.model.calls[-1].user) == ([], True)
        stale = deepcopy(chat.wait_for_button("Start"))  # as a second device may still show it
        chat.press("Start")
        chat.wait_for(FACT, timeout=60)
        chat.wait_until(lambda: not any("Start" in m.buttons for m in chat.messages))
        chat.press("Start", message=stale)
        chat.wait_for("no longer waiting")
    assert len(world.calls("TeamPlan")) == 2


def test_cancel_researches_nothing(world, chat):
    with running(chat.env | world.env(), perform):
        ask_deep(chat)
        chat.press("Cancel")
        chat.wait_for("Cancelled")
    assert world.search.queries == []


def test_a_setting_skips_the_approval(world):
    world.publish_many(FACT)
    with Telegram() as chat, running(chat.env | world.env(), perform, approve_plans=False):
        chat.say(f"/deep {QUESTION}")
        assert "Plan" not in chat.wait_for(FACT, timeout=60).text
