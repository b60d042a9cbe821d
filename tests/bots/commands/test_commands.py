import pytest

from standins.telegram import GROUP, USER
from standins.world import FACT, QUESTION
from tests.bots.harness import running, wait_until_closed
from twosource.agent.engine import perform
from twosource.agent.report.document import paragraph
from twosource.agent.schema import Usage


def reply(chat, say, /, *arguments, **options):
    """The first thing that the bot says next."""
    count = len(chat.messages)
    say(*arguments, **options)
    return chat.wait_until(lambda: chat.messages[count:])[0]


def ask(telegram, question, **options):
    telegram.say(f"/research {question}", **options)
    return telegram.wait_for(f"Answer to {question}")


def test_a_question_follows_the_reply_or_the_latest_run_until_new(telegram):
    with running(telegram.env) as research:
        first = ask(telegram, "one")
        ask(telegram, "two")
        ask(telegram, "three", reply_to_message=telegram.as_json(first))
        ask(telegram, "elsewhere", chat=GROUP)
        telegram.say("/new")
        ask(telegram, "four")
        telegram.say("thanks!")
        telegram.wait_for("You're welcome")
        telegram.say(
            "@ann look", chat=GROUP, reply_to_message=telegram.as_json(telegram.sent(GROUP)[1])
        )
        telegram.say("/help", chat=GROUP)
        telegram.wait_for("/proof@TwoSourceBot 2")
    one = research.orders[0].id
    assert [order.follows for order in research.orders] == [None, one, one, None, None]
    assert {"research", "proof", "stop", "forget"} <= set(telegram.menu)


def test_in_a_slack_thread_the_asker_is_heard_until_colleagues_talk(slack):
    with running(slack.env) as research:
        slack.command("one")
        thread = {"thread_ts": slack.wait_for("Answer to one").thread}
        slack.say("two?", **thread)
        slack.wait_for("Answer to two")
        slack.say("in a thread of their own", thread_ts="1.5")
        slack.say("is that right?", user="U2", **thread)
        slack.say("I think so", **thread)
        slack.mention("three", **thread)
        slack.wait_for("Answer to three")
        slack.say("<@U2> see?", **thread)
        slack.mention("four")
        slack.wait_for("Answer to four")
    one, two, three, four = research.orders
    assert [o.follows for o in (one, two, three, four)] == [None, one.id, two.id, None]


@pytest.mark.parametrize("stopper", [USER, 77, 88])
def test_only_the_asker_or_an_admin_stops_a_run(telegram, stopper):
    telegram.admins.add(77)
    with running(telegram.env, admins="88") as research:
        telegram.say("/research slow", chat=GROUP)
        telegram.wait_until(lambda: research.asked)
        telegram.press("Stop", user=55)
        telegram.wait_for("Only the person who asked")
        assert not research.stop.is_set()
        telegram.press("Stop", user=stopper)
        assert telegram.wait_for("Stopped.").buttons == {}
        telegram.wait_for("Answer to slow")


def test_stop_is_shown_without_waiting_for_the_chats_next_turn(telegram):
    with running(telegram.env, tempo=100) as research:  # a turn every five minutes
        telegram.say("/research slow", chat=GROUP)
        telegram.wait_until(lambda: research.asked)
        telegram.say("/stop", chat=GROUP)
        telegram.wait_for("Stopping")


def test_the_line_shows_places_and_a_question_stopped_in_it_costs_nothing(telegram):
    with running(telegram.env, max_runs=1) as research:
        for question in ("slow a", "b", "c"):
            telegram.say(question)
        last = telegram.wait_for("number 2 in line")
        telegram.press("Stop", message=telegram.wait_for("“b”"))
        telegram.wait_until(lambda: "number 1 in line" in last.text)
        research.release.set()
        telegram.wait_for("Answer to c")
    assert [question for _, question in research.asked] == ["slow a", "c"]


def test_notes_stay_in_their_conversation(slack):
    slack.joined.add("C2")
    with running(slack.env):
        assert "note 1" in reply(slack, slack.command, "remember: We sell <b>oats</b>").text
        thread = slack.say("Who else sells oats?", user="U2")["ts"]
        saved = reply(slack, slack.mention, "remember our rival is Acme", thread_ts=thread)
        assert "note 2" in saved.text
        assert "no notes" in reply(slack, slack.command, "notes", channel="C2").text
        assert "no note 1" in reply(slack, slack.command, "forget 1", channel="C2").text
        assert reply(slack, slack.mention, "notes: acme").text == "Note 2: our rival is Acme"
        reply(slack, slack.command, "forget 2")
        assert "Acme" not in reply(slack, slack.command, "notes").text


def test_proof_export_and_erasing_work_from_storage(telegram, world, tmp_path):
    world.publish_many(FACT, count=2)
    with running(telegram.env, perform, **world.settings()):
        assert "no report" in reply(telegram, telegram.say, "/proof").text
        telegram.upload("plans.txt", b"Our zeppelin plans are secret. " * 9)
        telegram.say("/remember We fly a zeppelin")
        telegram.say(QUESTION)
        answer = telegram.wait_for_button("Proof")
        wait_until_closed(telegram)
        calls = len(world.model.calls)

        assert FACT in reply(telegram, telegram.press, "Proof").bold
        assert FACT in reply(telegram, telegram.say, "/proof 1").bold
        assert "like this" in reply(telegram, telegram.say, "/proof x").text
        assert "unknown" in reply(telegram, telegram.say, "/export odt").text
        telegram.say("/export md")
        assert b"2,460" in telegram.wait_for_file(".md").data.replace(b"\\", b"")
        elsewhere = reply(telegram, telegram.say, "/help", chat=GROUP)
        refusal = reply(
            telegram, telegram.press, "", message=elsewhere, data=answer.buttons["Proof"]
        )
        assert "no longer have" in refusal.text
        assert len(world.model.calls) == calls

        telegram.say("/forget all")
        telegram.press("Delete everything")
        telegram.wait_for("is deleted")
        assert "no longer have" in reply(telegram, telegram.press, "Proof").text
        assert "You today: 1 run" in reply(telegram, telegram.say, "/usage").text
    stored = b"".join(p.read_bytes() for p in (tmp_path / "data").rglob("*") if p.is_file())
    assert b"zeppelin" not in stored and b"Tarn" not in stored


def test_erasing_needs_the_same_person_and_no_open_question(telegram):
    telegram.admins.add(USER)
    with running(telegram.env):
        telegram.say("/remember oats", chat=GROUP)
        telegram.say("/research slow", chat=GROUP)
        telegram.say("/forget all", chat=GROUP)
        telegram.press("Delete everything", user=55)
        telegram.wait_for("someone else's")
        telegram.press("Delete everything")
        telegram.wait_for("still open")
        telegram.say("/notes", chat=GROUP)
        telegram.wait_for("Note 1: oats")


@pytest.mark.parametrize("refused", [False, True])
def test_a_long_report_is_its_answer_and_a_file_or_else_all_its_text(telegram, refused):
    if refused:
        telegram.fail("sendDocument", 400, "Bad Request: not enough rights to send documents")
    with running(telegram.env) as research:
        research.blocks = [paragraph(f"Paragraph {n}. {'word ' * 60}") for n in range(62)]
        telegram.say("everything")
        wait_until_closed(telegram)
    assert any("Paragraph 59" in message.text for message in telegram.messages) == refused
    assert [file.name[-5:] for file in telegram.files] == ([] if refused else [".html"])


def test_a_file_sent_alone_waits_for_the_next_question_only(telegram):
    with running(telegram.env) as research:
        telegram.upload("../a.txt", b"Oats cost 4 euros a kilo. " * 9)
        telegram.wait_for("for your next question")
        telegram.upload("b.pdf", b"%PDF-1.7 cut off")
        telegram.wait_for("b.pdf cannot be read")
        telegram.upload("c.txt", b"Rye", "price?")
        telegram.wait_for("Answer to price?")
        ask(telegram, "more")
    assert [[path.read_bytes()[:3] for path in o.files] for o in research.orders] == [
        [b"Oat", b"Rye"],
        [],
    ]


def test_a_login_page_in_place_of_a_file_reaches_no_run(slack):
    slack.may_read_files = False
    with running(slack.env) as research:
        slack.upload("a.txt", b"Oats", "price?")
        slack.wait_for("files:read")
    assert research.asked == []


def test_a_voice_note_is_shown_as_heard(telegram, world):
    with running(telegram.env, **world.settings()) as research:
        telegram.voice(b"OggS")
        telegram.wait_for("cannot transcribe")
        world.model.heard = QUESTION
        telegram.voice(b"OggS")
        wait_until_closed(telegram)
        assert telegram.wait_for("I heard").text == f"I heard: “{QUESTION}”"
    assert [question for _, question in research.asked] == [QUESTION]


def test_transcription_counts_in_the_caps_even_when_nothing_is_heard(telegram, world):
    cap, one_note = 0.025, 0.27 * 40 / 3600
    with running(telegram.env, daily_user_usd=cap, **world.settings()) as research:
        world.model.heard = QUESTION
        telegram.voice(b"OggS")
        wait_until_closed(telegram)
        world.model.heard = ""
        telegram.voice(b"OggS")
        telegram.wait_for("No words")
        telegram.voice(b"OggS")
        telegram.wait_for("Your daily cap")
    assert research.budgets == [pytest.approx(cap - one_note, abs=0.001)]  # and the router's
    assert len(world.model.recordings) == 2


def test_dollar_caps_cut_the_last_budget_and_then_refuse(telegram):
    with running(telegram.env, daily_user_usd=0.8, daily_usd=1.2) as research:
        research.fields = {"usage": Usage(cost_usd=0.4)}
        ask(telegram, "one")
        ask(telegram, "two")
        telegram.say("three")
        telegram.wait_for("Your daily cap of $0.80")
        ask(telegram, "four", user=55, chat=GROUP)
        telegram.say("/research five", user=66, chat=GROUP)
        telegram.wait_for("This bot's daily cap of $1.20")
        telegram.say("/usage")
        telegram.wait_for("You today: 2 runs, $0.80 of $0.80\nEveryone today: 3 runs, $1.20")
    assert research.budgets == pytest.approx([0.5, 0.4, 0.4])


def test_parallel_runs_cannot_pass_a_cap_together(telegram):
    with running(telegram.env, daily_user_usd=0.7) as research:
        for question in "abc":
            telegram.say(f"slow {question}")
        telegram.wait_for("Your daily cap")
        telegram.wait_until(lambda: len(research.budgets) == 2)
    assert sum(research.budgets) == pytest.approx(0.7)


def test_an_unpriced_model_is_capped_in_runs(telegram):
    with running(telegram.env, daily_user_runs=1) as research:
        research.fields = {"usage": Usage(cost_usd=None)}
        ask(telegram, "one")
        telegram.say("two")
        telegram.wait_for("cap of 1 run")


def test_a_group_that_moves_keeps_its_access_notes_and_running_question(telegram):
    with running(telegram.env) as research:
        telegram.say("/remember oats", chat=GROUP, user=55)
        telegram.say("/research slow", chat=GROUP, user=55)
        telegram.wait_until(lambda: research.asked)
        telegram.migrate(GROUP, -9)
        research.release.set()
        telegram.wait_for("Answer to slow", chat=-9)
        telegram.say("/notes", chat=-9, user=55)
        telegram.wait_for("Note 1: oats", chat=-9)
        ask(telegram, "next", chat=-9, user=55)
    assert research.orders[1].follows == research.orders[0].id


def test_an_answer_that_may_no_longer_be_posted_goes_to_the_asker(telegram):
    with running(telegram.env):
        kicked = "Forbidden: bot was kicked"
        telegram.fail("sendMessage", 403, kicked, when=lambda params: "Answer" in params["text"])
        assert ask(telegram, "this", chat=GROUP).chat == USER


def test_a_follow_up_waits_for_the_answer_that_it_leans_on(telegram):
    with running(telegram.env) as research:
        telegram.say("slow list")
        telegram.say("and the second one?")
        telegram.wait_for("“and the second one?”")
        assert len(research.orders) <= 1
        research.release.set()
        telegram.wait_for("Answer to and the second one?")
    assert research.orders[1].follows == research.orders[0].id


def test_slack_direct_messages_follow_each_other_until_new(slack):
    with running(slack.env) as research:
        for words, expected in (
            ("one", "Answer to one"),
            ("two", "Answer to two"),
            ("new", "afresh"),
        ):
            slack.dm(words)
            slack.wait_for(expected)
        slack.dm("three")
        slack.wait_for("Answer to three")
    assert [order.follows for order in research.orders] == [None, research.orders[0].id, None]


def test_remarks_greetings_and_a_bare_stop_start_no_research(slack, telegram):
    with running(slack.env | telegram.env) as research:
        slack.mention("one")
        thread = slack.wait_for("Answer to one").thread
        slack.say("Team, I'll put this in the deck tomorrow", thread_ts=thread)
        slack.mention("forget all", user="U5")
        slack.wait_for("only an admin")
        assert "Nothing is running" in reply(telegram, telegram.say, "Stop").text
        assert "Ask me a question" in reply(telegram, telegram.say, "hi").text
    assert len(research.orders) == 1
