"""Progress in the agent pane, and the plain message that it falls back to."""

import time

import pytest

from standins.chat import Call
from standins.slack import APP, FIRST_SCOPES, USER, dm_of
from tests.bots.harness import running, wait_until_closed
from twosource.agent import Progress

NATIVE = ("chat.startStream", "chat.appendStream", "chat.stopStream", "agents.sessions.setStatus")


def under_way(slack, research, words="slow one", **fields):
    """Ask in the pane, and return the session and its progress message once it reads pages."""
    before = len(research.asked)
    event = slack.dm(words, **fields)
    slack.wait_until(lambda: len(research.asked) > before)
    research.emit(Progress(run_id="run", step="reading", pages_read=2))
    return (dm_of(USER), event.get("thread_ts", event["ts"])), slack.wait_for("2 pages read")


def only_the_answer_is_left(slack, research):
    research.release.set()
    wait_until_closed(slack)
    return [message.text for message in slack.shown()] == ["Answer to slow one"]


def test_progress_is_a_stream_of_tasks_that_leaves_only_the_answer(slack):
    with running(slack.env) as research:
        session, progress = under_way(slack, research)
        research.emit(Progress(run_id="run", step="checking", found=("<!channel> Acme",)))
        slack.wait_for("Acme")
        assert [(task["id"], task["status"]) for task in progress.tasks.values()] == [
            ("starting", "complete"),
            ("reading", "complete"),
            ("checking", "in_progress"),
            ("found 0", "complete"),
        ]
        assert (slack.sessions[session], list(progress.buttons)) == ("processing", ["Stop"])
        assert only_the_answer_is_left(slack, research)
    assert (slack.sessions[session], progress.pings, slack.refused) == ("active", [], [])


@pytest.mark.parametrize("method", NATIVE)
@pytest.mark.parametrize("error", ["unknown_method", "invalid_chunks"])
def test_after_any_refusal_progress_still_shows_and_the_answer_comes(slack, method, error):
    slack.fail(method, 200, error, times=1 if method == "chat.stopStream" else 99)
    with running(slack.env) as research:
        _, progress = under_way(slack, research)
        assert list(progress.buttons) == ["Stop"]
        assert only_the_answer_is_left(slack, research)
    assert (method, error) in slack.refused


def test_a_stream_that_has_closed_goes_on_as_an_edited_message(slack):
    with running(slack.env) as research:
        _, progress = under_way(slack, research)
        slack.streams[progress.id].closes_at = time.monotonic()
        research.emit(Progress(run_id="run", step="writing"))
        assert slack.wait_for("Writing").text == "“slow one”\nWriting…"
        assert only_the_answer_is_left(slack, research)


def test_a_stream_that_cannot_be_ended_is_deleted_once_it_closes_by_itself(slack):
    slack.fail("chat.stopStream", 200, "unknown_method", times=99)
    with running(slack.env) as research:
        _, progress = under_way(slack, research)
        slack.streams[progress.id].closes_at = time.monotonic() + 0.3
        assert only_the_answer_is_left(slack, research)


def test_a_stream_from_before_a_restart_is_ended_and_its_session_freed(slack):
    with running(slack.env) as research:
        session, _ = under_way(slack, research)
    with running(slack.env) as research:
        assert only_the_answer_is_left(slack, research)
    assert (slack.sessions[session], slack.refused) == ("active", [])


@pytest.mark.parametrize("own", [True, False])
def test_either_stop_ends_the_run_and_frees_the_session(slack, own):
    with running(slack.env) as research:
        session, progress = under_way(slack, research)
        slack.stop_session(session[1]) if own else slack.press("Stop")
        wait_until_closed(slack)
    assert (progress.text, progress.buttons) == ("“slow one”\nStopped.", {})
    assert slack.sessions[session] == "active"


def test_a_session_stays_busy_while_another_of_its_runs_goes_on(slack):
    with running(slack.env) as research:
        session, _ = under_way(slack, research)
        slack.dm("What is the capital of Peru?", thread_ts=session[1])
        wait_until_closed(slack)
        assert slack.sessions[session] == "processing"


def test_an_app_from_the_first_manifest_gets_plain_messages_and_no_refusal(slack):
    slack.scopes = set(FIRST_SCOPES)
    with running(slack.env) as research:
        _, progress = under_way(slack, research)
        assert progress.text == "“slow one”\nReading… 2 pages read"
        assert only_the_answer_is_left(slack, research)
    assert not {call.method for call in slack.calls} & set(NATIVE)
    assert slack.refused == []


def test_an_edit_past_slacks_limit_waits_and_holds_up_no_answer(slack):
    slack.rate_limits, slack.minute = True, 2
    with running(slack.env) as research:
        slack.command("slow one")
        slack.wait_until(lambda: research.asked)
        slack.calls += [Call("chat.update", {}) for _ in range(50)]
        research.release.set()
        slack.wait_for("Answer to slow one")
        assert list(slack.messages[0].buttons) == ["Stop"]
        wait_until_closed(slack)
    assert (slack.messages[0].buttons, slack.refused) == ({}, [("chat.update", "ratelimited")])


def test_the_manifest_keeps_to_slacks_limits():
    agent, [shortcut] = APP["features"]["agent_view"], APP["features"]["shortcuts"]
    assert len(agent["agent_description"]) <= 300 and 1 <= len(agent["suggested_prompts"]) <= 4
    assert len(shortcut["name"]) <= 24 and len(shortcut["description"]) <= 150
    assert set(APP["oauth_config"]["scopes"]["bot"]) > FIRST_SCOPES
