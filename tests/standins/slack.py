"""Slack's Web API and Socket Mode, with their limits and errors.

with Slack() as slack:  # start the bot with `slack.env`
    slack.mention("How long do heat pumps last?")  # or .dm(...), .command(...)
    answer = slack.wait_for("Sources")
"""

import html
import itertools
import re
import time

from aiohttp import web
from markdown_it import MarkdownIt

from tests.standins.chat import Call, ChatServer, Message, Refusal

BOT_TOKEN, APP_TOKEN = "xoxb-stand-in-bot-token", "xapp-stand-in-app-token"
TEAM, BOT, USER, CHANNEL = "T1", "UBOT", "U1", "C1"
ACK_SECONDS = 3


def dm_of(user):
    return f"D{user}"


class Slack(ChatServer):
    """The bot is a member of `joined`, and of every DM with it."""

    def __init__(self, gap=0.0):
        super().__init__(gap)
        self.joined = {CHANNEL}
        self._numbers = itertools.count(1)
        self._socket = None
        self._acks = set()
        self._hooks = []  # each response_url's channel and uses left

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
        self.event(event)
        return event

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
        self._hooks.append([channel, 5])
        payload = {"command": "/research", "text": text, "channel_id": channel, "user_id": user}
        payload |= {"team_id": team, "trigger_id": self._timestamp()}
        payload["response_url"] = f"{self.url}/hooks/{len(self._hooks) - 1}"
        self._deliver("slash_commands", payload)

    def routes(self):
        return [
            web.post("/api/{method}", self._api),
            web.post("/hooks/{number}", self._hook),
            web.get("/socket", self._connect),
        ]

    def _timestamp(self):
        return f"{int(time.time())}.{next(self._numbers):06}"

    def _deliver(self, kind, payload, **fields):
        """Waits for the bot to connect, and fails unless it acknowledges in time."""
        self.wait_until(lambda: self._socket is not None, timeout=30)
        envelope = {"type": kind, "envelope_id": self._timestamp(), "payload": payload, **fields}
        self.call(self._socket.send_json(envelope))
        self.wait_until(lambda: envelope["envelope_id"] in self._acks, ACK_SECONDS)

    async def _connect(self, request):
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
            if request.headers.get("Authorization") != f"Bearer {token}":
                raise Refusal(200, "invalid_auth")
            self._raise_fault(call.method, params)
            return web.json_response({"ok": True, **self._result(call.method, params)})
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
        hook[1] -= 1
        params = await request.json()
        self._add(hook[0], params).ephemeral = params.get("response_type") != "in_channel"
        return web.Response(text="ok")

    def _result(self, method, params):
        match method:
            case "auth.test":
                return {"user_id": BOT, "bot_id": "B1", "team_id": TEAM}
            case "apps.connections.open":
                return {"url": f"ws://127.0.0.1:{self.port}/socket"}
            case "conversations.open":
                return {"channel": {"id": dm_of(params["users"])}}
            case "chat.postMessage":
                return {"channel": params["channel"], "ts": self._post(params).id}
            case "chat.update":
                return {"channel": params["channel"], "ts": self._update(params).id}
        raise Refusal(200, "unknown_method")

    def _post(self, params):
        channel = params["channel"]
        if channel not in self.joined and not channel.startswith("DU"):
            raise Refusal(200, "not_in_channel" if channel[0] == "C" else "channel_not_found")
        if self._too_fast(channel):
            raise Refusal(429, "ratelimited", retry_after=1)
        return self._add(channel, params)

    def _add(self, channel, params):
        message = Message(self._timestamp(), channel, params.get("thread_ts"))
        message.show(params, *_read(params))
        self.messages.append(message)
        return message

    def _update(self, params):
        message = next((m for m in self.sent(params["channel"]) if m.id == params["ts"]), None)
        if message is None:
            raise Refusal(200, "message_not_found")
        if len(params.get("text", "").encode()) > 4000:
            raise Refusal(200, "msg_too_long")
        message.show(params, *_read(params))
        return message


def _read(params):
    """Check a message against the limits, and return its text, links, bold words and pings."""
    text, blocks = params.get("text", ""), params.get("blocks")
    if not (text or blocks):
        raise Refusal(200, "no_text")
    if not blocks:
        return html.unescape(text[:40_000]), [], [], _pings(text)
    if any(block["type"] != "markdown" or not block["text"] for block in blocks):
        raise Refusal(200, "invalid_blocks")
    markdown = "\n\n".join(block["text"] for block in blocks)
    if len(markdown) > 12_000:
        raise Refusal(200, "msg_blocks_too_long")
    # Slack documents escapes for these characters only, so any other backslash stays visible.
    strict = re.sub(
        r"\\(.)", lambda m: m[0] if m[1] in "\\`*_{}[]()#+-.!&" else "\\" + m[0], markdown
    )
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    if sum(token.level == 0 and token.nesting >= 0 for token in parser.parse(strict)) > 50:
        raise Refusal(200, "invalid_blocks")
    page = parser.render(strict)
    links = [html.unescape(link) for link in re.findall(r'<a href="([^"]*)"', page)]
    bold = [_words(words) for words in re.findall(r"<strong>(.*?)</strong>", page)]
    return _words(page), links, bold, _pings(text) + _pings(markdown) + _pings(_words(page))


def _words(page):
    return html.unescape(re.sub(r"<[^>]*>", "", page)).strip()


def _pings(text):
    return re.findall(r"<\\?[!@][^>]*>", text)
