"""The channel for Slack."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import replace
from typing import Any

import aiohttp
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse
from slack_sdk.webhook.async_client import AsyncWebhookClient

from twosource.agent import UsageError
from twosource.bots import channel
from twosource.bots.channel import Part, Place, Receiver
from twosource.bots.slack import formatting, incoming

log = logging.getLogger(__name__)

CALL_SECONDS = 30
START_SECONDS = 10
NO_UNFURLS: dict[str, Any] = {"unfurl_links": False, "unfurl_media": False}
_SHUT_OUT = ("not_in_channel", "channel_not_found", "is_archived", "restricted_action", "cannot_")
_BAD_FORMAT = ("invalid_blocks", "msg_blocks_too_long", "msg_too_long", "invalid_arguments")
_OUTAGE = ("internal_error", "fatal_error", "service_unavailable", "request_timeout")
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
        with _translated():
            if place.hook:
                await self._respond(place.hook, content)
                return ""
            sent = await self._client.chat_postMessage(
                channel=place.chat, thread_ts=place.thread, **content
            )
        return str(sent["ts"])

    async def edit(self, place: Place, message_id: str, part: Part) -> None:
        with _translated():
            await self._client.chat_update(
                channel=place.chat, ts=message_id, **formatting.render(part)
            )

    def after(self, place: Place, message_id: str) -> Place:
        return replace(place, thread=place.thread or message_id)

    async def direct(self, sender: str) -> Place:
        with _translated():
            opened = await self._client.conversations_open(users=sender)
        return Place(opened["channel"]["id"])

    def _app(self, receive: Receiver) -> AsyncApp:
        async def on_command(ack: AsyncAck, body: dict[str, Any]) -> None:
            await ack()
            receive(incoming.read_command(body))

        async def on_event(body: dict[str, Any]) -> None:
            if message := incoming.read_event(body, self._me["user_id"]):
                receive(message)

        # Bolt finds the client's own token in the environment, and warns that it goes unused.
        bolt_log = logging.getLogger("slack_bolt")
        bolt_log.addFilter(lambda record: "`token` will be unused" not in record.getMessage())
        app = AsyncApp(client=self._client, logger=bolt_log, request_verification_enabled=False)
        app.command(re.compile(""))(on_command)  # any name, in case /research was taken
        app.event(re.compile(""))(on_event)  # all of them: Slack retries what has no listener
        return app

    async def _respond(self, hook: str, content: dict[str, Any]) -> None:
        webhook = AsyncWebhookClient(hook, session=self._client.session, retry_handlers=[])
        response = await webhook.send_dict(content | {"response_type": "ephemeral"})
        if response.status_code != 200:
            raise _error(response.status_code, str(response.body), response.headers)


@asynccontextmanager
async def _starting(setting: str, fix: str) -> AsyncIterator[None]:
    try:
        with _translated():
            async with asyncio.timeout(START_SECONDS):
                yield
    except (channel.Unreachable, channel.SlowDown):
        raise UsageError(_UNREACHABLE) from None
    except channel.ChatError as refusal:
        raise UsageError(f"Slack refused {setting} ({refusal}): {fix}.") from None


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except SlackApiError as failure:
        response = failure.response
        data = getattr(response, "data", None)
        if not isinstance(data, dict) or "error" not in data:
            raise channel.Unreachable("the answer did not come from Slack's API") from None
        raise _error(response.status_code, str(data["error"]), response.headers) from None
    except (aiohttp.ClientError, TimeoutError) as failure:
        raise channel.Unreachable(type(failure).__name__) from None


def _error(status: int, code: str, headers: dict[str, Any]) -> channel.ChatError:
    if status == 429 or code == "ratelimited":
        wait = {name.lower(): value for name, value in headers.items()}.get("retry-after", 1)
        return channel.SlowDown(float(wait))
    if status >= 500 or code in _OUTAGE:
        return channel.Unreachable(code)
    if code.startswith(_SHUT_OUT):
        return channel.CannotPost(code)
    if code.startswith(_BAD_FORMAT):
        return channel.FormatRefused(code)
    return channel.ChatError(code)
