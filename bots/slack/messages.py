"""Posting, changing and deleting the bot's own Slack messages."""

import logging
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from cachetools import LRUCache
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse
from slack_sdk.webhook.async_client import AsyncWebhookClient

from twosource.agent.runtime import network
from twosource.bots import channel
from twosource.bots.channel import Part, Place
from twosource.bots.slack import errors, formatting
from twosource.bots.slack.pane import Pane

log = logging.getLogger(__name__)

REMEMBERED = 500  # messages with buttons
REMEMBERED_THREADS = 10_000  # a reaction does not name its message's thread
NO_UNFURLS: dict[str, Any] = {"unfurl_links": False, "unfurl_media": False}
_BUTTON_BLOCKS = ("actions", "context_actions")


class Messages:
    def __init__(self, client: AsyncWebClient) -> None:
        self.pane = Pane(client)
        self.threads: LRUCache[tuple[str, str], str] = LRUCache(REMEMBERED_THREADS)
        self._client = client
        self._takes_thumbs = True
        # Slack has no call that removes buttons alone, so the rest has to be sent again.
        self._contents: LRUCache[tuple[str, str], Mapping[str, Any]] = LRUCache(REMEMBERED)

    async def send(self, place: Place, part: Part) -> str:
        if place.hook:
            await self._respond(place.hook, place.thread, part)
            return ""
        if part.checklist and self.pane.holds(place):
            return await self._begin(place, part)
        return await self._post(place, part)

    async def edit(self, place: Place, message_id: str, part: Part) -> None:
        if self.pane.holds(place):
            if part.checklist:
                self.pane.note(place, message_id)
            if await self.pane.append(place, message_id, part):
                return
            await self._leave_stream(place, message_id, is_over=not part.checklist)
        update = partial(self._client.chat_update, channel=place.chat, ts=message_id)
        await self._write(update, place, part)

    async def delete(self, place: Place, message_id: str) -> None:
        if self.pane.holds(place):
            await self._leave_stream(place, message_id, is_over=True)
        with errors.translated(sending=True), errors.unless("message_not_found"):
            await self._client.chat_delete(channel=place.chat, ts=message_id)

    def note_press(self, body: Mapping[str, Any]) -> None:
        """Remember a pressed message, which may be from before a restart."""
        if (message := body.get("message")) and message.get("blocks"):
            self._contents.setdefault((body["channel"]["id"], message["ts"]), message)

    async def remove_buttons(self, place: Place, message_id: str) -> None:
        key = place.chat, message_id
        with errors.translated():
            content = self._contents.get(key) or await self._fetch(place, message_id)
            blocks = content.get("blocks") or []
            rest = [block for block in blocks if block["type"] not in _BUTTON_BLOCKS]
            if rest != blocks:
                await self._client.chat_update(
                    channel=place.chat, ts=message_id, text=content["text"], blocks=rest
                )
        self._contents.pop(key, None)

    async def _begin(self, place: Place, part: Part) -> str:
        """Post progress in the agent pane: as a stream, or else as a plain message."""
        await self.pane.begin(place)
        try:
            if not (message_id := await self.pane.start(place, part)):
                message_id = await self._post(place, part)
                self.pane.note_plain(place, message_id)
        except channel.ChatError:
            with suppress(channel.ChatError):
                await self.pane.end(place, "")
            raise
        self.pane.note(place, message_id)
        return message_id

    async def _leave_stream(self, place: Place, message_id: str, *, is_over: bool) -> None:
        await self.pane.stop(place, message_id)
        if is_over:
            await self.pane.end(place, message_id)

    async def _post(self, place: Place, part: Part) -> str:
        post = partial(
            self._client.chat_postMessage, channel=place.chat, thread_ts=place.thread, **NO_UNFURLS
        )
        message_id = await self._write(post, place, part)
        if place.thread:
            self.threads[place.chat, message_id] = place.thread
        return message_id

    async def _fetch(self, place: Place, message_id: str) -> Mapping[str, Any]:
        page = await self._client.conversations_replies(
            channel=place.chat, ts=message_id, oldest=message_id, latest=message_id, inclusive=True
        )
        return next((each for each in page["messages"] if each["ts"] == message_id), {})

    async def _write(
        self, call: Callable[..., Awaitable[AsyncSlackResponse]], place: Place, part: Part
    ) -> str:
        """Post or edit, with ordinary buttons where Slack refuses its own thumbs."""

        async def attempt(thumbs: bool) -> str:
            content = formatting.render(part, thumbs=thumbs)
            with errors.translated(sending=True):
                message_id = str((await call(**content))["ts"])
            self._contents.pop((place.chat, message_id), None)
            if part.buttons:
                self._contents[place.chat, message_id] = content
            return message_id

        if not (self._takes_thumbs and formatting.has_feedback(part.buttons)) or part.plain:
            return await attempt(thumbs=False)
        try:
            return await attempt(thumbs=True)
        except (channel.SlowDown, channel.Unreachable, channel.CannotPost):
            raise
        except channel.ChatError as refusal:
            log.info("Slack refused a message with its feedback buttons: %s", refusal)
        message_id = await attempt(thumbs=False)
        self._takes_thumbs = False  # they were the only difference
        return message_id

    async def _respond(self, hook: str, thread: str | None, part: Part) -> None:
        """Post to a response_url, for the sender's eyes only."""
        client = self._client
        webhook = AsyncWebhookClient(
            hook, ssl=client.ssl, session=client.session, retry_handlers=[]
        )
        webhook.proxy = network.proxy_for(hook, socks=False)
        content = formatting.render(part, for_hook=True) | NO_UNFURLS
        # Left to itself, the reply to a press would replace the message that has the button.
        content |= {"response_type": "ephemeral", "replace_original": False}
        with errors.translated(sending=True):
            response = await webhook.send_dict(content | ({"thread_ts": thread} if thread else {}))
        if response.status_code >= 500:  # a hook answers so to blocks that it does not take
            raise channel.FormatRefused(f"HTTP {response.status_code} from a response_url")
        if response.status_code != 200:
            raise errors.error(response.status_code, str(response.body), response.headers)
