import pytest

from standins.telegram import BOT, GROUP, TOKEN, USER, Telegram
from tests.bots.harness import HOSTILE, bold, mark, running, visible, wait_until_closed
from twosource.agent import Progress, UsageError
from twosource.agent.report.document import Items, Span, joined, line, paragraph
from twosource.storage import StorageError


@pytest.fixture
def telegram():
    with Telegram(gap=0.005) as server:
        yield server


@pytest.fixture
def research(telegram):
    with running(telegram.env) as research:
        yield research


def answers(telegram):
    wait_until_closed(telegram)
    return telegram.messages[1:]


def test_one_progress_message_is_edited_and_the_answer_follows(telegram, research):
    cost = line("It costs $49. ", mark(1, "https://a.example/x"))
    research.blocks = [paragraph("😀 ", bold("Answer")), Items(items=(cost,))]
    question = telegram.say("slow price?")
    progress = telegram.wait_for("Researching")
    telegram.wait_until(lambda: research.asked)
    for pages in range(1, 201):
        research.emit(Progress(run_id="run", step="reading", pages_read=pages))
    telegram.wait_for("200 pages read")
    research.release.set()

    [answer] = answers(telegram)
    assert answer.text == "😀 Answer\n\n• It costs $49. [1]"
    assert (answer.bold, answer.links) == (["Answer"], ["https://a.example/x"])
    assert answer.params["reply_parameters"]["message_id"] == question["message_id"]
    assert len(progress.versions) < 20
    assert all(m.params["link_preview_options"]["is_disabled"] for m in telegram.messages)
    assert research.asked == [(f"telegram:{USER}", "slow price?")]
    assert telegram.refused == []


def test_in_a_group_only_what_is_meant_for_the_bot_starts_a_run(telegram, research):
    topic_start = {"message_id": 7, "date": 1, "chat": {"id": GROUP, "type": "supergroup"}}
    topic_start |= {"from": BOT, "forum_topic_created": {"name": "T", "icon_color": 1}}
    for chatter in ("lunch?", "/research@OtherBot no", "/weather", "@TwoSourceBotFan hi"):
        telegram.say(chatter, chat=GROUP)
    telegram.say("in a topic", chat=GROUP, topic=7, reply_to_message=topic_start)
    command = telegram.say("/research@twosourcebot one\ntwo", chat=GROUP, user=55, topic=7)
    answer = telegram.wait_for("Answer to one")
    telegram.deliver(edited_message=command | {"text": "/research edited"})
    telegram.deliver(message=command)
    telegram.say("@twosourcebot, three", chat=GROUP)
    telegram.wait_for("Answer to three")
    telegram.say("four", chat=GROUP, reply_to_message=telegram.as_json(answer), message_thread_id=9)
    telegram.wait_for("Answer to four")

    group = f"telegram:{GROUP}"
    assert research.asked == [(f"{group}:7", "one\ntwo"), (group, "three"), (group, "four")]
    assert [message.thread for message in telegram.messages] == [7, 7, None, None, None, None]


def test_help_and_bad_input_get_a_reply_and_no_run(telegram, research):
    picture = {"file_id": "gone", "file_unique_id": "u", "width": 1, "height": 1}
    telegram.say(None, photo=[picture])
    for words in ("/start", "/help", "/nonsense", "/research", "why " * 20_000):
        telegram.say(words)
    telegram.wait_until(lambda: len(telegram.messages) == 6)
    starts = [
        "I could not",
        "Ask me a",
        "Ask me a",
        "I don't know",
        "Send me your",
        "The question",
    ]
    assert [m.text[: len(s)] for m, s in zip(telegram.messages, starts, strict=True)] == starts
    assert research.asked == []


def test_a_hidden_link_reaches_the_research(telegram, research):
    link = {"type": "text_link", "offset": 3, "length": 4, "url": "https://a.example/"}
    telegram.say("😀 this", entities=[link])
    wait_until_closed(telegram)
    assert research.asked[0][1] == "😀 this (https://a.example/)"


def test_an_answer_outlasts_a_revoked_token(telegram, research):
    telegram.fail("sendMessage", 401, "Unauthorized", times=3, when=lambda p: "Answer" in p["text"])
    telegram.say("this")
    assert [answer.text for answer in answers(telegram)] == ["Answer to this"]


def test_strangers_learn_their_id_and_cost_nothing(telegram):
    anonymous = 1087968824
    with running(telegram.env, telegram_allow=f"{USER},{anonymous}") as research:
        for _ in range(3):
            telegram.say("/research hi", user=66, chat=-5)
        telegram.say(
            "/research hi", user=anonymous, chat=-6, sender_chat={"id": -6, "type": "group"}
        )
        telegram.say("/research hi", user=anonymous, chat=-7)
        telegram.say("hi", user=66)
        assert "TWOSOURCE_TELEGRAM_ALLOW" in telegram.wait_for("Your id is 66", chat=66).text
        telegram.wait_for("This chat's id is -6")
        telegram.wait_for("private", chat=-7)
    assert len(telegram.sent(-5)) == 1
    assert research.asked == []


def test_a_long_answer_arrives_whole_with_every_link(telegram, research):
    urls = [f"https://a.example/{number}/{'x' * 200}" for number in range(150)]
    urls += [f"https://b.example/{number}" for number in range(250)]
    citations = joined((line(mark(number, url)) for number, url in enumerate(urls)), " ")
    research.blocks = [paragraph("😀" * 6000, " ", citations, " ", bold(f"{'bold ' * 1000}end"))]
    telegram.say("everything")
    parts = answers(telegram)
    assert [link for part in parts for link in part.links] == urls
    assert "".join(part.text for part in parts).count("😀") == 6000
    assert sum(words.count("bold") for part in parts for words in part.bold) == 1000
    assert telegram.refused == []


def test_foreign_text_stays_text(telegram, research):
    research.blocks = [paragraph(HOSTILE, " ", Span(text="me", url="tg://user?id=1"))]
    telegram.say(HOSTILE)
    [answer] = answers(telegram)
    assert visible(answer.text) == f"{HOSTILE} me"
    assert [(m.pings, m.links, m.bold) for m in telegram.messages] == [([], [], [])] * 2


def test_refused_formatting_falls_back_to_plain_text(telegram, research):
    telegram.fail(
        "sendMessage", 400, "Bad Request: ENTITIES_TOO_LONG", when=lambda p: p.get("entities")
    )
    research.blocks = [paragraph(bold("Yes"), " @admin ", mark(1, "https://a.example/@x"))]
    telegram.say("is it?")
    [answer] = answers(telegram)
    assert visible(answer.text) == "Yes @admin [1] (https://a.example/%40x)"
    assert answer.pings == []


def test_a_429_silences_one_chat_and_then_the_answer_goes_first(telegram, research):
    telegram.fail("editMessageText", 429, "Too Many Requests: retry after 1", retry_after=1)
    telegram.say("slow one")
    telegram.wait_until(lambda: research.asked)
    research.emit(Progress(run_id="run", step="reading"))
    telegram.wait_until(lambda: telegram.refused)
    research.release.set()
    telegram.say("/research other", chat=GROUP)
    wait_until_closed(telegram, 2)

    _, refused, answer, *_, edit = (
        c for c in telegram.calls if c.params.get("chat_id") == str(USER)
    )
    assert answer.at - refused.at >= 1
    assert (answer.params["text"], edit.method) == ("Answer to slow one", "deleteMessage")
    assert telegram.wait_for("Answer to other").id < telegram.wait_for("Answer to slow").id


def test_an_answer_outlasts_an_outage_and_a_deleted_progress_message(telegram, research):
    telegram.fail("sendMessage", 502, "Bad Gateway", times=3, when=lambda p: "Answer" in p["text"])
    telegram.fail("deleteMessage", 400, "Bad Request: message to delete not found")
    telegram.say("this")
    telegram.wait_until(lambda: len(telegram.refused) == 4)
    assert [message.text for message in telegram.messages[1:]] == ["Answer to this"]


def test_a_group_that_became_a_supergroup_gets_its_answer(telegram, research):
    moved = "Bad Request: group chat was upgraded to a supergroup chat"
    telegram.fail(
        "sendMessage", 400, moved, when=lambda p: "Answer" in p["text"], migrate_to_chat_id=-9
    )
    telegram.say("/research this", chat=GROUP)
    assert telegram.wait_for("Answer to this").chat == -9


def test_nothing_is_spent_on_someone_who_blocked_the_bot(telegram):
    telegram.fail("sendMessage", 403, "Forbidden: bot was blocked by the user")
    with running(telegram.env) as research:
        telegram.say("lost")
        telegram.say("found")
        telegram.wait_for("Answer to found")
    assert [question for _, question in research.asked] == ["found"]


@pytest.mark.parametrize(
    ("error", "reply"),
    [
        (RuntimeError(f"boom {TOKEN}"), "Something went wrong"),
        (UsageError(f"The key {TOKEN} is wrong."), "The key [redacted] is wrong."),
    ],
)
def test_a_failure_becomes_a_reply_without_secrets(telegram, research, error, reply):
    research.error = error
    telegram.say(f"{'x' * 180} {TOKEN}")
    telegram.wait_for(reply)
    telegram.wait_for("Failed.")
    assert not any(TOKEN[:10] in message.text for message in telegram.messages)


def test_runs_past_the_limit_wait_and_one_chat_cannot_take_every_slot(telegram):
    with running(telegram.env, max_runs=2, telegram_allow="1,2,3") as research:
        telegram.say("slow a", user=1)
        telegram.wait_until(lambda: research.asked)
        telegram.say("slow b", user=1)
        telegram.wait_for("Waiting", chat=1)
        telegram.say("slow c", user=2)
        telegram.wait_until(lambda: len(research.asked) == 2)
        telegram.say("slow d", user=3)
        telegram.wait_for("Waiting", chat=3)
        assert [question for _, question in research.asked] == ["slow a", "slow c"]
        research.release.set()
        for letter in "abcd":
            telegram.wait_for(f"Answer to slow {letter}")


def test_the_line_has_an_end_and_everyone_in_it_is_answered_after_a_restart(telegram):
    with running(telegram.env, max_runs=1) as before:
        for number in range(22):
            telegram.say(f"slow {number}")
        telegram.wait_for("Too many questions")
        telegram.wait_until(lambda: before.asked and len(telegram.messages) == 22)
    assert len(before.asked) == 1
    assert not before.stop.is_set()

    with running(telegram.env, max_runs=1) as after:
        after.release.set()
        telegram.wait_for("Answer to slow 20")
    answered = [m.text for m in telegram.messages if m.text.startswith("Answer")]
    assert answered == [f"Answer to slow {number}" for number in range(21)]
    assert after.orders[0].id == before.orders[0].id


def test_what_the_help_teaches_for_groups_arrives_in_privacy_mode(telegram, research):
    telegram.privacy = True
    telegram.say("/research bare", chat=GROUP)
    telegram.say("/help")
    lines = telegram.wait_for("Ask me a question").text.splitlines()
    telegram.say(next(line for line in lines if line.startswith("/research")), chat=GROUP)
    wait_until_closed(telegram)
    assert [question for _, question in research.asked] == ["How long do heat pumps last?"]


def test_no_server_path_reaches_the_chat(telegram, tmp_path):
    folder = tmp_path / "data"
    with running(telegram.env, skills_dir=tmp_path) as research:
        research.blocks = [
            paragraph(f"Skill {tmp_path}/a.md is left out. See {folder}/x or /data.")
        ]
        telegram.say("one")
        telegram.wait_for("Skill [skills folder]/a.md is left out. See [data folder]/x or /data.")
        research.error = StorageError("The database /srv/elsewhere.db cannot be used.")
        telegram.say("two")
        telegram.wait_for("cannot use my storage")
    assert not any(str(tmp_path) in m.text or "/srv" in m.text for m in telegram.messages)


def test_a_kept_file_survives_the_groups_migration(telegram, research):
    telegram.upload("a.txt", b"Oats cost 4 euros a kilo. " * 9, "/research", chat=GROUP)
    telegram.wait_for("for your next question")
    telegram.migrate(GROUP, -9)
    telegram.say("/research price?", chat=-9)
    telegram.wait_for("Answer to price?")
    assert [path.read_bytes()[:4] for path in research.orders[0].files] == [b"Oats"]
