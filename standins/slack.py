"""Slack's Web API and Socket Mode, with their limits and errors.

with Slack() as slack:  # start the bot with `slack.env`
    slack.mention("How long do heat pumps last?")  # or .dm(...), .command(...)
    answer = slack.wait_for("Sources")
    slack.press("Proof")  # also .upload(...), .voice(...), .admins, .files
"""

import asyncio
import itertools
import mimetypes
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import yaml
from aiohttp import web

from standins.chat import Call, Refusal
from standins.slack_api import BOT, NEEDS, TEAM, WebApi, as_json, dm_of
from standins.slack_blocks import show

BOT_TOKEN, APP_TOKEN = "xoxb-stand-in-bot-token", "xapp-stand-in-app-token"
USER, CHANNEL = "U1", "C1"
ACK_SECONDS = 3
RETRY_SECONDS = (0, 60, 300)  # before each further delivery of an event
HOOK_USES, HOOK_SECONDS = 5, 1800
MANIFEST = Path(__file__).parents[1] / "docs" / "slack-manifest.yaml"
APP = yaml.safe_load(MANIFEST.read_text())
SCOPES = APP["oauth_config"]["scopes"]["bot"]
EVENTS = APP["settings"]["event_subscriptions"]["bot_events"]
# What an app has that was installed from the first release's manifest.
FIRST_SCOPES = {
    "app_mentions:read", "channels:history", "chat:write", "commands", "files:read", "files:write",
    "groups:history", "im:history", "im:write", "mpim:history", "users:read",
}  # fmt: skip
LOGIN_PAGE = "<!DOCTYPE html><title>Slack</title>Sign in to your workspace"


@dataclass
class Delivery:
    """One payload's fate. It is `settled` once it is acknowledged or Slack has given up."""

    kind: str
    payload: dict
    attempts: int = 0
    acknowledged: bool = False
    settled: bool = False


class Slack(WebApi):
    """The bot is a member of `joined`, and of every DM with it.

    By default a user's action waits for the bot, and fails unless it is acknowledged in time.
    With `lifelike` set it returns at once, and Slack's own rules apply: an event is tried again
    after each of `retry_seconds`, and a command or a press never is. See `deliveries`.
    """

    def __init__(self, gap=0.0):
        super().__init__(gap)
        self.joined = {CHANNEL}
        self.scopes = set(SCOPES)  # as every reply's header lists them
        self.lifelike = False
        self.rate_limits = False  # if set, each method takes only what A_MINUTE gives it
        self.minute = 60  # seconds
        self.takes_thumbs = True  # whether the workspace knows feedback_buttons
        self.page_size = 1000  # the most that conversations.replies gives at once
        self.sessions = {}  # the status of each in the agent pane, by chat and thread
        self.streams = {}  # by message id
        self.history = []  # what users have said
        self._retrying = []
        self.retry_seconds = RETRY_SECONDS
        self.deliveries = []
        self.enterprise = None  # the id of the Grid organisation, if the workspace is in one
        self.users = {}  # what users.info adds for each
        self.dead_tickets = 0  # how many of the next socket addresses never open
        self._tickets = set()
        self.may_read_files = True  # if not, a download is a login page with status 200
        self.redirect_files_to = None
        self._uploads = {}  # from users: each file's description and bytes
        self._pending = {}  # from the bot, not yet shared
        self._numbers = itertools.count(1)
        self._socket = None
        self._acks = set()
        self._hooks = []  # each response_url's channel, uses left, pressed message and expiry

    def __exit__(self, *details):
        for future in self._retrying:
            future.cancel()
        super().__exit__(*details)

    @property
    def env(self):
        return {
            "SLACK_BOT_TOKEN": BOT_TOKEN,
            "SLACK_APP_TOKEN": APP_TOKEN,
            "TWOSOURCE_SLACK_API_URL": self.url,
        }

    def mention(self, text, *, channel=CHANNEL, **fields):
        """Arrives as two events, as it does from Slack. Returns the event."""
        event = self.say(f"<@{BOT}> {text}", channel=channel, **fields)
        self.event(
            {k: v for k, v in event.items() if k != "channel_type"} | {"type": "app_mention"}
        )
        return event

    def dm(self, text, *, user=USER, **fields):
        return self.say(text, channel=dm_of(user), user=user, channel_type="im", **fields)

    def say(self, text, *, channel=CHANNEL, user=USER, **fields):
        event = {"type": "message", "channel": channel, "channel_type": "channel", "user": user}
        event |= {"team": TEAM, "text": text, "ts": self._timestamp(), **fields}
        self.history.append(event)
        self.event(event)
        return event

    def edit(self, event, text):
        """A user changes a message that `say` returned. A mention in it arrives as well."""
        before = {k: v for k, v in event.items() if not k.startswith("channel")}
        after = before | {"text": text, "edited": {"user": event["user"], "ts": self._timestamp()}}
        change = {"type": "message", "subtype": "message_changed", "ts": self._timestamp()}
        change |= {"channel": event["channel"], "channel_type": event["channel_type"]}
        self.event(change | {"message": after, "previous_message": before})
        if f"<@{BOT}>" in text and event["channel_type"] != "im":
            self.event(after | {"type": "app_mention", "channel": event["channel"]})

    def react(self, name, message, *, user=USER, **options):
        """A user adds a reaction, such as "-1", to one of the bot's messages."""
        item = {"type": "message", "channel": message.chat, "ts": message.id}
        self._tell("reaction_added", user, options, reaction=name, item=item, item_user=BOT)

    def open_app(self, *, user=USER, tab="messages"):
        self._tell("app_home_opened", user, channel=dm_of(user), tab=tab)

    def invite(self, channel, *, member=BOT, user=USER):
        if member == BOT:
            self.joined.add(channel)
        self._tell("member_joined_channel", member, channel=channel, team=TEAM, inviter=user)

    def stop_session(self, thread, *, user=USER):
        """A user presses the agent pane's own Stop, which ends the session's streams."""
        assert self.sessions[dm_of(user), thread] == "processing", "it shows no Stop"
        for stream in self.streams.values():
            if stream.message.thread == thread and stream.is_open:
                stream.ended = "stopped_by_user"
        self._tell("agent_session_stopped", user, channel=dm_of(user), thread_ts=thread)

    def shortcut(self, name, event, *, user=USER, team=TEAM):
        """A user picks one of the manifest's shortcuts from the menu of a message."""
        [chosen] = [each for each in APP["features"]["shortcuts"] if each["name"] == name]
        payload = {"type": "message_action", "callback_id": chosen["callback_id"]}
        payload |= {"user": {"id": user, "team_id": team}, "team": {"id": TEAM}}
        payload |= {"channel": {"id": event["channel"]}, "trigger_id": self._timestamp()}
        payload["message"] = {k: v for k, v in event.items() if not k.startswith("channel")}
        self._deliver("interactive", payload | {"response_url": self._new_hook(event["channel"])})

    def share(self, name, data, *, size=None, about=()):
        """Keep a user's file, and return it as a message lists it."""
        number = f"F{next(self._numbers)}"
        file = {"id": number, "name": name, "size": len(data) if size is None else size}
        file["mimetype"] = mimetypes.guess_type(name)[0] or "application/octet-stream"
        file |= {"url_private_download": f"{self.url}/files/{number}", **dict(about)}
        self._uploads[number] = file, data
        return file

    def event(self, event, *, retry=0, shared=False):
        payload = {
            "type": "event_callback",
            "team_id": TEAM,
            "event_id": f"Ev{next(self._numbers)}",
            "event": event,
            "authorizations": [{"team_id": TEAM, "user_id": BOT, "is_bot": True}],
            "is_ext_shared_channel": shared or event.get("team", TEAM) != TEAM,
        }
        self._deliver("events_api", payload, retry_attempt=retry)

    def command(self, text, *, channel=CHANNEL, user=USER, team=TEAM):
        payload = {"command": "/research", "text": text, "channel_id": channel, "user_id": user}
        payload |= {"team_id": team, "trigger_id": self._timestamp()}
        self._deliver("slash_commands", payload | {"response_url": self._new_hook(channel)})

    def upload(self, name, data, text="", *, channel=None, size=None, about=(), **fields):
        """A user shares a file: in a DM, or with a mention in `channel`."""
        file = self.share(name, data, size=size, about=about)
        fields |= {"subtype": "file_share", "files": [file]}
        return self.mention(text, channel=channel, **fields) if channel else self.dm(text, **fields)

    def voice(self, data, **fields):
        about = {"subtype": "slack_audio", "mimetype": "audio/mp4"}
        return self.upload("audio_message.m4a", data, about=about, **fields)

    def press(self, label, *, user=USER, team=TEAM, message=None):
        """Fails unless the bot acknowledges the press in time."""
        message = message or self.wait_for_button(label)
        action = message.buttons[label] | {"block_id": "b", "action_ts": self._timestamp()}
        container = {"type": "message", "message_ts": message.id, "channel_id": message.chat}
        container["is_ephemeral"] = message.ephemeral
        thread = {"thread_ts": message.thread} if message.thread else {}
        payload = {"type": "block_actions", "actions": [action], "container": container | thread}
        payload |= {"user": {"id": user, "team_id": team}, "team": {"id": TEAM}}
        payload |= {"channel": {"id": message.chat}, "trigger_id": self._timestamp()}
        if not message.ephemeral:
            payload["message"] = as_json(message)
        payload["response_url"] = self._new_hook(message.chat, message)
        self._deliver("interactive", payload)

    def disconnect(self, *, warn=False):
        """Drop the socket, or with `warn` ask the bot to replace it, as Slack often does."""
        socket = self.wait_until(lambda: self._socket is not None and [self._socket])[0]
        notice = {"type": "disconnect", "reason": "refresh_requested"}
        self.call(socket.send_json(notice) if warn else socket.close())
        self.wait_until(lambda: self._socket is not socket)

    def routes(self):
        return [
            web.route("*", "/api/{method}", self._api),
            web.get("/files/{id}", self._download),
            web.post("/upload/{id}", self._receive),
            web.post("/hooks/{number}", self._hook),
            web.get("/socket", self._connect),
        ]

    def _tell(self, kind, user, options=(), **fields):
        """Send an event, if the app subscribes to it and has its scope."""
        if kind in EVENTS and NEEDS.get(kind, "chat:write") in self.scopes:
            event = {"type": kind, "user": user, "event_ts": self._timestamp(), **fields}
            self.event(event, **dict(options))

    def _new_hook(self, channel, pressed=None):
        self._hooks.append([channel, HOOK_USES, pressed, time.monotonic() + HOOK_SECONDS])
        return f"{self.url}/hooks/{len(self._hooks) - 1}"

    async def _download(self, request):
        if self.redirect_files_to and "moved" not in request.query:
            raise web.HTTPFound(f"{self.redirect_files_to}{request.path}?moved=1")
        if not self.may_read_files or request.headers.get("Authorization") != f"Bearer {BOT_TOKEN}":
            return web.Response(text=LOGIN_PAGE, content_type="text/html")
        file, data = self._uploads[request.match_info["id"]]
        return web.Response(body=data, content_type=file["mimetype"])

    async def _receive(self, request):
        self._pending[request.match_info["id"]]["data"] = await request.read()
        return web.Response(text="OK")

    def _timestamp(self):
        return f"{int(time.time())}.{next(self._numbers):06}"

    def _deliver(self, kind, payload, **fields):
        if self.lifelike:
            self.deliveries.append(delivery := Delivery(kind, payload))
            work = self._deliver_with_retries(delivery)
            self._retrying.append(asyncio.run_coroutine_threadsafe(work, self.loop))
            return
        self.wait_until(lambda: self._socket is not None, timeout=30)
        envelope = {"type": kind, "envelope_id": self._timestamp(), "payload": payload, **fields}
        self.call(self._socket.send_json(envelope))
        self.wait_until(lambda: envelope["envelope_id"] in self._acks, ACK_SECONDS)

    async def _deliver_with_retries(self, delivery):
        pauses = self.retry_seconds if delivery.kind == "events_api" else ()
        for attempt, pause in enumerate((0, *pauses)):
            await asyncio.sleep(pause)
            delivery.attempts += 1
            number, socket = self._timestamp(), self._socket
            envelope = {"type": delivery.kind, "envelope_id": number, "payload": delivery.payload}
            deadline = time.monotonic() + ACK_SECONDS
            if socket is not None:
                with suppress(ConnectionError):
                    await socket.send_json(envelope | {"retry_attempt": attempt})
            while number not in self._acks and time.monotonic() < deadline:
                await asyncio.sleep(0.02)
            if number in self._acks:
                delivery.acknowledged = True
                break
        delivery.settled = True

    async def _connect(self, request):
        if self.down or request.query.get("ticket") not in self._tickets:
            raise web.HTTPRequestTimeout
        self._tickets.remove(request.query["ticket"])  # an address opens once
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello"})
        self._socket = socket
        try:
            async for frame in socket:
                self._acks.add(frame.json()["envelope_id"])
        finally:
            if self._socket is socket:
                self._socket = None
        return socket

    async def _api(self, request):
        is_json = request.content_type == "application/json"
        params = {**request.query, **(await request.json() if is_json else await request.post())}
        call = Call(request.match_info["method"], params)
        self.calls.append(call)
        token = APP_TOKEN if call.method == "apps.connections.open" else BOT_TOKEN
        try:
            if self.down:
                raise Refusal(503, "service_unavailable")
            if request.headers.get("Authorization") != f"Bearer {token}":
                raise Refusal(200, "invalid_auth")
            self._raise_fault(call.method, params)
            self._check_allowed(call)
            result = {"ok": True, **self._result(call.method, params)}
            return web.json_response(result, headers={"x-oauth-scopes": ",".join(self.scopes)})
        except Refusal as refusal:
            call.error = refusal.error
            wait = refusal.details.get("retry_after")
            return web.json_response(
                {"ok": False, "error": refusal.error},
                status=refusal.status,
                headers={"Retry-After": str(wait)} if wait else {},
            )

    async def _hook(self, request):
        hook = self._hooks[int(request.match_info["number"])]
        if not hook[1]:
            return web.Response(status=404, text="used_url")
        if time.monotonic() > hook[3]:
            return web.Response(status=404, text="expired_url")
        params = await request.json()
        self.calls.append(call := Call("response_url", params))
        try:
            self._raise_fault(call.method, params)
            if "markdown_text" in params or any(
                block["type"] == "markdown" for block in params.get("blocks", ())
            ):
                raise Refusal(500, "")
            if hook[2] and params.get("replace_original", True):
                show(hook[2], params)
            else:
                self._add(hook[0], params).ephemeral = params.get("response_type") != "in_channel"
            hook[1] -= 1
        except Refusal as refusal:
            call.error = refusal.error or str(refusal.status)
            return web.Response(status=max(refusal.status, 400), text=refusal.error)
        return web.Response(text="ok")
