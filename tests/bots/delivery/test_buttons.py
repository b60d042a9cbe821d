"""Feedback buttons, taking buttons away, and reactions, on both platforms."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from standins.slack import APP_TOKEN, BOT_TOKEN, CHANNEL, FIRST_SCOPES
from standins.telegram import TOKEN, USER
from tests.bots.harness import TEMPO, bold, listening, text_of
from twosource.agent.report.document import paragraph
from twosource.bots.channel import Button, Place, Press
from twosource.bots.delivery.outbox import Outbox
from twosource.bots.slack import adapter as slack_adapter
from twosource.bots.telegram import adapter as telegram_adapter

STEPS = [Button(label, label.lower(), "job") for label in ("Proof", "Shorter", "Deeper", "More")]
BUTTONS = [*STEPS, Button("👍", "up", "job"), Button("👎", "down", "job")]
PLACES = {"slack": Place(CHANNEL, "1.5"), "telegram": Place(str(USER))}


@pytest.fixture(params=PLACES)
def chat(request):
    return request.getfixturevalue(request.param)


@asynccontextmanager
async def connected(chat):
    if "SLACK_BOT_TOKEN" in chat.env:
        connection = slack_adapter.connect(BOT_TOKEN, APP_TOKEN, chat.url)
    else:
        connection = telegram_adapter.connect(TOKEN, chat.url)
    async with connection as channel:
        await channel.login()
        yield (outbox := Outbox(None, channel, str, TEMPO))
        await outbox.close()


async def answer(outbox):
    [part] = outbox.parts(text_of(paragraph(bold("Yes"), ", it is.")), BUTTONS)
    return await outbox.post(PLACES[outbox.channel.name], lambda _: part)


async def test_a_thumb_names_its_job_and_its_message(chat):
    async with connected(chat) as outbox, listening(outbox.channel) as queue:
        _, number = await answer(outbox)
        await asyncio.to_thread(chat.press, "👎")
        assert (await queue.get()).press == Press("down", "job", number)


async def test_on_telegram_the_thumbs_have_a_row_of_their_own(telegram):
    async with connected(telegram) as outbox:
        await answer(outbox)
    rows = telegram.messages[0].params["reply_markup"]["inline_keyboard"]
    labels = [[key["text"] for key in row] for row in rows]
    assert labels == [["Proof", "Shorter"], ["Deeper", "More"], ["👍", "👎"]]


@pytest.mark.parametrize("taken", [True, False])
async def test_slacks_own_thumbs_give_way_to_buttons_and_are_not_tried_again(slack, taken):
    slack.takes_thumbs = taken
    async with connected(slack) as outbox:
        await answer(outbox)
        await answer(outbox)
    for message in slack.messages:
        assert (list(message.buttons), message.bold) == ([b.label for b in BUTTONS], ["Yes"])
        assert message.buttons["👍"]["type"] == ("feedback_buttons" if taken else "button")
    assert len(slack.refused) == (not taken)


@pytest.mark.parametrize("restarted", [False, True])
async def test_buttons_go_and_the_styled_words_stay(chat, restarted):
    async with connected(chat) as first, connected(chat) as second:
        await (second if restarted else first).remove_buttons(*await answer(first))
        [message] = chat.messages
        await asyncio.to_thread(chat.wait_until, lambda: not message.buttons)
    assert (message.text, message.bold) == ("Yes, it is.", ["Yes"])


async def test_a_pressed_message_loses_its_buttons_where_history_cannot_be_read(slack):
    slack.scopes.remove("channels:history")
    async with connected(slack) as first, connected(slack) as second:
        await answer(first)
        async with listening(second.channel) as queue:
            await asyncio.to_thread(slack.press, "Proof")
            pressed = await queue.get()
        await second.remove_buttons(pressed.place, pressed.press.message_id)
        await asyncio.to_thread(slack.wait_until, lambda: not slack.messages[0].buttons)


async def test_buttons_that_cannot_be_removed_are_no_failure(chat, caplog):
    async with connected(chat) as outbox:
        await outbox.remove_buttons(PLACES[outbox.channel.name], "77")
        await asyncio.to_thread(chat.wait_until, lambda: chat.refused)
    assert not [record for record in caplog.records if record.levelname == "ERROR"]


async def test_a_reaction_is_put_on_the_senders_message_or_reported_as_refused(chat):
    async with connected(chat) as outbox, listening(outbox.channel) as queue:
        await asyncio.to_thread(getattr(chat, "dm", chat.say), "thanks")
        message = await queue.get()
        assert [await outbox.react(message, emoji) for emoji in "👍👍✅"] == [True, True, False]
        chat.down = True
        assert not await outbox.react(message, "👍")
    reactions = {tuple(map(str, reaction)) for reaction in chat.reactions}
    assert reactions == {(message.place.chat, message.message_id, "👍")}


async def test_an_app_from_the_first_manifest_cannot_react(slack):
    slack.scopes = set(FIRST_SCOPES)
    async with connected(slack) as outbox, listening(outbox.channel) as queue:
        await asyncio.to_thread(slack.dm, "thanks")
        assert not await outbox.react(await queue.get(), "👍")
