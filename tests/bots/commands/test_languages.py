"""Replies in the asker's language, through the stand-in chats."""

import pytest

from standins.telegram import USER
from standins.world import FACT
from tests.bots.harness import running, sql, wait_until_closed
from twosource.agent.engine import perform
from twosource.agent.text import languages
from twosource.bots.channel import Incoming, Place
from twosource.bots.commands import intent

GERMAN = "Wie lange hält eine Wärmepumpe?"
JAPANESE = "ヒートポンプの寿命はどのくらいですか？"


def app_in(language):
    return {"from": {"id": USER, "is_bot": False, "first_name": "Ana", "language_code": language}}


def test_commands_are_answered_in_the_language_of_the_app(telegram):
    replies = {
        "/help": "/check Der Eiffelturm ist 330 m hoch – Einen Text",
        "/nonsense": "Diesen Befehl kenne ich nicht.",
        "/stop": "Hier läuft gerade nichts.",
        "/new": "Neuer Anfang",
        "/usage": "Du heute: 0 Recherchen",
        "/notes": "Hier gibt es noch keine Notizen.",
        "/forget 7": "Hier gibt es keine Notiz 7.",
        "/undo": "Es gibt nichts rückgängig zu machen.",
        "/proof": "Hier gibt es noch keinen Bericht",
        "/export gif": "Dieses Format ist unbekannt",
        "/forget all": "Alles löschen, was",
    }
    with running(telegram.env):
        for command, reply in replies.items():
            telegram.say(command, **app_in("de-AT"))
            telegram.wait_for(reply)
        telegram.wait_for_button("Alles löschen")
        telegram.upload("a.txt", b"Some words.", **app_in("de"))
        telegram.wait_for("Ich habe a.txt")


def test_a_language_without_phrases_gets_english(telegram):
    with running(telegram.env):
        telegram.say("/stop", **app_in("sv"))
        telegram.wait_for("Nothing is running here.")


def test_a_notes_words_outweigh_the_app_and_undo_keeps_their_language(telegram):
    note = "当社は{オーストリア}で販売しています"
    with running(telegram.env):
        telegram.say(f"/remember {note}", **app_in("en"))
        telegram.wait_for(f"メモ1として保存しました：{note}")
        telegram.press("元に戻す")
        telegram.wait_for("元に戻しました")
    assert sql("SELECT text FROM notes") == []


def test_with_no_app_language_a_command_follows_its_senders_last_question(slack):
    with running(slack.env):
        slack.command(JAPANESE)
        wait_until_closed(slack)
        slack.command("usage")
        slack.wait_for("あなたの今日の利用：調査1回")
        slack.command("usage", user="U9")
        slack.wait_for("You today: 0 runs")


def test_the_deep_example_in_slacks_help_is_read_as_the_command(slack):
    with running(slack.env):
        slack.command(JAPANESE)
        wait_until_closed(slack)
        slack.command("help")
        lines = slack.wait_for("質問をどうぞ").text.splitlines()
    typed = next(line for line in lines if " deep" in line).partition(" – ")[0]
    words = typed.removeprefix("/research ")
    message = Incoming("k", "c", Place("C1"), "U1", words, False, first_word_commands=True)
    assert intent.read(message)[:2] == ("deep", "ヒートポンプは元が取れますか？")


def test_a_plan_and_its_buttons_are_in_the_language_of_the_question(world, telegram):
    world.publish_many(FACT)
    with running(telegram.env | world.env(), perform):
        telegram.say(f"/deep {GERMAN}")
        plan = telegram.wait_for("Es kostet höchstens $2.00.", timeout=30)
        assert list(plan.buttons) == ["Starten", "Ändern", "Abbrechen"]
        telegram.press("Abbrechen")
        telegram.wait_for("Abgebrochen. Es wurde nichts recherchiert.")


def test_a_spent_cap_refuses_in_the_language_of_the_question(telegram):
    with running(telegram.env, daily_user_usd=0.5) as research:
        research.fields = {"usage": {"cost_usd": 0.5}}
        telegram.say("How long do heat pumps last?")
        wait_until_closed(telegram)
        telegram.say(GERMAN)
        refusal = telegram.wait_for("Dein Tageslimit von $0.50 ist aufgebraucht")
    assert "TWOSOURCE_DAILY_USER_USD" in refusal.text


@pytest.mark.parametrize(
    ("words", "usual", "language"),
    [
        ("東京", "ja", "ja"),
        ("docx", "de", "de"),
        ("CRM software prices Europe 2025", "de", "de"),
        ("What is the price of it?", "de", "en"),
        ("Wie hoch ist K2?", "en", "de"),
        (JAPANESE, "de", "ja"),
        ("東京の人口", "", "ja"),
        ("ما هي عاصمة فرنسا", "fr", "fr"),
    ],
)
def test_words_change_the_usual_language_only_where_they_show_another(words, usual, language):
    assert languages.of_message(words, usual) == language


@pytest.mark.parametrize("code", languages.known())
def test_progress_names_the_plans_button_as_it_is_labelled(code):
    assert languages.phrase(code, "button_approve") in languages.phrase(code, "progress_planned")
