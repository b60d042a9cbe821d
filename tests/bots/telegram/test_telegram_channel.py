"""The adapter alone, through python-telegram-bot."""

import asyncio
from dataclasses import replace
from urllib.parse import quote

import pytest

from standins.telegram import ANONYMOUS, GROUP, PNG, TOKEN, USER
from tests.bots.harness import bold, mark, table, text_of
from twosource.agent.report.document import Quotation, line, paragraph
from twosource.bots.channel import Button, ChatError, Moved, Place, Press, SlowDown, Unreachable
from twosource.bots.channel.text import literal

HERE = Place(str(USER))
FORWARDED = {"type": "channel", "date": 1, "message_id": 8}
FORWARDED["chat"] = {"id": -9, "type": "channel", "username": "news"}


async def post(channel, *blocks, plain=False):
    for part in channel.split(text_of(*blocks), plain=plain):
        await channel.send(HERE, part)


def png(width, height):
    return PNG + b"\0\0\0\rIHDR" + width.to_bytes(4, "big") + height.to_bytes(4, "big")


@pytest.mark.parametrize("channel", [{}], indirect=True)
async def test_a_paste_in_two_messages_a_second_apart_is_one(telegram, heard):
    telegram.say(f"/check {'a' * 3900}", chat=GROUP)
    await asyncio.sleep(1)
    telegram.say("the rest", chat=GROUP)
    message = await heard()
    assert (message.command, message.text) == ("check", f"{'a' * 3900}\nthe rest")


async def test_a_waiting_paste_delays_no_command_and_nobody_else(telegram, heard):
    first = telegram.say("a" * 4096)
    telegram.deliver(message=first)
    telegram.say("b" * 4000)
    telegram.say("hello", user=2)
    assert (await heard()).text == "hello"
    telegram.say("/stop")
    assert (await heard()).text == "a" * 4096 + "b" * 4000
    assert (await heard()).command == "stop"


async def test_a_message_sent_long_after_a_paste_is_no_part_of_it(telegram, heard):
    paste = telegram.say("a" * 4000)
    telegram.say("another question", date=paste["date"] + 600)
    assert [(await heard()).text, (await heard()).text] == ["a" * 4000, "another question"]


async def test_a_rich_message_is_read_as_text_also_when_it_is_replied_to(telegram, heard):
    link = {"type": "url", "text": {"type": "bold", "text": "Acme"}, "url": "https://a.example/"}
    item = {"label": "1.", "blocks": [{"type": "paragraph", "text": "Oats"}]}
    post = telegram.rich(
        {"type": "heading", "text": "Prices", "size": 1},
        {"type": "paragraph", "text": ["From ", link, "."]},
        {"type": "divider"},
        {"type": "list", "items": [item]},
        {"type": "table", "cells": [[{"text": "kg"}, {"text": "€4"}]], "caption": "In May"},
        forward_origin=FORWARDED,
    )
    telegram.say("/check", reply_to_message=post)
    words = "Prices\nFrom Acme (https://a.example/).\n1. Oats\nkg | €4\nIn May"
    words += "\nForwarded from https://t.me/news/8"
    assert [(await heard()).quoted, (await heard()).quoted] == [words, words]


async def test_an_update_that_cannot_be_parsed_holds_up_no_other(telegram, heard):
    telegram.deliver(message={"text": "no id, date or chat"})
    telegram.say("next")
    assert (await heard()).text == "next"


@pytest.mark.parametrize("channel", [{"join_seconds": 0.2}], indirect=True)
async def test_an_album_is_one_message_with_the_command_in_any_caption(telegram, channel, heard):
    telegram.upload("a.pdf", b"one", chat=GROUP, media_group_id="g")
    telegram.upload("b.csv", b"two", "/research compare", chat=GROUP, media_group_id="g")
    message = await heard()
    assert (message.command, message.text) == ("research", "compare")
    files = {file.name: await channel.download(file) for file in message.attachments}
    assert files == {"a.pdf": b"one", "b.csv": b"two"}


async def test_a_forwarded_post_brings_its_links_and_gives_no_command(telegram, heard):
    links = [
        {"type": "text_link", "offset": 11, "length": 4, "url": "https://a.example/"},
        {"type": "text_link", "offset": 19, "length": 4, "url": "https://b.example/"},
    ]
    telegram.say("/forget 😀 this 😀 that!", entities=links, forward_origin=FORWARDED)
    message = await heard()
    assert (message.command, message.text) == (None, "")
    assert message.quoted == (
        "/forget 😀 this (https://a.example/) 😀 that (https://b.example/)!\n"
        "Forwarded from https://t.me/news/8"
    )


async def test_voice_notes_and_audio_are_marked(telegram, channel, heard):
    telegram.voice(b"OggS")
    telegram.say(None, audio={"file_id": "a", "file_unique_id": "a", "duration": 1})
    [note], [audio] = (await heard()).attachments, (await heard()).attachments
    assert note.is_voice and audio.is_voice
    assert await channel.download(note) == b"OggS"


async def test_a_failed_download_is_explained_without_the_token(telegram, channel, heard):
    telegram.upload("said.pdf", b"x", size=21 << 20)
    telegram.upload("unsaid.pdf", bytes(21 << 20), size=0)
    for _ in range(2):
        [file] = (await heard()).attachments
        with pytest.raises(ChatError, match=r"said\.pdf is too big.*20 MB"):
            await channel.download(file)
    assert [call.params for call in telegram.calls if call.method == "getFile"] == [
        {"file_id": file.id}
    ]
    telegram.fail("getFile", 502, f"Bad Gateway {TOKEN}")
    with pytest.raises(Unreachable, match=r"^I could not fetch unsaid\.pdf\. Please send it again"):
        await channel.download(file)


async def test_a_button_is_answered_and_an_edit_removes_it(telegram, channel, heard):
    place, [part] = Place(str(GROUP), thread="7"), channel.split(literal("Working"))
    number = await channel.send(place, replace(part, buttons=(Button("Stop", "stop", "r:1"),)))
    await asyncio.to_thread(telegram.press, "Stop", user=55)
    message = await heard()
    assert (message.press, message.sender) == (Press("stop", "r:1", number), "55")
    assert (message.conversation, message.place.thread) == (f"telegram:{GROUP}:7", "7")
    for _ in range(2):  # the second changes nothing, which is no error
        await channel.edit(place, number, part)
    assert telegram.messages[0].buttons == {}
    with pytest.raises(ChatError, match="over 64 bytes"):
        await channel.send(place, replace(part, buttons=(Button("Go", "go", "é" * 31),)))


async def test_in_privacy_mode_a_reply_names_the_message_it_answers(telegram, channel, heard):
    telegram.privacy = True
    await channel.send(Place(str(GROUP), thread="7"), *channel.split(literal("Answer")))
    answer = telegram.as_json(telegram.messages[0])
    start = answer | {"forum_topic_created": {"name": "T", "icon_color": 1}}
    telegram.say("/research new", chat=GROUP, topic=7, reply_to_message=start)
    telegram.say("@alice look", chat=GROUP, topic=7, reply_to_message=answer)
    fresh, reply = await heard(), await heard()
    assert (fresh.replies_to, fresh.mentions_others) == (None, False)
    assert (reply.replies_to, reply.mentions_others) == (str(answer["message_id"]), True)


async def test_admins_are_known_even_when_anonymous(telegram, channel, heard):
    telegram.admins.add(5)
    group = {"id": GROUP, "type": "supergroup"}
    telegram.say("/stop", chat=GROUP, sender_chat=group, **{"from": ANONYMOUS})
    message = await heard()
    senders = (message.sender, "5", "6", "-77")
    assert [await channel.is_admin(message.place, s) for s in senders] == [True, True, False, False]


async def test_a_move_is_heard_and_the_old_id_names_the_new(telegram, channel, heard):
    telegram.migrate(-5, GROUP)
    old, new = await heard(), await heard()
    assert old.key == new.key
    assert {(m.moved_from, m.place.chat) for m in (old, new)} == {("-5", str(GROUP))}
    with pytest.raises(Moved) as moved:
        await channel.send(Place("-5"), *channel.split(literal("Hello")))
    assert moved.value.chat == str(GROUP)


@pytest.mark.filterwarnings("ignore:.*retry_after")
async def test_a_429_is_passed_on_with_its_wait_and_never_retried(telegram, channel):
    telegram.fail("editMessageText", 429, "Too Many Requests: retry after 149", retry_after=149)
    with pytest.raises(SlowDown) as slow:
        await channel.edit(HERE, "1", *channel.split(literal("Reading")))
    assert slow.value.seconds == 149
    assert sum(call.method == "editMessageText" for call in telegram.calls) == 1


async def test_files_arrive_and_a_png_is_a_picture_if_it_can_be(telegram, channel):
    sent = {"a.html": b"<p>", "chart.png": png(800, 600), "strip.png": png(100, 9000)}
    for name, data in sent.items():
        await channel.send_file(Place(str(GROUP), "7"), name, data, f"@all {'😀' * 600}")
    assert {file.name: file.data for file in telegram.files} == sent
    assert [file.picture for file in telegram.files] == [False, True, False]
    assert [(file.thread, file.pings) for file in telegram.files] == [(7, [])] * 3


async def test_the_menu_is_set(telegram, channel):
    await channel.set_menu({"proof": "Show a quote"})
    assert telegram.menu == {"proof": "Show a quote"}


@pytest.mark.parametrize("before", range(4090, 4098))
async def test_an_emoji_and_a_link_survive_the_boundary(telegram, channel, before):
    await post(channel, paragraph(f"{'a' * before}😀", mark(1, "https://a.example/"), "b" * 8000))
    assert "".join(m.text for m in telegram.messages) == f"{'a' * before}😀[1]{'b' * 8000}"
    assert [link for m in telegram.messages for link in m.links] == ["https://a.example/"]


async def test_a_table_keeps_every_citation_with_its_whole_fragment(telegram, channel):
    urls = [f"https://a.example/{n}#:~:text={quote('語' * 2 * n)},a%2Db" for n in range(150)]
    rows = ([f"Plan {n}", mark(n, url)] for n, url in enumerate(urls))
    await post(channel, table(["Name", "Source"], *rows))
    assert [link for m in telegram.messages for link in m.links] == urls
    assert telegram.messages[0].text.startswith("Name: Plan 0\nSource: [0]\n\nName: Plan 1\n")


async def test_every_quote_is_one_block(telegram, channel):
    said = Quotation(spans=line("😀 one ", bold("two"), " three"))
    await post(channel, *[paragraph("It says:"), said] * 120)
    assert telegram.messages[0].quotes[0] == "😀 one two three"
    quoted = " ".join(words for m in telegram.messages for words in m.quotes)
    assert quoted.split() == ["😀", "one", "two", "three"] * 120
