"""What is left of the progress message once a job has ended."""

from standins.telegram import USER
from tests.bots.harness import running, sql, wait_until_closed
from twosource.agent import Progress


def left(chat):
    wait_until_closed(chat)
    return [(message.text, "Stop" in message.buttons) for message in chat.shown()]


def test_it_is_deleted_after_the_answer_has_arrived(telegram):
    with running(telegram.env):
        telegram.say("this")
        assert left(telegram) == [("Answer to this", False)]
    writes = [call.method for call in telegram.calls if call.params.get("chat_id") == str(USER)]
    assert writes == ["sendMessage", "sendMessage", "deleteMessage"]


def test_where_it_cannot_be_deleted_it_says_that_it_is_done(telegram):
    telegram.fail("deleteMessage", 400, "Bad Request: message can't be deleted")
    with running(telegram.env):
        telegram.say("this")
        assert left(telegram) == [("“this”\nDone.", False), ("Answer to this", False)]


def test_where_it_cannot_be_edited_either_it_loses_its_stop_button(telegram):
    for method in ("deleteMessage", "editMessageText"):
        telegram.fail(method, 400, "Bad Request: refused", times=9)
    with running(telegram.env):
        telegram.say("this")
        wait_until_closed(telegram)
        telegram.wait_until(lambda: not telegram.messages[0].buttons)


def test_it_stays_and_says_so_when_the_answer_was_refused(telegram):
    shut_out = "Bad Request: not enough rights to send text messages"
    telegram.fail("sendMessage", 400, shut_out, when=lambda p: "Answer" in p["text"])
    with running(telegram.env):
        telegram.say("this")
        assert left(telegram) == [("“this”\nI could not post the answer here.", False)]


def test_as_a_threads_root_it_stays_as_the_question(slack):
    with running(slack.env):
        slack.command("this")
        assert left(slack) == [("“this”", False), ("Answer to this", False)]


def test_after_a_restart_it_stays_until_the_answer_has_gone_out(telegram):
    down = True
    telegram.fail(
        "sendMessage", 502, "Down", times=999, when=lambda p: down and "Answer" in p["text"]
    )
    with running(telegram.env):
        telegram.say("this")
        telegram.wait_until(lambda: telegram.refused)
    with running(telegram.env):
        refused = len(telegram.refused)
        telegram.wait_until(lambda: len(telegram.refused) > refused + 2)
        assert len(telegram.shown()) == 1
        down = False
        assert left(telegram) == [("Answer to this", False)]


def test_a_kill_just_after_the_deletion_posts_nothing_again(slack):
    with running(slack.env):
        slack.dm("this")
        wait_until_closed(slack)
    sql("UPDATE jobs SET state = 'answered', ending_shown = 0")
    with running(slack.env):
        assert left(slack) == [("Answer to this", False)]
    assert (len(slack.messages), set(slack.sessions.values())) == (2, {"active"})


def test_it_speaks_the_askers_language(telegram):
    with running(telegram.env) as research:
        telegram.say("Wie lange hält eine Wärmepumpe, und ist sie slow?")
        telegram.wait_until(lambda: research.asked)
        research.emit(Progress(run_id="run", step="reading", searches=1, pages_read=2))
        telegram.wait_for("Ich lese… 1 Suche · 2 Seiten gelesen")
        telegram.press("Stopp")
        telegram.wait_for("Angehalten.")
