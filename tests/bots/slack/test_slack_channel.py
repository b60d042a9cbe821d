"""The adapter alone, through slack-bolt."""

import asyncio
from dataclasses import replace
from urllib.parse import quote

import pytest
from yarl import URL

from standins.slack import CHANNEL, TEAM, Slack
from tests.bots.harness import bold, mark, table, text_of
from twosource.agent.report.document import Heading, Quotation, line, paragraph
from twosource.bots.channel import Button, CannotPost, ChatError, Place, Press
from twosource.bots.channel.text import literal
from twosource.bots.slack.downloads import is_slack

HERE = Place(CHANNEL, thread="1.5")


async def post(channel, *blocks):
    for part in channel.split(text_of(*blocks)):
        await channel.send(HERE, replace(part, buttons=(Button("Proof", "proof"),)))


async def test_thread_replies_get_through_and_say_whom_they_address(slack, hear):
    await asyncio.to_thread(slack.say, "lunch?")
    plain = await hear(slack.say, "and the second?", thread_ts="1.5")
    aside = await hear(slack.say, "<@U2> look", thread_ts="1.5")
    direct = await hear(slack.mention, "go on", thread_ts="1.5")
    flags = [(m.addressed, m.mentions_others, m.place) for m in (plain, aside, direct)]
    assert flags == [(False, False, HERE), (False, True, HERE), (True, False, HERE)]


async def test_every_delivery_of_a_mention_has_one_key(slack, hear):
    event = {"channel": CHANNEL, "user": "U1", "text": "<@UBOT> once", "ts": "1.1"}
    deliveries = (("message", 0), ("app_mention", 0), ("app_mention", 1))
    heard = [await hear(slack.event, event | {"type": kind}, retry=n) for kind, n in deliveries]
    assert heard[0] == heard[1] == heard[2]


async def test_a_forwarded_message_is_read_but_not_a_link_preview(slack, hear):
    posts = [{"is_share": True, "text": "See <https://a.example|this>"}, {"text": "Preview"}]
    message = await hear(slack.dm, "true?", attachments=posts)
    assert (message.text, message.quoted) == ("true?", "See this (https://a.example)")


async def test_a_press_is_acknowledged_and_its_aside_spares_the_message(slack, channel, hear):
    [part] = channel.split(literal("Answer"))
    buttons = (Button("One", "proof", "1"), Button("All", "proof"))
    number = await channel.send(HERE, replace(part, buttons=buttons))
    member = await hear(slack.press, "One")
    outsider = await hear(slack.press, "All", user="U9", team="T9")
    assert (member.press, member.place) == (Press("proof", "1", number), HERE)
    assert member.workspace == TEAM
    assert (outsider.press.value, outsider.sender, outsider.workspace) == ("", "U9", "T9")
    await channel.send(outsider.aside, *channel.split(literal("No")))
    await channel.edit(HERE, number, part)
    answer, refusal = slack.messages
    assert (answer.versions, answer.buttons) == (["Answer", "Answer"], {})
    assert (refusal.ephemeral, refusal.thread) == (True, HERE.thread)


async def test_files_and_voice_clips_are_fetched(slack, channel, hear):
    [page] = (await hear(slack.upload, "page.html", b"<p>Real")).attachments
    slack.redirect_files_to = slack.url
    [clip] = (await hear(slack.voice, b"sound")).attachments
    assert (page.is_voice, await channel.download(page)) == (False, b"<p>Real")
    assert (clip.is_voice, await channel.download(clip)) == (True, b"sound")


@pytest.mark.parametrize("name", ["report.pdf", "page.html"])
async def test_a_login_page_is_never_taken_for_the_file(slack, channel, hear, name):
    [file] = (await hear(slack.upload, name, b"content")).attachments
    slack.may_read_files = False
    slack.fail("files.info", 200, "missing_scope")
    for _ in range(2):
        with pytest.raises(ChatError, match=f"read {name}.*files:read"):
            await channel.download(file)


@pytest.mark.parametrize("size", [0, 21 << 20])
async def test_a_download_is_bounded_whatever_size_was_given(slack, channel, hear, size):
    [file] = (await hear(slack.upload, "big.pdf", bytes(21 << 20), size=size)).attachments
    with pytest.raises(ChatError, match="too big"):
        await channel.download(file)


async def test_the_token_follows_no_link_or_redirect_out_of_slack(slack, channel, hear):
    with Slack() as elsewhere:
        about = {"url_private_download": f"{elsewhere.url}/api/file"}
        [linked] = (await hear(slack.upload, "a.pdf", b"a", about=about)).attachments
        [moved] = (await hear(slack.upload, "b.pdf", b"b")).attachments
        slack.redirect_files_to = f"{elsewhere.url}/api/file?from="
        for file in (linked, moved):
            with pytest.raises(ChatError, match="outside Slack"):
                await channel.download(file)
        assert elsewhere.calls == []


def test_only_slacks_own_hosts_count_as_slack():
    api = URL("https://slack.com/api/")
    others = ("http://files.slack.com/", "https://slack.com.example/", "https://noslack.com/", "")
    assert is_slack(URL("https://files.slack.com/a"), api)
    assert not any(is_slack(URL(url), api) for url in others)


async def test_a_file_goes_to_its_thread_and_pings_nobody(slack, channel):
    await channel.send_file(HERE, "chart.png", b"\x89PNG", "<!channel> chart")
    [file] = slack.files
    assert (file.thread, file.data, file.pings) == (HERE.thread, b"\x89PNG", [])
    with pytest.raises(CannotPost):
        await channel.send_file(Place("C2"), "a.md", b"a")


async def test_workspace_admins_are_known(slack, channel):
    slack.admins.add("U5")
    assert [await channel.is_admin(HERE, user) for user in ("U5", "U6")] == [True, False]


async def test_thirty_headings_and_tables_arrive_in_order(slack, channel):
    sections = [
        block
        for n in range(30)
        for block in (Heading(text=f"Part {n}"), table(["A", "B"], [str(n), ""], ["- x", "y"]))
    ]
    await post(channel, *sections, paragraph("word " * 700))
    assert [b for m in slack.messages for b in m.bold] == [f"Part {n}" for n in range(30)]
    assert [table for m in slack.messages for table in m.tables] == [
        [["A", "B"], [str(n), ""], ["- x", "y"]] for n in range(30)
    ]
    assert sum(m.text.count("word") for m in slack.messages) == 700


@pytest.mark.parametrize("letters", [0, 300])
async def test_a_long_table_repeats_its_header_and_keeps_whole_links(slack, channel, letters):
    urls = [f"https://a.example/{n}#:~:text={quote('語' * letters)},a%2Db" for n in range(120)]
    rows = ([str(n), mark(n, url)] for n, url in enumerate(urls))
    await post(channel, table(["N", "Source"], *rows))
    found = [table for m in slack.messages for table in m.tables]
    assert all(table[0] == ["N", "Source"] for table in found)
    assert [row[0] for table in found for row in table[1:]] == [str(n) for n in range(120)]
    assert [link for m in slack.messages for link in m.links] == urls


async def test_a_table_past_slacks_limits_arrives_as_blocks(slack, channel):
    await post(channel, table(["h"] * 21, ["v"] * 21))
    await post(channel, table(["h"], ["z" * 13_000]))
    whole = "".join(m.text for m in slack.messages)
    assert (whole.count("h: v"), whole.count("z")) == (21, 13_000)


async def test_cells_and_quotes_stay_text(slack, channel):
    said = Quotation(spans=line("# one ", bold("two"), " <!here>"))
    blocks = table(["a | b"], ["<!channel> *x*"]), said, paragraph("After")
    await post(channel, *blocks)
    [part] = channel.split(text_of(*blocks))
    await channel.send(HERE, *channel.split(part.text, plain=True))
    rich, plain = slack.messages
    assert rich.tables == [[["a \u2223 b"], ["<\u2060!channel> *x*"]]]
    assert rich.quotes == ["\u2060# one two <\u2060!here>"]
    assert plain.text.replace("\u2060", "").startswith("a \u2223 b: <!channel> *x*\n")
    assert rich.pings == plain.pings == []


async def test_a_hook_gets_links_quotes_and_tables_in_sections(slack, channel, hear):
    hook = (await hear(slack.command, "proof")).aside
    said = line("It is ", bold("long"), " ", mark(1, "https://a.example/?a=1&b=|"))
    text = text_of(Quotation(spans=said), table(["A", "B"], ["x", "y"]), paragraph("word " * 1500))
    await channel.send(hook, *channel.split(text))
    [message] = slack.messages
    assert (message.links, message.bold) == (["https://a.example/?a=1&b=%7C"], ["long", "x"])
    assert message.quotes == ["It is long [1]"]
    assert "A: x\nB: y" in message.text and message.text.count("word") == 1500
