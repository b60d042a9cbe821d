import pytest

from standins.slack import BOT, CHANNEL, USER, Slack, dm_of
from tests.bots.harness import HOSTILE, bold, mark, running, sql, visible, wait_until_closed
from twosource.agent import Progress
from twosource.agent.report.document import Code, Heading, Items, line, paragraph


@pytest.fixture
def slack():
    with Slack(gap=0.005) as server:
        yield server


@pytest.fixture
def research(slack):
    with running(slack.env) as research:
        yield research


def answers(slack):
    wait_until_closed(slack)
    return slack.messages[1:]


def test_a_command_is_answered_in_a_thread_under_its_progress(slack, research):
    cost = line("It costs $49! ", mark(1, "https://a.example/x_(y)"))
    research.blocks = [Heading(text="Answer"), Items(items=(cost,))]
    slack.command("slow R&amp;D at <http://a.example|a.example>, <https://b.example|here>")
    slack.wait_until(lambda: research.asked)
    research.emit(Progress(run_id="run", step="checking", pages_read=1, claims_checked=4))
    progress = slack.wait_for("1 page read · 4 claims checked")
    research.release.set()

    [answer] = answers(slack)
    assert (progress.thread, answer.thread) == (None, progress.id)
    assert answer.text.split() == ["Answer", "It", "costs", "$49!", "[1]"]
    assert (answer.bold, answer.links) == (["Answer"], ["https://a.example/x_%28y%29"])
    assert answer.params["unfurl_links"] is answer.params["unfurl_media"] is False
    assert research.asked == [("slack:C1", "slow R&D at a.example, here (https://b.example)")]


def test_a_mention_starts_one_run_however_often_it_is_delivered(slack, research):
    event = slack.mention("once")
    slack.event(event | {"type": "app_mention"}, retry=1)
    [answer] = answers(slack)
    assert answer.thread == slack.messages[0].thread == event["ts"]
    assert research.asked == [(f"slack:{CHANNEL}", "once")]


def test_direct_messages_and_mentions_in_threads_are_answered_in_place(slack, research):
    event = slack.dm("help desks")
    thread = slack.say("lunch?", user="U2")["ts"]
    slack.mention("inside", thread_ts=thread)
    answer = slack.wait_for("Answer to help desks")
    assert (answer.chat, answer.thread) == (dm_of(USER), event["ts"])
    assert slack.wait_for("Answer to inside").thread == thread


def test_other_events_are_acknowledged_and_ignored(slack, research):
    slack.say("lunch?")
    slack.dm("from a bot", bot_id="B2")
    slack.dm("changed", subtype="message_changed")
    slack.event({"type": "app_home_opened", "user": USER, "channel": dm_of(USER)})
    slack.command("help")
    assert slack.wait_for("Ask me a question").ephemeral
    assert (len(slack.messages), research.asked) == (1, [])


def test_outsiders_are_refused_once_and_members_of_a_shared_channel_are_not(slack, research):
    slack.mention("outsider", user="U9", team="T9")
    slack.mention("outsider again", user="U9", team="T9")
    event = {"type": "app_mention", "channel": CHANNEL, "text": f"<@{BOT}> who"}
    slack.event(event | {"user": "U8", "ts": "1.1"}, shared=True)
    slack.event(event | {"user": USER, "ts": "1.2", "user_team": "T1"}, shared=True)
    wait_until_closed(slack)
    assert sum("only members" in message.text for message in slack.messages) == 2
    assert len(research.asked) == 1


@pytest.mark.parametrize("channel", ["C2", "G2"])
def test_where_the_bot_may_not_post_the_report_comes_by_dm(slack, research, channel):
    slack.command("slow one", channel=channel)
    slack.wait_until(lambda: research.asked)
    [notice] = slack.wait_until(lambda: slack.sent(channel))
    assert notice.ephemeral and "direct message" in notice.text
    research.release.set()
    assert slack.wait_for("Answer to slow one").chat == dm_of(USER)


def test_with_nowhere_to_answer_nothing_is_spent(slack, research):
    slack.fail("conversations.open", 200, "missing_scope")
    slack.command("this", channel="C2")
    assert slack.wait_for("I did not start").ephemeral
    assert research.asked == []


def long_report():
    blocks = [paragraph("In short, yes.")]
    for n in range(90):
        text = paragraph(f"Text {n} ", mark(n, f"https://a.example/{n}"))
        blocks += [Heading(text=f"Heading {n}", role="section"), text]
    return [*blocks, paragraph("*" * 15_000), paragraph("語" * 13_000)]


def test_a_long_report_is_its_answer_and_a_file_in_one_thread(slack, research):
    research.blocks = long_report()
    question = slack.dm("everything")
    [answer] = answers(slack)
    [file] = slack.files
    assert answer.text.startswith("In short, yes.")
    assert answer.thread == file.thread == question["ts"]
    assert "Heading 89" in file.data.decode()
    assert file.data.decode().count("語") == 13_000


def test_a_long_report_whose_file_is_refused_arrives_whole_and_in_order(slack, research):
    slack.fail("files.getUploadURLExternal", 200, "missing_scope")
    research.blocks = long_report()
    slack.dm("everything")
    _, *parts = answers(slack)
    assert [words for part in parts for words in part.bold] == [f"Heading {n}" for n in range(90)]
    assert [link for p in parts for link in p.links] == [
        f"https://a.example/{n}" for n in range(90)
    ]
    whole = "".join(part.text for part in parts)
    assert (whole.count("*"), whole.count("語")) == (15_000, 13_000)
    assert (len(slack.refused), slack.files) == (1, [])


def test_foreign_text_stays_text(slack, research):
    lines = [HOSTILE, "# a", "> b", "- c", "1. d", "| e |", "|---|", "===", "```"]
    research.blocks = [
        Code(text="\n".join(lines)),
        paragraph("wow!", mark(1, "https://a.example/")),
    ]
    slack.dm("*what* about &lt;!channel&gt; and <!here>")
    [answer] = answers(slack)
    assert visible(answer.text) == "\n".join(lines) + "\nwow![1]"
    assert (answer.links, answer.bold) == (["https://a.example/"], [])
    assert "*what* about <!channel> and @here" in visible(slack.messages[0].text)
    assert [message.pings for message in slack.messages] == [[], []]


def test_refused_blocks_fall_back_to_plain_text(slack, research):
    for method in ("chat.postMessage", "chat.update"):
        slack.fail(method, 200, "invalid_blocks", times=9, when=lambda params: "blocks" in params)
    research.blocks = [paragraph(bold("Yes"), " <!channel> ", mark(1, "https://a.example/"))]
    slack.dm("is it?")
    [answer] = answers(slack)
    assert visible(answer.text) == "Yes <!channel> [1] (https://a.example/)"
    assert (answer.pings, answer.params["mrkdwn"]) == ([], False)


def test_a_429_is_waited_out_and_the_answer_arrives_once(slack, research):
    for status, error, details in ((429, "ratelimited", {"retry_after": 1}), (503, "down", {})):
        slack.fail(
            "chat.postMessage", status, error, when=lambda p: "Answer" in p["text"], **details
        )
    slack.dm("this")
    assert [answer.text for answer in answers(slack)] == ["Answer to this"]
    refused = next(call for call in slack.calls if call.error)
    assert slack.calls[slack.calls.index(refused) + 1].at - refused.at >= 1


def test_an_answer_outlasts_a_revoked_token(slack, research):
    slack.fail(
        "chat.postMessage", 200, "token_revoked", times=3, when=lambda p: "Answer" in p["text"]
    )
    slack.dm("this")
    assert [answer.text for answer in answers(slack)] == ["Answer to this"]


def test_a_private_reply_is_sent_as_sections_with_its_styles(slack, research):
    slack.command(f"remember: {HOSTILE.replace('&', '&amp;').replace('<', '&lt;')}")
    slack.wait_for("note 1")
    slack.command("notes")
    listing = slack.wait_for("Note 1")
    assert {block["type"] for block in listing.params["blocks"]} == {"section"}
    assert (visible(listing.text), listing.bold, listing.pings) == (f"Note 1: {HOSTILE}", [], [])
    assert slack.refused == []


@pytest.mark.parametrize("failures", [1, 99])
def test_a_failing_private_reply_goes_plain_once_and_holds_up_nobody(slack, research, failures):
    slack.fail("response_url", 500, "", times=failures)
    slack.command("help")
    slack.mention("mine", user="U2")
    wait_until_closed(slack)
    slack.wait_until(lambda: not sql("SELECT 1 FROM outbox"))
    attempts = [call.params for call in slack.calls if call.method == "response_url"]
    assert ["blocks" in params for params in attempts] == [True, False]
    assert any("Ask me a question" in m.text for m in slack.messages) == (failures == 1)


def test_a_rate_limited_private_reply_does_not_hold_its_channel(slack, research):
    slack.fail("response_url", 429, "rate_limited", times=999)
    slack.command("help")
    slack.wait_until(lambda: slack.refused)
    slack.mention("mine", user="U2")
    slack.wait_for("Answer to mine")


def test_members_of_an_enterprise_grid_are_let_in_and_other_organisations_are_not(slack):
    slack.enterprise = "E1"
    slack.users["U2"] = {"team_id": "T2", "enterprise_user": {"enterprise_id": "E1"}}
    slack.users["U9"] = {"team_id": "T9", "enterprise_user": {"enterprise_id": "E9"}}
    slack.admins.add("U9")
    with running(slack.env) as research:
        slack.mention("shared", user="U3", user_team="E1")
        slack.wait_for("Answer to shared")
        slack.dm("sibling", user="U2", team="T2")
        slack.wait_for("Answer to sibling")
        slack.mention("slow", user="U2")
        progress = slack.wait_for("“slow”")
        slack.wait_until(lambda: len(research.asked) == 3)
        slack.press("Stop", user="U9", team="T9", message=progress)
        assert slack.wait_for("only members").ephemeral
        slack.press("Stop", user="U2", team="T2", message=progress)
        slack.wait_for("Stopped.")


@pytest.mark.parametrize(
    "code", ["posting_to_channel_denied", "no_permission", "ekm_access_denied"]
)
def test_any_ban_on_posting_sends_the_answer_by_dm(slack, research, code):
    slack.fail("chat.postMessage", 200, code, times=9, when=lambda p: p["channel"] == CHANNEL)
    slack.mention("this")
    assert slack.wait_for("Answer to this").chat == dm_of(USER)


def test_rate_limited_without_a_429_is_waited_out(slack, research):
    slack.fail("chat.postMessage", 200, "rate_limited", when=lambda p: "Answer" in p["text"])
    slack.dm("this")
    [answer] = answers(slack)
    assert "blocks" in answer.params


def test_a_failed_last_edit_is_tried_again(slack, research):
    slack.fail("chat.update", 503, "down", times=3)
    slack.command("this")
    wait_until_closed(slack)
    assert (slack.messages[0].text, slack.messages[0].buttons) == ("“this”", {})
    assert len(slack.refused) == 3
