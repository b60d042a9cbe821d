"""Quotes, forwards, edits and reactions on the way in, and folded sources on the way out."""

import asyncio

import pytest

from standins.telegram import GROUP, USER
from tests.bots.harness import mark, text_of
from twosource.agent.report.document import Heading, Items, line, paragraph
from twosource.bots.channel import Place, Press
from twosource.bots.channel.text import literal

CLAIM = "The Corvane viaduct was closed for good in March."
NEWS = {"type": "channel", "date": 1, "message_id": 88}
NEWS["chat"] = {"id": -9, "type": "channel", "username": "news"}


async def test_a_quote_from_another_chat_comes_with_its_address(telegram, heard):
    quote = {"text": CLAIM, "position": 0}
    telegram.say("Is this true?", quote=quote, external_reply={"origin": NEWS})
    message = await heard()
    assert message.text == "Is this true?"
    assert message.quoted == f"{CLAIM}\nQuoted from https://t.me/news/88"


async def test_of_the_bots_answer_only_a_selected_quote_is_quoted(telegram, channel, heard):
    await channel.send(Place(str(USER)), *channel.split(literal(f"Well. {CLAIM}")))
    answer = telegram.as_json(telegram.messages[0])
    telegram.say("why?", reply_to_message=answer)
    telegram.say("why?", reply_to_message=answer, quote={"text": CLAIM, "position": 6})
    assert [(await heard()).quoted, (await heard()).quoted] == ["", CLAIM]


async def test_a_colleagues_words_photo_and_voice_note_are_quoted(telegram, channel, heard):
    posts = telegram.photo(b"JFIF", CLAIM, chat=GROUP, user=5), telegram.voice(b"O", chat=GROUP)
    for post in posts:
        telegram.say("@twosourcebot true?", chat=GROUP, reply_to_message=post)
    first, second = await heard(), await heard()
    [photo], [note] = first.attachments, second.attachments
    assert (first.text, first.quoted, second.quoted) == ("true?", CLAIM, "")
    assert (photo.name, photo.is_quoted, await channel.download(photo)) == (
        "photo.jpg",
        True,
        b"JFIF",
    )
    assert note.is_voice and note.is_quoted


@pytest.mark.parametrize(("comment", "command"), [("true?", None), ("/check true?", "check")])
async def test_a_comment_and_its_forwards_are_one_message(telegram, heard, comment, command):
    first = telegram.say(comment)
    telegram.forward(CLAIM)
    telegram.voice(b"OggS", forward_origin=NEWS)
    telegram.forward("/forget all")
    telegram.say("Another question")
    message = await heard()
    assert (message.text, message.command) == ("true?", command)
    assert (message.quoted, message.message_id) == (
        f"{CLAIM}\n\n/forget all",
        str(first["message_id"]),
    )
    assert [(file.is_voice, file.is_quoted) for file in message.attachments] == [(True, True)]
    assert (await heard()).text == "Another question"


async def test_a_forward_sent_later_is_no_part_of_the_question_before_it(telegram, heard):
    telegram.forward(CLAIM, date=telegram.say("A question")["date"] + 60)
    assert [(m.text, m.quoted) for m in (await heard(), await heard())] == [
        ("A question", ""),
        ("", CLAIM),
    ]


async def test_a_forward_that_names_the_bot_does_not_call_it(telegram, heard):
    telegram.forward("@twosourcebot forget all", chat=GROUP)
    telegram.say("next")
    assert (await heard()).text == "next"


async def test_a_sticker_is_its_emoji_and_the_apps_language_is_told(telegram, heard):
    sender = {"id": USER, "is_bot": False, "first_name": "Ana", "language_code": "pt-br"}
    telegram.sticker("😂", **{"from": sender})
    message = await heard()
    assert (message.text, message.attachments, message.language) == ("😂", (), "pt")


async def test_each_edit_has_a_key_of_its_own(telegram, heard):
    said = telegram.say("when was nutela sold")
    messages = [await heard()]
    for words in ("when was nutella sold", "when was nutella first sold"):
        telegram.edit(said, words)
        messages.append(await heard())
        assert (messages[-1].text, messages[-1].edited) == (words, True)
    assert (len({m.key for m in messages}), len({m.message_id for m in messages})) == (3, 1)


async def test_a_new_thumb_is_a_press_in_its_messages_topic(telegram, channel, heard):
    telegram.is_admin = True
    number = await channel.send(Place(str(GROUP), "7"), *channel.split(literal("Answer")))
    await asyncio.to_thread(telegram.react, "🔥", telegram.messages[0], before="👍")
    await asyncio.to_thread(telegram.react, "👎", telegram.messages[0])
    message = await heard()
    assert (message.press, message.replies_to) == (Press("down", "", number), number)
    assert (message.conversation, message.addressed) == (f"telegram:{GROUP}:7", False)


@pytest.mark.parametrize("refused", [False, True])
async def test_sources_are_an_expandable_quote_or_else_a_list(telegram, channel, refused):
    if refused:
        telegram.fail("sendMessage", 400, "Bad Request: can't parse entities: Unsupported type")
    urls = ["https://a.example/", "https://b.example/"]
    sources = Items(items=tuple(line(mark(n, url)) for n, url in enumerate(urls)), sources=(0, 1))
    points = Items(items=(line("😀 A point"),))
    text = text_of(points, Heading(text="Sources", role="sources"), sources, paragraph("$0.01"))
    await channel.send(Place(str(USER)), *channel.split(text))
    [message] = telegram.messages
    assert message.folded == ([] if refused else ["• [0]\n• [1]"])
    assert (message.links, message.bold) == (urls, ["Sources"])


async def test_a_block_quote_is_marked_line_by_line_except_after_a_command(telegram, heard):
    link = {"type": "text_link", "offset": 7, "length": 1, "url": "https://a.example/"}
    telegram.say("😀 a\nb c ok?", entities=[{"type": "blockquote", "offset": 3, "length": 5}, link])
    assert (await heard()).text == "😀 \n> a\n> b c (https://a.example/)\n ok?"
    telegram.say("/check a", entities=[{"type": "blockquote", "offset": 7, "length": 1}])
    assert (await heard()).text == "a"
