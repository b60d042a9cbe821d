"""Lead searches in chat, over the invented companies."""

import csv
import io

import openpyxl
import pytest

from standins import leadworld as web
from standins.slack import Slack
from standins.telegram import Telegram
from standins.world import message_of
from tests.bots.harness import closed_jobs, running, visible, wait_until_closed
from twosource.agent.engine import perform

PATIENCE = 90
DOMAIN = "Company domain name"


@pytest.fixture(params=[Telegram, Slack])
def chat(request):
    with request.param() as server:
        yield server


def answer(chat, words, act, *arguments):
    """The first message with these words that follows the act."""
    before = len(chat.messages)
    act(*arguments)
    return chat.wait_until(
        lambda: next((m for m in chat.messages[before:] if words in visible(m.text)), None),
        PATIENCE,
    )


def ask(chat, text, words):
    """In Slack a command is the first word of a direct message."""
    if isinstance(chat, Telegram):
        return answer(chat, words, chat.say, text)
    return answer(chat, words, chat.dm, text.removeprefix("/"))


def finish(chat, text):
    """Ask, and wait until the job has sent everything."""
    before = closed_jobs()
    ask(chat, text, "")
    wait_until_closed(chat, before + 1, PATIENCE)


def search(chat, text):
    """The answer, and the rows of the CSV, which must be those of the XLSX."""
    before, start = len(chat.files), len(chat.messages)
    finish(chat, text)
    sent = {file.name: file.data for file in chat.files[before:]}
    rows = list(csv.DictReader(io.StringIO(sent["leads.csv"].decode("utf-8-sig"))))
    sheet = openpyxl.load_workbook(io.BytesIO(sent["leads.xlsx"])).active
    assert [cell.value for cell in sheet["B"][1:]] == [row["Company name"] for row in rows]
    said = next(m for m in chat.messages[start:] if m.text.startswith("Checked"))
    return said, {int(row["Number"]): row for row in rows}


def test_audience_leads_feedback_restart_more(world, chat):
    env = chat.env | web.populate(world).env()
    world.replies["Feedback"] = {"reject": [2, 4], "reason": "resellers", "kind": "resellers"}
    actions = {"2 and 4 are resellers": {"action": "lead_feedback"}}
    world.replies["Routing"] = lambda call: actions.get(message_of(call), "I cannot tell.")
    with running(env, perform):
        assert "Nice to have" in ask(chat, f"/audience {web.AUDIENCE}", "Audience saved").text
        said, first = search(chat, "/leads 5")
        assert ": 5 match, " in said.text
        assert all(f"{n}. {row['Company name']}" in said.text for n, row in first.items())
        quotes = answer(chat, "yes", chat.press, "Proof").bold
        assert "Nordlicht is an online shop in Austria." in quotes

        offer = ask(chat, "2 and 4 are resellers", "Rejected")
        assert first[4]["Company name"] in offer.text
        assert "resellers" in answer(chat, "Audience saved", chat.press, "Exclude them").text
        assert "3 match" in answer(chat, "Checked", chat.press, "Update the list").text
        wait_until_closed(chat, 2, PATIENCE)

        shown = {row[DOMAIN] for row in first.values()}
        one, two, *_ = (firm for firm in web.MATCHES[5:] if firm.domain not in shown)
        listed = f"Company,Email\n{one.name} GmbH,\n,jo@{two.domain}\n,al@gmail.com\n".encode()
        answer(chat, "Understood 2 of 3 rows", chat.upload, "ours.csv", listed, "exclude these")

    with running(env, perform):
        said, second = search(chat, "/more 50")
    assert "The pool is dry" in said.text
    assert "2 on your customer list" in said.text
    assert f"{len(first) + 1}. " in said.text
    assert not any(domain in visible(said.text) for domain in shown)
    assert list(second) == [n for n in range(1, 19) if n not in (2, 4)]
    found = [row[DOMAIN] for row in (*second.values(), first[2], first[4])]
    expected = [f.domain for f in web.MATCHES + web.UNCLEAR if f not in (one, two)]
    assert sorted(d.replace("nordlicht.com", "nordlicht.de") for d in found) == sorted(expected)
    assert all(row["Email"] == f"info@{row[DOMAIN]}" for row in second.values())
    assert "Grünzeug GmbH" in [row["Legal name"] for row in (*first.values(), *second.values())]
    # A slow search fills Slack's progress stream, and the progress goes on as a plain message.
    assert set(chat.refused) <= {("chat.appendStream", "msg_too_long")}


def test_a_column_an_email_and_a_list_of_ones_own(world, chat):
    env = chat.env | web.populate(world).env()
    world.replies["ColumnValue"] = {"value": "Austria", "quote": "is an online shop in Austria"}
    world.replies["Email"] = {"subject": "Desks", "paragraphs": [[{"text": "We sell desks."}]]}
    world.replies["EmailCheck"] = {"sound": [1, 2]}
    with running(env, perform):
        ask(chat, f"/audience We sell desks. {web.AUDIENCE}", "Audience saved")
        _, rows = search(chat, "/leads 2")
        world.replies["Supported"] = {"supported": [1]}
        world.replies["Routing"] = {"action": "add_column", "text": "where are they?"}
        finish(chat, "Add a column: where are they?")
        world.replies["Routing"] = {"action": "write_email", "numbers": [2]}
        finish(chat, "Write a first email to 2")
        world.replies["Routing"] = {"action": "judge_list"}
        listed = f"Website\n{rows[1][DOMAIN]}\n".encode()
        answer(chat, "Checked 1: 1 match", chat.upload, "fair.csv", listed, "which of these fit?")
    said = "\n".join(visible(message.text) for message in chat.messages)
    assert "an answer for 2 of 2 leads" in said
    assert f"A draft for 2, {rows[2]['Company name']} ({rows[2]['Email']})" in said
    assert chat.refused == []


def test_without_a_model(chat):
    with running(chat.env, perform):
        ask(chat, "/leads", "No audience is saved")
        ask(chat, "/audience dentists in Graz", "Audience saved")
        assert "dentists in Linz" in ask(chat, "/audience Linz instead of Graz", "saved").text
        ask(chat, "/leads", "needs a model")
        assert "Stop" not in ask(chat, "/leads 500", "1 to 100").buttons
        assert not any("“leads 500”" in text for m in chat.messages for text in m.versions)
        caption = "/audience" if isinstance(chat, Telegram) else "audience"
        note = b"Veterinary clinics in Tyrol\nExclude: chains\n"
        assert "chains" in answer(chat, "Tyrol", chat.upload, "who.txt", note, caption).text
        ask(chat, "/audience clear", "cleared")


def test_a_file_is_a_customer_list_only_when_the_words_say_so(world, chat):
    table = b"Company,Revenue\nBergtee,4\n"
    with running(chat.env | world.env()) as research:
        ask(chat, "/audience shops", "Audience saved")
        answer(chat, "Answer to", chat.upload, "a.csv", table, "Exclude refunds and sum the rest")
        answer(chat, "for your next question", chat.upload, "b.csv", table)
        ask(chat, "/exclude resellers", "Audience saved")
        ask(chat, "/leads", "takes no file")
        ask(chat, "exclude these", "Understood 1 of 1")
        ask(chat, "/exclude", "Send your customer list")
        world.replies["Routing"] = {"action": "leads", "numbers": [3], "text": "in Graz"}
        finish(chat, "find 3 leads in Graz")
        world.replies["Routing"] = {"action": "more_leads", "numbers": [5]}
        finish(chat, "5 more please")
        world.replies["Routing"] = {"action": "add_column", "text": "do they ship?"}
        finish(chat, "add a column: do they ship?")
        world.replies["Routing"] = {"action": "judge_list"}
        answer(chat, "Answer to", chat.upload, "c.csv", table, "which of these fit?")
    assert [(order.method, order.question, len(order.files)) for order in research.orders] == [
        (None, "Exclude refunds and sum the rest", 1),
        ("leads", "leads 3 in Graz", 0),
        ("more", "more 5", 0),
        ("column", "column do they ship?", 0),
        ("qualify", "qualify", 1),
    ]
