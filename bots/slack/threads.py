"""What was said in a thread before the bot was mentioned in it."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from slack_sdk.web.async_client import AsyncWebClient

from twosource.agent.conversation.uploads import MOST_FILES
from twosource.bots.channel import ChatError, Incoming, SlowDown, Unreachable
from twosource.bots.slack import content
from twosource.bots.slack.content import Post
from twosource.bots.slack.errors import translated

PAGE, MOST_PAGES = 200, 5
MOST_CHARS, ROOT_CHARS = 8000, 4000
MOST_MESSAGES = 100
READ_SECONDS = 15

LEFT_OUT = "[Some messages of this long thread are left out here.]"
PASTE = "Paste the text into your message instead."
REFUSED = "Slack would not let me read this thread ({reason}). " + PASTE
BUSY = "Slack did not give me this thread just now. Ask again in a minute. " + PASTE


async def with_thread(
    client: AsyncWebClient, message: Incoming, me: str, name_of: Callable[[str], Awaitable[str]]
) -> Incoming:
    """Quote the thread's first message, its latest ones and its newest files."""
    is_reply = message.message_id and message.place.thread not in (None, message.message_id)
    if message.private or not (is_reply and message.addressed):
        return message
    try:
        with translated():
            async with asyncio.timeout(READ_SECONDS):
                posts, is_whole = await _earlier(client, message, me)
                quotes = [content.quote(post) for post in posts]
                words = await _transcript(posts, [words for words, _ in quotes], name_of)
    except (SlowDown, Unreachable):
        raise ChatError(BUSY) from None
    except ChatError as refusal:
        raise ChatError(REFUSED.format(reason=refusal)) from None
    known = {file.id for file in message.attachments}
    found = {file.id: file for _, files in quotes for file in files if file.id not in known}
    room = max(0, MOST_FILES - len(message.attachments))
    newest = list(found.values())[max(0, len(found) - room) :]
    quoted = "\n\n".join(filter(None, (words, "" if is_whole else LEFT_OUT, message.quoted)))
    return replace(message, quoted=quoted, attachments=(*message.attachments, *newest))


async def _earlier(client: AsyncWebClient, message: Incoming, me: str) -> tuple[list[Post], bool]:
    """Return people's messages, oldest first, and whether the thread was read to its end.

    Another app's message counts only as the first, which is what the thread is about.
    """
    root, cursor = str(message.place.thread), None
    posts: dict[str, Post] = {}  # each page repeats the first message
    for _ in range(MOST_PAGES):
        page = await client.conversations_replies(
            channel=message.place.chat,
            ts=root,
            latest=message.message_id,
            limit=PAGE,
            cursor=cursor,
        )
        for post in page["messages"]:
            is_wanted = post["ts"] == root or not post.get("bot_id")
            if is_wanted and post.get("user") != me and post["ts"] != message.message_id:
                posts[post["ts"]] = post
        if not (cursor := (page["response_metadata"] or {}).get("next_cursor")):
            break
    return list(posts.values()), not cursor


async def _transcript(
    posts: list[Post], texts: list[str], name_of: Callable[[str], Awaitable[str]]
) -> str:
    said = [(post, text) for post, text in zip(posts, texts, strict=True) if text]
    if not said:
        return ""

    async def line(post: Post, text: str, most: int) -> str:
        author = await name_of(post["user"]) if "user" in post else post.get("username", "An app")
        whole = f"{author}: {text}"
        return whole if len(whole) <= most else f"{whole[: most - 1]}…"

    first = await line(*said[0], ROOT_CHARS if said[1:] else MOST_CHARS)
    room = MOST_CHARS - len(first)
    latest: list[str] = []
    for post, text in reversed(said[1:][-MOST_MESSAGES:]):
        if latest and len(text) > room:
            break
        latest.insert(0, await line(post, text, max(room, 1)))
        room -= len(latest[0]) + 2
    gap = [LEFT_OUT] * (len(latest) < len(said) - 1)
    return "\n\n".join([first, *gap, *latest])
