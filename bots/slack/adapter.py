"""The channel for Slack."""

import json
import logging
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from typing import Any

import aiohttp
from cachetools import TTLCache
from slack_sdk.web.async_client import AsyncWebClient

from twosource.agent.runtime import network
from twosource.bots import channel
from twosource.bots.channel import Attachment, Deliver, Incoming, Part, Place, Receiver, Update
from twosource.bots.slack import downloads, errors, formatting, incoming, pane, socket, threads
from twosource.bots.slack.messages import Messages

log = logging.getLogger(__name__)

CALL_SECONDS = 30
MEMBERS, MEMBER_SECONDS = 10_000, 600  # how many look-ups are remembered, and for how long
REACTIONS = {"👍": "+1", "👎": "-1", "👀": "eyes", "👌": "ok_hand", "🤔": "thinking_face"}


@asynccontextmanager
async def connect(bot_token: str, app_token: str, url: str) -> AsyncIterator["Slack"]:
    """Open the HTTP client and give the adapter, which has made no call yet."""
    context, timeout = network.ssl_context(), aiohttp.ClientTimeout(CALL_SECONDS)
    connector = aiohttp.TCPConnector(ssl=context)
    async with aiohttp.ClientSession(connector=connector, timeout=timeout) as session:
        client = AsyncWebClient(
            bot_token, f"{url}/api/", ssl=context, session=session, retry_handlers=[]
        )
        client.proxy = network.proxy_for(url, socks=False)
        yield Slack(client, app_token)


class Slack:
    name = "slack"
    calls_a_second = 100  # Slack's limits are for a channel or a method, and none is for all
    edit_gap = 1.25  # chat.update takes 50 a minute for the whole workspace
    group_help = "help_in_channels"
    split = staticmethod(formatting.split)

    def __init__(self, client: AsyncWebClient, app_token: str) -> None:
        self._client = client
        self._app_token = app_token
        self._me = self._workspace = ""
        self._organisation: str | None = None  # on Enterprise Grid
        self._unused_url: str | None = None
        self._members: TTLCache[str, bool] = TTLCache(MEMBERS, MEMBER_SECONDS)
        self._names: TTLCache[str, str] = TTLCache(MEMBERS, MEMBER_SECONDS)
        self._messages = Messages(client)

    async def login(self) -> None:
        scopes = await self.identify()
        self._messages.pane.is_agent = scopes is None or pane.SCOPE in scopes
        self._unused_url = await self.socket_url()

    async def identify(self) -> set[str] | None:
        """Check the bot token and learn who the bot is. Return its scopes, if Slack lists them."""
        fix = "copy the xoxb- token from OAuth & Permissions"
        async with errors.logging_in(self._client.base_url, "SLACK_BOT_TOKEN", fix):
            me = await self._client.auth_test()
            if not me.get("bot_id"):
                raise channel.ChatError("it is not a bot's")
        self._me, self._workspace = me["user_id"], me["team_id"]
        self._organisation = me.get("enterprise_id")
        scopes = {name.lower(): value for name, value in me.headers.items()}.get("x-oauth-scopes")
        return set(scopes.replace(",", " ").split()) if scopes else None

    async def socket_url(self) -> str:
        """Check the app token, and return a socket address, which is good for one connection."""
        fix = "make an xapp- token with connections:write, and turn on Socket Mode"
        async with errors.logging_in(self._client.base_url, "SLACK_APP_TOKEN", fix):
            opened = await self._client.apps_connections_open(app_token=self._app_token)
        return str(opened["url"])

    async def listen(self, receiver: Receiver) -> None:
        async def store(body: dict[str, Any]) -> bool:
            message = self._read(body)  # a channel's talk that is not for the bot is never stored
            if message is None:
                return True
            key = f"slack:update:{body.get('event_id') or message.key}"
            return await receiver.store([Update(key, json.dumps(body))])

        url, self._unused_url = self._unused_url or await self.socket_url(), None
        await socket.listen(self._client, self._app_token, url, store, receiver.connected)

    @contextmanager
    def decoder(self, deliver: Deliver) -> Iterator[Callable[[Update], None]]:
        yield lambda update: deliver([update], self.decode([update]))

    def decode(self, updates: Sequence[Update]) -> Incoming | None:
        return self._read(json.loads(updates[0].payload))

    async def with_thread(self, message: Incoming) -> Incoming:
        return await threads.with_thread(self._client, message, self._me, self._name)

    def spell(self, command: str, *, private: bool) -> str:
        return "/research" if command == "research" else f"/research {command}"

    def gap(self, place: Place) -> float:
        return 1.0

    async def send(self, place: Place, part: Part) -> str:
        return await self._messages.send(place, part)

    async def edit(self, place: Place, message_id: str, part: Part) -> None:
        await self._messages.edit(place, message_id, part)

    async def delete(self, place: Place, message_id: str) -> None:
        await self._messages.delete(place, message_id)

    async def remove_buttons(self, place: Place, message_id: str) -> None:
        await self._messages.remove_buttons(place, message_id)

    async def react(self, place: Place, message_id: str, emoji: str) -> None:
        if emoji not in REACTIONS:
            raise channel.ChatError(f"Slack's name for {emoji} is not known")
        with errors.translated(), errors.unless("already_reacted"):
            await self._client.reactions_add(
                channel=place.chat, timestamp=message_id, name=REACTIONS[emoji]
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
        if attachment.content is not None:
            return attachment.content.encode()
        return await downloads.download(self._client, attachment)

    async def is_member(self, message: Incoming) -> bool:
        """Tell whether the sender is in the app's workspace, or in its Enterprise Grid."""
        if message.workspace and message.workspace in (self._workspace, self._organisation):
            return True
        is_reaction = message.press and not message.addressed  # which names no workspace
        if not (self._organisation or is_reaction):
            return False
        # On Grid a payload names any one of the sender's workspaces, so ask about the person.
        if (known := self._members.get(message.sender)) is None:
            known = self._members[message.sender] = self._is_ours(await self._user(message.sender))
        return known

    async def is_admin(self, place: Place, sender: str) -> bool:
        user = await self._user(sender)
        grid = user.get("enterprise_user") or {}
        is_here = self._workspace in (user.get("team_id", self._workspace), *grid.get("teams", ()))
        roles = [user] * is_here + [grid] * self._is_ours(user)
        return any(role.get("is_admin") or role.get("is_owner") for role in roles)

    async def reaches(self, place: Place, sender: str) -> bool:
        if (await self._user(sender)).get("deleted"):
            return False
        if place.chat.startswith("D"):  # nobody leaves a direct conversation
            return True
        with suppress(channel.CannotPost):
            # A group DM would need one more scope to ask about.
            with errors.translated(), errors.unless("missing_scope"):
                chat = (await self._client.conversations_info(channel=place.chat))["channel"]
                return bool(chat.get("is_member") and not chat.get("is_archived"))
            return True
        return False

    async def time_zone(self, sender: str) -> str:
        return str((await self._user(sender)).get("tz") or "")

    async def set_menu(self, commands: Mapping[str, str]) -> None:
        """Do nothing: Slack takes its one command from the app's manifest."""

    def after(self, place: Place, message_id: str) -> Place:
        return replace(place, thread=place.thread or message_id)

    async def direct(self, sender: str) -> Place:
        with errors.translated():
            opened = await self._client.conversations_open(users=sender)
        return Place(opened["channel"]["id"])

    def _read(self, body: dict[str, Any]) -> Incoming | None:
        try:
            if body.get("type") == "block_actions":
                self._messages.note_press(body)
            message = incoming.read(body, self._me)
        except (LookupError, TypeError, AttributeError):
            log.exception("A payload from Slack cannot be read")
            return None
        if message and message.replies_to:
            thread = self._messages.threads.get((message.place.chat, message.replies_to))
            return replace(message, place=Place(message.place.chat, thread or message.replies_to))
        return message

    async def _user(self, sender: str) -> dict[str, Any]:
        with errors.translated():
            return dict((await self._client.users_info(user=sender))["user"])

    async def _name(self, sender: str) -> str:
        """Return what someone is called, or their id where Slack does not tell."""
        if (name := self._names.get(sender)) is None:
            user: dict[str, Any] = {}
            with suppress(channel.ChatError):
                user = await self._user(sender)
            name = self._names[sender] = user.get("real_name") or user.get("name") or sender
        return name

    def _is_ours(self, user: dict[str, Any]) -> bool:
        organisation = (user.get("enterprise_user") or user).get("enterprise_id")
        in_grid = bool(organisation) and organisation == self._organisation
        return in_grid or user.get("team_id") == self._workspace
