"""The channel for Slack."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any

import aiohttp
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse
from slack_sdk.webhook.async_client import AsyncWebhookClient

from twosource.agent import UsageError
from twosource.bots import channel
from twosource.bots.channel import Attachment, Part, Place, Receiver
from twosource.bots.slack import downloads, errors, formatting, incoming

log = logging.getLogger(__name__)

CALL_SECONDS = 30
START_SECONDS = 10
NO_UNFURLS: dict[str, Any] = {"unfurl_links": False, "unfurl_media": False}
_UNREACHABLE = "Slack cannot be reached: check the network and TWOSOURCE_SLACK_API_URL."


@asynccontextmanager
async def connect(bot_token: str, app_token: str, url: str) -> AsyncIterator["Slack"]:
    """Check both tokens: left alone, bolt would retry a bad one for ever."""
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(CALL_SECONDS)) as session:
        client = AsyncWebClient(bot_token, f"{url}/api/", session=session, retry_handlers=[])
        async with _starting("SLACK_BOT_TOKEN", "copy the xoxb- token from OAuth & Permissions"):
            me = await client.auth_test()
        async with _starting("SLACK_APP_TOKEN", "make an xapp- token with connections:write"):
            socket = await client.apps_connections_open(app_token=app_token)
        yield Slack(client, me, app_token, socket["url"])


class Slack:
    name = "slack"
    calls_a_second = 100  # Slack's limits are for a channel or a method, and none is for all
    edit_gap = 1.25  # chat.update takes 50 a minute for the whole workspace
    split = staticmethod(formatting.split)

    def __init__(
        self, client: AsyncWebClient, me: AsyncSlackResponse, app_token: str, socket_url: str
    ) -> None:
        self.workspace: str = me["team_id"]
        self._client = client
        self._me = me
        self._app_token = app_token
        self._socket_url = socket_url

    @asynccontextmanager
    async def listen(self, receive: Receiver) -> AsyncIterator[None]:
        handler = AsyncSocketModeHandler(self._app(receive), self._app_token)
        handler.client.wss_uri = self._socket_url
        try:
            async with _starting("SLACK_APP_TOKEN", "turn on Socket Mode"):
                await handler.connect_async()  # type: ignore[no-untyped-call]
            log.info("Listening on Slack in workspace %s", self.workspace)
            yield
        finally:
            await handler.close_async()  # type: ignore[no-untyped-call]

    def gap(self, place: Place) -> float:
        return 1.0

    async def send(self, place: Place, part: Part) -> str:
        content = formatting.render(part) | NO_UNFURLS
        with errors.translated(sending=True):
            if place.hook:
                await self._respond(place.hook, place.thread, content)
                return ""
            sent = await self._client.chat_postMessage(
                channel=place.chat, thread_ts=place.thread, **content
            )
        return str(sent["ts"])

    async def edit(self, place: Place, message_id: str, part: Part) -> None:
        with errors.translated():
            await self._client.chat_update(
                channel=place.chat, ts=message_id, **formatting.render(part)
            )

    async def send_file(self, place: Place, name: str, data: bytes, caption: str = "") -> None:
        if place.hook:
            raise channel.CannotPost("a file cannot be shown to one member of a channel")
        with errors.translated(sending=True):
            await self._client.files_upload_v2(
                channel=place.chat,
                thread_ts=place.thread,
                filename=name,
                file=data,
                initial_comment=formatting.caption(caption) or None,
            )

    async def download(self, attachment: Attachment) -> bytes:
        return await downloads.download(self._client, attachment)

    async def is_admin(self, place: Place, sender: str) -> bool:
        with errors.translated():
            user = (await self._client.users_info(user=sender))["user"]
        ours = user.get("team_id", self.workspace) == self.workspace
        return ours and bool(user.get("is_admin") or user.get("is_owner"))

    async def set_menu(self, commands: Mapping[str, str]) -> None:
        """Slack takes its one command from the app's manifest, so there is nothing to set."""

    def after(self, place: Place, message_id: str) -> Place:
        return replace(place, thread=place.thread or message_id)

    async def direct(self, sender: str) -> Place:
        with errors.translated():
            opened = await self._client.conversations_open(users=sender)
        return Place(opened["channel"]["id"])

    def _app(self, receive: Receiver) -> AsyncApp:
        async def on_command(ack: AsyncAck, body: dict[str, Any]) -> None:
            await ack()
            receive(incoming.read_command(body))

        async def on_press(ack: AsyncAck, body: dict[str, Any]) -> None:
            await ack()
            receive(incoming.read_press(body))

        async def on_event(body: dict[str, Any]) -> None:
            if message := incoming.read_event(body, self._me["user_id"]):
                receive(message)

        # Bolt finds the client's own token in the environment, and warns that it goes unused.
        bolt_log = logging.getLogger("slack_bolt")
        bolt_log.addFilter(lambda record: "`token` will be unused" not in record.getMessage())
        app = AsyncApp(client=self._client, logger=bolt_log, request_verification_enabled=False)
        app.command(re.compile(""))(on_command)  # any name, in case /research was taken
        app.action(re.compile(""))(on_press)
        app.event(re.compile(""))(on_event)  # all of them: Slack retries what has no listener
        return app

    async def _respond(self, hook: str, thread: str | None, content: dict[str, Any]) -> None:
        webhook = AsyncWebhookClient(hook, session=self._client.session, retry_handlers=[])
        # Left to itself, the reply to a press would replace the message that has the button.
        content |= {"response_type": "ephemeral", "replace_original": False}
        response = await webhook.send_dict(content | ({"thread_ts": thread} if thread else {}))
        if response.status_code != 200:
            raise errors.error(response.status_code, str(response.body), response.headers)


@asynccontextmanager
async def _starting(setting: str, fix: str) -> AsyncIterator[None]:
    try:
        with errors.translated():
            async with asyncio.timeout(START_SECONDS):
                yield
    except (channel.Unreachable, channel.SlowDown):
        raise UsageError(_UNREACHABLE) from None
    except channel.ChatError as refusal:
        raise UsageError(f"Slack refused {setting} ({refusal}): {fix}.") from None
