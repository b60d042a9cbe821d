"""Slack's Web API and Socket Mode, with their limits and errors.

with Slack() as slack:  # start the bot with `slack.env`
    slack.mention("How long do heat pumps last?")  # or .dm(...), .command(...)
    answer = slack.wait_for("Sources")
    slack.press("Proof")  # also .upload(...), .voice(...), .admins, .files
"""

import asyncio
import html
import itertools
import json
import math
import mimetypes
import time
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import yaml
from aiohttp import web

from standins.chat import Call, ChatServer, File, Message, Refusal
from standins.slack_blocks import find_pings, show
from standins.slack_streams import Stream

BOT_TOKEN, APP_TOKEN = "xoxb-stand-in-bot-token", "xapp-stand-in-app-token"
TEAM, BOT, USER, CHANNEL = "T1", "UBOT", "U1", "C1"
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
NEEDS = {  # the scope that a method or an event takes
    "agents.sessions.setStatus": "assistant:write",
    "conversations.open": "im:write",
    "files.info": "files:read",
    "files.getUploadURLExternal": "files:write",
    "reactions.add": "reactions:write",
    "users.info": "users:read",
    "reaction_added": "reactions:read",
    "member_joined_channel": "channels:read",
    "agent_session_stopped": "assistant:write",
}
HISTORY = {"C": "channels:history", "G": "groups:history", "D": "im:history"}
A_MINUTE = {"chat.update": 50, "chat.delete": 50, "conversations.replies": 50, "reactions.add": 50}
A_MINUTE |= {"chat.startStream": 20, "chat.stopStream": 20, "chat.appendStream": 100}
EMOJI = {"+1": "👍", "-1": "👎", "eyes": "👀", "ok_hand": "👌", "thinking_face": "🤔"}
LOGIN_PAGE = "<!DOCTYPE html><title>Slack</title>Sign in to your workspace"


@dataclass
class Delivery:
    """One payload's fate. It is `settled` once it is acknowledged or Slack has given up."""

    kind: str
    payload: dict
    attempts: int = 0
    acknowledged: bool = False
    settled: bool = False


def dm_of(user):
    return f"D{user}"


def _as_json(message):
    content = {name: message.params[name] for name in ("text", "blocks") if name in message.params}
    thread = {"thread_ts": message.thread} if message.thread else {}
    return {"type": "message", "user": BOT, "bot_id": "B1", "ts": message.id, **content, **thread}


class Slack(ChatServer):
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
            payload["message"] = _as_json(message)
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

    def _check_allowed(self, call):
        scope = NEEDS.get(call.method)
        if call.method == "conversations.replies":
            scope = HISTORY[call.params["channel"][0]]
        if scope and scope not in self.scopes:
            raise Refusal(200, "missing_scope")
        if self.rate_limits and call.method in A_MINUTE:
            same = (c.at for c in self.calls if c.method == call.method and not c.error)
            recent = [at for at in same if at > call.at - self.minute]
            if len(recent) > A_MINUTE[call.method]:
                wait = math.ceil(recent[0] + self.minute - call.at)
                raise Refusal(429, "ratelimited", retry_after=wait)
        kinds = {block["type"] for block in call.params.get("blocks") or ()}
        if "context_actions" in kinds and not self.takes_thumbs:
            raise Refusal(200, "invalid_blocks")

    def _result(self, method, params):
        match method:
            case "auth.test":
                grid = {"enterprise_id": self.enterprise} if self.enterprise else {}
                return {"user_id": BOT, "bot_id": "B1", "team_id": TEAM, **grid}
            case "apps.connections.open":
                ticket = self._timestamp()
                if self.dead_tickets:
                    self.dead_tickets -= 1
                else:
                    self._tickets.add(ticket)
                return {"url": f"{self.url.replace('http', 'ws', 1)}/socket?ticket={ticket}"}
            case "conversations.open":
                return {"channel": {"id": dm_of(params["users"])}}
            case "chat.postMessage":
                return {"channel": params["channel"], "ts": self._post(params).id}
            case "chat.update":
                return {"channel": params["channel"], "ts": self._update(params).id}
            case "chat.delete":
                self._editable(params).deleted = True
                return {"channel": params["channel"], "ts": params["ts"]}
            case "chat.startStream":
                return {"channel": params["channel"], "ts": self._start_stream(params).id}
            case "chat.appendStream":
                self._stream(params).append(params)
                return {"channel": params["channel"], "ts": params["ts"]}
            case "chat.stopStream":
                self._stream(params).stop()
                return {"channel": params["channel"], "ts": params["ts"]}
            case "agents.sessions.setStatus":
                if params["status"] not in ("processing", "active", "suspended", "closed"):
                    raise Refusal(200, "invalid_arguments")
                self.sessions[params["channel_id"], params["thread_ts"]] = params["status"]
                return {}
            case "conversations.replies":
                return self._replies(params)
            case "reactions.add":
                return self._react(params)
            case "users.info":
                user = {"id": params["user"], "is_admin": params["user"] in self.admins}
                return {"user": user | {"team_id": TEAM} | self.users.get(params["user"], {})}
            case "files.info" if params["file"] in self._uploads:
                return {"file": self._uploads[params["file"]][0]}
            case "files.info":
                raise Refusal(200, "file_not_found")
            case "files.getUploadURLExternal":
                if not int(params["length"]):
                    raise Refusal(200, "invalid_arguments")
                number = f"F{next(self._numbers)}"
                self._pending[number] = dict(params)
                return {"file_id": number, "upload_url": f"{self.url}/upload/{number}"}
            case "files.completeUploadExternal":
                return {
                    "files": [self._share(file, params) for file in json.loads(params["files"])]
                }
        raise Refusal(200, "unknown_method")

    def _posts(self, channel):
        self._check_member(channel)
        ours = [_as_json(message) for message in self.shown(channel) if not message.ephemeral]
        theirs = [event for event in self.history if event["channel"] == channel]
        return sorted(ours + theirs, key=lambda post: Decimal(post["ts"]))

    def _replies(self, params):
        """Give a page of a thread. Each page opens with the message that was asked for."""
        posts = self._posts(params["channel"])
        root = next((post for post in posts if post["ts"] == params["ts"]), None)
        if root is None:
            raise Refusal(200, "thread_not_found")
        oldest, latest = Decimal(params.get("oldest", 0)), Decimal(params.get("latest", "inf"))
        ends = (oldest, latest) if params.get("inclusive") in ("1", "true") else ()
        replies = [
            post
            for post in posts
            if post is not root and post.get("thread_ts") == root["ts"]
            if oldest < Decimal(post["ts"]) < latest or Decimal(post["ts"]) in ends
        ]
        start = int(params.get("cursor", 0))
        end = start + min(int(params.get("limit", 1000)), self.page_size)
        page = {"messages": [root, *replies[start:end]], "has_more": end < len(replies)}
        return page | ({"response_metadata": {"next_cursor": str(end)}} if page["has_more"] else {})

    def _react(self, params):
        if params["timestamp"] not in (post["ts"] for post in self._posts(params["channel"])):
            raise Refusal(200, "message_not_found")
        if params["name"] not in EMOJI:
            raise Refusal(200, "invalid_name")
        reaction = params["channel"], params["timestamp"], EMOJI[params["name"]]
        if reaction in self.reactions:
            raise Refusal(200, "already_reacted")
        self.reactions.append(reaction)
        return {}

    def _share(self, file, params):
        self._check_member(params["channel_id"])
        upload, caption = self._pending.pop(file["id"]), params.get("initial_comment", "")
        name, data = upload["filename"], upload["data"]
        place = params["channel_id"], params.get("thread_ts")
        picture = name.lower().endswith(".png")
        self.files.append(
            File(*place, name, data, html.unescape(caption), picture, find_pings(caption))
        )
        return file

    def _check_member(self, channel):
        if channel not in self.joined and not channel.startswith("DU"):
            raise Refusal(200, "not_in_channel" if channel[0] == "C" else "channel_not_found")

    def _post(self, params):
        channel = params["channel"]
        self._check_member(channel)
        if self._too_fast(channel):
            raise Refusal(429, "ratelimited", retry_after=1)
        return self._add(channel, params)

    def _add(self, channel, params):
        message = Message(self._timestamp(), channel, params.get("thread_ts"))
        show(message, params)
        self.messages.append(message)
        return message

    def _start_stream(self, params):
        channel = params["channel"]
        self._check_member(channel)
        if not params.get("thread_ts"):
            raise Refusal(200, "invalid_arguments")
        if not (channel.startswith("D") or params.get("recipient_team_id")):
            raise Refusal(200, "missing_recipient_team_id")
        stream = Stream(message := Message(self._timestamp(), channel, params["thread_ts"]))
        stream.append(params)
        self.streams[message.id] = stream
        self.messages.append(message)
        return message

    def _stream(self, params):
        if (stream := self.streams.get(self._find(params).id)) is None:
            raise Refusal(200, "message_not_in_streaming_state")
        return stream

    def _find(self, params):
        lasting = (m for m in self.shown(params["channel"]) if not m.ephemeral)
        if (message := next((m for m in lasting if m.id == params["ts"]), None)) is None:
            raise Refusal(200, "message_not_found")
        return message

    def _editable(self, params):
        message = self._find(params)
        if message.id in self.streams and self.streams[message.id].is_open:
            raise Refusal(200, "streaming_state_conflict")
        return message

    def _update(self, params):
        message = self._editable(params)
        if len(params.get("text", "").encode()) > 4000:
            raise Refusal(200, "msg_too_long")
        show(message, params)
        return message
