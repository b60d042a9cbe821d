"""Progress in Slack's agent pane: a session's status, and a stream of tasks.

Whatever Slack refuses here, the same message goes on as a plain one that is edited.
"""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from cachetools import LRUCache
from slack_sdk.web.async_client import AsyncWebClient

from twosource.bots.channel import ChatError, Checklist, Part, Place, SlowDown, Unreachable
from twosource.bots.channel.text import defuse
from twosource.bots.slack import formatting
from twosource.bots.slack.errors import translated, unless

log = logging.getLogger(__name__)

SCOPE = "assistant:write"  # which an app has if it is declared as an agent
FIELD_CHARS = 256
STATUS_SECONDS = 2  # the first message waits for it
REMEMBERED = 1000
_NO_STREAM = ("message_not_in_streaming_state", "stopped_by_user", "message_not_found")

Key = tuple[str, str]  # a chat and a message


class Pane:
    def __init__(self, client: AsyncWebClient) -> None:
        self.is_agent = False
        self._client = client
        self._streams: LRUCache[Key, Part] = LRUCache(REMEMBERED)  # what each open one shows
        self._plain: LRUCache[Key, bool] = LRUCache(REMEMBERED)  # known to be no open stream
        self._working: LRUCache[Key, str | None] = LRUCache(REMEMBERED)  # and in which thread

    def holds(self, place: Place) -> bool:
        """Tell whether a place is in the pane, whose sessions are the threads of a DM."""
        return self.is_agent and bool(place.thread) and place.chat.startswith("D")

    async def begin(self, place: Place) -> None:
        """Show that the session is busy, which gives it Slack's own Stop."""
        with _optional("a session's status"):
            async with asyncio.timeout(STATUS_SECONDS):
                await self._set_status(place, "processing")

    def note(self, place: Place, message_id: str) -> None:
        """Note that a message shows work under way."""
        self._working[place.chat, message_id] = place.thread

    def note_plain(self, place: Place, message_id: str) -> None:
        """Note that a message was not posted as a stream."""
        self._plain[place.chat, message_id] = True

    async def end(self, place: Place, message_id: str) -> None:
        """Free the session unless other work goes on in it. Raises only what may pass."""
        self._working.pop((place.chat, message_id), None)
        sessions = {(chat, thread) for (chat, _), thread in self._working.items()}
        if (place.chat, place.thread) not in sessions:
            with _optional("a session's status", SlowDown, Unreachable):
                await self._set_status(place, "active")

    async def start(self, place: Place, part: Part) -> str | None:
        """Post a part's checklist as a stream, and return its id. None if that cannot be."""
        if not (chunks := _chunks(part.checklist)) or part.plain:
            return None
        if part.buttons:
            chunks.append({"type": "blocks", "blocks": formatting.button_blocks(part.buttons)})
        with _optional("a stream"):
            started = await self._client.chat_startStream(
                channel=place.chat,
                thread_ts=str(place.thread),
                chunks=chunks,
                task_display_mode="plan",
            )
            self._streams[place.chat, started["ts"]] = part
            return str(started["ts"])
        return None

    async def append(self, place: Place, message_id: str, part: Part) -> bool:
        """Bring an open stream up to date. False if it cannot show this part."""
        shown, chunks = self._streams.get((place.chat, message_id)), _chunks(part.checklist)
        if not (shown and chunks and shown.buttons == part.buttons):
            return False
        before = _chunks(shown.checklist)
        with _optional("a stream's update"):
            if new := [chunk for chunk in chunks if chunk not in before]:
                await self._client.chat_appendStream(channel=place.chat, ts=message_id, chunks=new)
            self._streams[place.chat, message_id] = part
            return True
        return False

    async def stop(self, place: Place, message_id: str) -> None:
        """Make a message editable. One from before a restart may still be a stream."""
        if (key := (place.chat, message_id)) not in self._plain:
            self._streams.pop(key, None)
            with _optional("a stream's end", SlowDown, Unreachable):
                with unless(*_NO_STREAM):
                    await self._client.chat_stopStream(channel=place.chat, ts=message_id)
                self._plain[key] = True

    async def _set_status(self, place: Place, status: str) -> None:
        await self._client.agents_sessions_setStatus(
            channel_id=place.chat, thread_ts=place.thread, status=status
        )


@contextmanager
def _optional(what: str, *passing: type[ChatError]) -> Iterator[None]:
    """Log a failure and go on, unless it is one of `passing`, which the caller tries again."""
    try:
        with translated():
            yield
    except passing:
        raise
    except ChatError as refusal:
        log.info("Slack refused %s: %s", what, refusal)


def _chunks(checklist: Checklist | None) -> list[dict[str, Any]]:
    """Write a checklist as chunks, or none if a field would have to be cut short."""
    if checklist is None:
        return []
    chunks = [{"type": "plan_update", "title": defuse(checklist.title.replace("\n", " · "))}]
    for step in checklist.steps:
        task = {"type": "task_update", "id": step.id, "title": defuse(step.title)}
        task["status"] = "complete" if step.done else "in_progress"
        chunks.append(task | ({"details": defuse(step.details)} if step.details else {}))
    fits = all(len(field) <= FIELD_CHARS for chunk in chunks for field in chunk.values())
    return chunks if fits else []
