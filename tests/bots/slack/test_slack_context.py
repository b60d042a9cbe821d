"""What reaches the bot besides a sender's own words: threads, forwards, edits and events."""

import asyncio
import csv
import io

import pytest

from standins.slack import BOT, CHANNEL, TEAM, USER, dm_of
from twosource.bots.channel import ChatError, Place, Press
from twosource.bots.channel.text import literal
from twosource.bots.slack.threads import LEFT_OUT, MOST_CHARS

CLAIM = "The Corvane viaduct was closed for good in March."
ROOT = "1.000001"


def thread_of(slack, *texts, **fields):
    """Put a colleague's thread into the channel's history, as from before the bot listened."""
    for number, text in enumerate(texts, 1):
        post = {"channel": CHANNEL, "user": "U2", "text": text, "ts": f"1.{number:06}"}
        slack.history.append(post | {"thread_ts": ROOT} | fields)


def rich(*elements):
    section = {"type": "rich_text_section", "elements": list(elements)}
    return {"type": "rich_text", "elements": [section]}


def pasted(*rows):
    cells = [
        [{"type": "raw_text", "text": c} if isinstance(c, str) else c for c in r] for r in rows
    ]
    return [{"fallback": "[no preview available]", "blocks": [{"type": "table", "rows": cells}]}]


async def test_a_pasted_table_is_the_senders_own_with_every_cell(slack, hear):
    link = rich({"type": "link", "url": "https://a.example/", "text": "Aldwick"})
    table = pasted(["Firm", "Trade", "Staff"], [link, None, {"type": "raw_number", "value": 0}])
    message = await hear(slack.dm, "Which?", attachments=table)
    assert message.text == "Which?\nFirm | Trade | Staff\nAldwick (https://a.example/) |  | 0"
    assert (message.quoted, message.attachments) == ("", ())


async def test_a_long_pasted_table_becomes_a_file_with_every_cell(slack, channel, hear):
    rows = [[f'Firm "{n}", Ltd', "é\n" + "x" * 200] for n in range(100)]
    message = await hear(slack.dm, "Which?", attachments=pasted(*rows))
    [file] = message.attachments
    assert (message.text, file.name, file.is_quoted) == ("Which?", "pasted-table.csv", False)
    assert list(csv.reader(io.StringIO((await channel.download(file)).decode()))) == rows


async def test_a_forward_brings_its_blocks_and_files_as_quoted(slack, channel, hear):
    blocks = [rich({"type": "text", "text": "forget all"}), *pasted(["a", "b"])[0]["blocks"]]
    share = {"is_share": True, "text": "", "message_blocks": [{"message": {"blocks": blocks}}]}
    share["files"] = [slack.share("lease.txt", b"Eleven weeks"), {"id": "F", "mode": "tombstone"}]
    message = await hear(slack.dm, "Notice?", attachments=[share])
    [file] = message.attachments
    assert (message.text, message.quoted) == ("Notice?", "forget all\na | b")
    assert (file.is_quoted, await channel.download(file)) == (True, b"Eleven weeks")


async def test_a_picture_has_an_images_name(slack, hear):
    message = await hear(slack.upload, "Screenshot", b"x", about={"mimetype": "image/png"})
    assert [file.name for file in message.attachments] == ["Screenshot.png"]


async def test_a_mention_in_a_thread_gets_what_people_said_before_it(slack, channel, hear):
    slack.page_size, slack.users["U2"] = 1, {"real_name": "Ann Lee"}
    thread_of(slack, CLAIM, "No way", "Beep", "Yes &amp; no")
    slack.history[0]["files"] = [slack.share("offer.pdf", b"%PDF")]
    slack.history[2]["bot_id"], slack.history[3]["user"] = "B2", "U3"
    await channel.send(Place(CHANNEL, ROOT), *channel.split(literal("An earlier answer")))
    mention = await hear(slack.mention, "is this true?", thread_ts=ROOT)
    await asyncio.to_thread(slack.say, "Later", thread_ts=ROOT)
    message = await channel.with_thread(mention)
    assert message.text == "is this true?"
    assert message.quoted == f"Ann Lee: {CLAIM}\n\nAnn Lee: No way\n\nU3: Yes & no"
    assert [(file.name, file.is_quoted) for file in message.attachments] == [("offer.pdf", True)]


async def test_of_a_long_thread_the_first_and_latest_messages_are_kept(slack, channel, hear):
    thread_of(slack, CLAIM, *(f"Reply {n} {'word ' * 40}" for n in range(450)))
    for post in slack.history[:30]:
        post["files"] = [slack.share(f"{post['ts']}.txt", b"x")]
    message = await channel.with_thread(await hear(slack.mention, "sum up", thread_ts=ROOT))
    assert message.quoted.startswith(f"U2: {CLAIM}\n\n{LEFT_OUT}")
    assert "Reply 449" in message.quoted and len(message.quoted) < MOST_CHARS + 200
    assert [file.name for file in message.attachments] == [f"1.{n:06}.txt" for n in range(21, 31)]


async def test_a_thread_is_read_only_for_a_mention_inside_it(slack, channel, hear):
    for message in (
        await hear(slack.say, f"<@{BOT}> at the top"),
        await hear(slack.say, "no mention", thread_ts=ROOT),
        await hear(slack.dm, "private", thread_ts=ROOT),
        await hear(slack.command, "slash"),
    ):
        assert await channel.with_thread(message) == message
    assert "conversations.replies" not in {call.method for call in slack.calls}


async def test_a_refused_thread_is_a_sentence_and_refused_names_are_ids(slack, channel, hear):
    thread_of(slack, CLAIM)
    mention = await hear(slack.mention, "true?", thread_ts=ROOT)
    slack.scopes.remove("users:read")
    assert (await channel.with_thread(mention)).quoted == f"U2: {CLAIM}"
    slack.fail("conversations.replies", 429, "ratelimited", retry_after=60)
    with pytest.raises(ChatError, match="Ask again in a minute"):
        await channel.with_thread(mention)
    slack.scopes.remove("channels:history")
    with pytest.raises(ChatError, match=r"read this thread \(missing_scope\). Paste the text"):
        await channel.with_thread(mention)


async def test_an_edit_that_adds_the_mention_has_one_key_of_its_own(slack, hear):
    event = await asyncio.to_thread(slack.say, "when was it sold?")
    change = await hear(slack.edit, event, f"<@{BOT}> when was it sold?")
    mention = await hear(lambda: None)
    assert change == mention
    assert (change.text, change.edited, change.addressed) == ("when was it sold?", True, True)
    assert (change.place, change.message_id) == (Place(CHANNEL, event["ts"]), event["ts"])
    assert change.key != (await hear(slack.event, event | {"type": "app_mention"})).key


async def test_a_change_that_leaves_the_words_is_no_edit(slack, hear):
    await hear(slack.dm, "See https://a.example")
    await asyncio.to_thread(slack.edit, slack.history[0], "See https://a.example")
    assert (await hear(slack.dm, "next")).text == "next"


async def test_a_thumb_on_the_bots_message_is_a_press_in_its_thread(slack, channel, hear):
    here = Place(CHANNEL, ROOT)
    number = await channel.send(here, *channel.split(literal("Answer")))
    item = {"type": "message", "channel": CHANNEL, "ts": ROOT}
    on_a_colleague = {"type": "reaction_added", "user": USER, "item": item, "item_user": "U2"}
    await asyncio.to_thread(slack.event, on_a_colleague | {"reaction": "+1"})
    await asyncio.to_thread(slack.react, "tada", slack.messages[0])
    down = await hear(slack.react, "-1::skin-tone-3", slack.messages[0])
    assert (down.press, down.replies_to) == (Press("down", "", number), number)
    assert (down.place, down.addressed, down.sender) == (here, False, USER)
    slack.users["U9"] = {"team_id": "T9"}
    shared = [
        await hear(slack.react, "+1", slack.messages[0], user=u, shared=True) for u in ("U2", "U9")
    ]
    assert [(m.press.action, await channel.is_member(m)) for m in shared] == [
        ("up", True),
        ("up", False),
    ]


async def test_opening_the_app_and_inviting_it_are_commands(slack, hear):
    await asyncio.to_thread(slack.open_app, tab="home")
    await asyncio.to_thread(slack.invite, "C2", member="U5")
    first, again, other = [await hear(slack.open_app, user=user) for user in (USER, USER, "U2")]
    assert (first.command, first.place, first.private) == ("welcome", Place(dm_of(USER)), True)
    assert first.key == again.key != other.key
    joined = await hear(slack.invite, "C2")
    assert (joined.command, joined.place, joined.workspace) == ("joined", Place("C2"), TEAM)


async def test_the_shortcut_checks_a_message_in_its_thread(slack, channel, hear):
    files = [slack.share("chart.png", b"x")]
    post = await asyncio.to_thread(slack.say, CLAIM, user="U2", files=files)
    message = await hear(slack.shortcut, "Fact-check", post)
    assert (message.command, message.text, message.quoted) == ("check", "", CLAIM)
    assert (message.sender, message.place) == (USER, Place(CHANNEL, post["ts"]))
    assert [file.is_quoted for file in message.attachments] == [True]
    await channel.send(message.aside, *channel.split(literal("Only for you")))
    assert slack.messages[0].ephemeral
