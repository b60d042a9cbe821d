"""The Telegram Bot API, with its limits and its errors.

with Telegram() as telegram:  # start the bot with `telegram.env`
    telegram.say("How long do heat pumps last?")
    answer = telegram.wait_for("Sources")
"""

import asyncio
import itertools
import json
import re
import time

from aiohttp import web

from tests.standins.chat import Call, ChatServer, Message, Refusal

TOKEN = "4242:AAstand-in-token_for-tests"
BOT = {"id": 4242, "is_bot": True, "first_name": "twosource", "username": "TwoSourceBot"}
USER, GROUP = 1001, -1002003
NESTED = ("entities", "reply_parameters", "link_preview_options", "allowed_updates")


def units(text):
    return len(text.encode("utf-16-le")) // 2


def bad(description):
    return Refusal(400, f"Bad Request: {description}")


class Telegram(ChatServer):
    def __init__(self, gap=0.0):
        super().__init__(gap)
        self._updates = []
        self._update_ids = itertools.count(1)
        self._message_ids = itertools.count(1)

    @property
    def env(self):
        return {
            "TELEGRAM_BOT_TOKEN": TOKEN,
            "TWOSOURCE_TELEGRAM_API_URL": self.url,
            "TWOSOURCE_TELEGRAM_ALLOW": f"{USER},{GROUP}",
        }

    def say(self, text, *, user=USER, chat=None, topic=None, **fields):
        """A user writes, by default in their private chat. Returns the message."""
        chat = chat or user
        message = {
            "message_id": next(self._message_ids),
            "date": int(time.time()),
            "chat": {"id": chat, "type": "private" if chat > 0 else "supergroup"},
            "from": {"id": user, "is_bot": False, "first_name": "User"},
            "text": text,
        }
        if command := re.match(r"/\w+(@\w+)?", text or ""):
            message["entities"] = [{"type": "bot_command", "offset": 0, "length": command.end()}]
        if topic:
            message |= {"message_thread_id": topic, "is_topic_message": True}
        message |= fields
        self.deliver(message=message)
        return message

    def deliver(self, **update):
        self.call(self._queue(update))

    def as_json(self, message):
        """One of the bot's messages, e.g. for `say(..., reply_to_message=)`."""
        chat = {"id": message.chat, "type": "private" if message.chat > 0 else "supergroup"}
        return {
            "message_id": message.id,
            "date": 1,
            "chat": chat,
            "from": BOT,
            "text": message.text,
        }

    def routes(self):
        return [web.post("/bot{token}/{method}", self._handle)]

    async def _queue(self, update):
        self._updates.append({"update_id": next(self._update_ids), **update})

    async def _handle(self, request):
        form = await request.post()
        params = {k: json.loads(v) if k in NESTED else v for k, v in form.items()}
        call = Call(request.match_info["method"], params)
        self.calls.append(call)
        try:
            if request.match_info["token"] != TOKEN:
                raise Refusal(401, "Unauthorized")
            self._raise_fault(call.method, params)
            return web.json_response(
                {"ok": True, "result": await self._result(call.method, params)}
            )
        except Refusal as refusal:
            call.error = refusal.error
            body = {"ok": False, "error_code": refusal.status, "description": refusal.error}
            if refusal.details:
                body["parameters"] = refusal.details
            return web.json_response(body, status=refusal.status)

    async def _result(self, method, params):
        match method:
            case "getMe":
                return BOT
            case "deleteWebhook":
                return True
            case "getUpdates":
                return await self._poll(int(params.get("offset", 0)), float(params["timeout"]))
            case "sendMessage" | "editMessageText":
                if self._too_fast(params["chat_id"]):
                    raise Refusal(429, "Too Many Requests: retry after 1", retry_after=1)
                write = self._send if method == "sendMessage" else self._edit
                return self.as_json(write(params))
        raise Refusal(404, "Not Found")

    async def _poll(self, offset, timeout):
        self._updates = [update for update in self._updates if update["update_id"] >= offset]
        deadline = time.monotonic() + timeout
        while not self._updates and time.monotonic() < deadline:
            await asyncio.sleep(0.005)
        return self._updates[:100]

    def _send(self, params):
        thread = int(params.get("message_thread_id", 0)) or None
        message = Message(next(self._message_ids), int(params["chat_id"]), thread)
        message.show(params, *_read(params))
        self.messages.append(message)
        return message

    def _edit(self, params):
        sent = self.sent(int(params["chat_id"]))
        message = next((m for m in sent if m.id == int(params["message_id"])), None)
        if message is None:
            raise bad("message to edit not found")
        if all(params.get(key) == message.params.get(key) for key in ("text", "entities")):
            raise bad(
                "message is not modified: specified new message content and reply markup are "
                "exactly the same as a current content and reply markup of the message"
            )
        message.show(params, *_read(params))
        return message


def _read(params):
    """Check a message against the limits, and return its text, links, bold words and pings."""
    text, entities = params.get("text", ""), params.get("entities", [])
    if "parse_mode" in params:
        raise bad("can't parse entities: this stand-in takes entities only")
    if not text.strip():
        raise bad("message text is empty")
    if len(text.encode()) > 32_768:
        raise bad("text is too long")
    if units(text) > 4096:
        raise bad("message is too long")
    if any(entity["offset"] + entity["length"] > units(text) for entity in entities):
        raise bad("can't parse entities: entity ends after the end of the text")
    entities = entities[:100]  # the rest vanish with no error
    if sum(16 + len(entity.get("url", "").encode()) for entity in entities) > 9500:
        raise bad("ENTITIES_TOO_LONG")

    def words(entity):
        start, end = 2 * entity["offset"], 2 * (entity["offset"] + entity["length"])
        return text.encode("utf-16-le")[start:end].decode("utf-16-le")

    links = [entity["url"] for entity in entities if entity["type"] == "text_link"]
    bold = [words(entity) for entity in entities if entity["type"] == "bold"]
    pings = re.findall(r"(?<!\w)@\w{3,}|tg://user\S*", text)
    pings += [link for link in links if link.startswith("tg://user")]
    return text, links, bold, pings
