"""The methods of Slack's Web API, with their scopes, rate limits and errors."""

import html
import json
import math
from decimal import Decimal

from standins.chat import ChatServer, File, Message, Refusal
from standins.slack_blocks import find_pings, show
from standins.slack_streams import Stream

TEAM, BOT = "T1", "UBOT"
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
INFO = {"C": "channels:read", "G": "groups:read", "D": "im:read"}
A_MINUTE = {"chat.update": 50, "chat.delete": 50, "conversations.replies": 50, "reactions.add": 50}
A_MINUTE |= {"chat.startStream": 20, "chat.stopStream": 20, "chat.appendStream": 100}
EMOJI = {"+1": "👍", "-1": "👎", "eyes": "👀", "ok_hand": "👌", "thinking_face": "🤔"}


def dm_of(user):
    return f"D{user}"


def as_json(message):
    content = {name: message.params[name] for name in ("text", "blocks") if name in message.params}
    thread = {"thread_ts": message.thread} if message.thread else {}
    return {"type": "message", "user": BOT, "bot_id": "B1", "ts": message.id, **content, **thread}


class WebApi(ChatServer):
    """The part of `Slack` that answers the bot's calls. That class sets up their state."""

    def _check_allowed(self, call):
        scope = NEEDS.get(call.method)
        if call.method == "conversations.replies":
            scope = HISTORY[call.params["channel"][0]]
        if call.method == "conversations.info":
            scope = INFO[call.params["channel"][0]]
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
            case "conversations.info":
                if (chat := params["channel"])[0] != "C":  # only a public one is seen from outside
                    self._check_member(chat)
                is_member = chat in self.joined
                return {"channel": {"id": chat, "is_member": is_member, "is_archived": False}}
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
        ours = [as_json(message) for message in self.shown(channel) if not message.ephemeral]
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
