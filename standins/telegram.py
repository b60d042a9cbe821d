"""The Telegram Bot API, with its limits and its errors.

with Telegram() as telegram:  # start the bot with `telegram.env`
    telegram.say("How long do heat pumps last?")
    answer = telegram.wait_for("Sources")
    telegram.press("Proof")  # also .upload(...), .voice(...), .migrate(...), .admins, .files
"""

import asyncio
import itertools
import json
import re
import time

from aiohttp import web

from standins.chat import Call, ChatServer, File, Message, Refusal

TOKEN = "4242:AAstand-in-token_for-tests"
BOT = {"id": 4242, "is_bot": True, "first_name": "twosource", "username": "TwoSourceBot"}
USER, GROUP = 1001, -1002003
ANONYMOUS = {"id": 1087968824, "is_bot": True, "first_name": "Group"}
NESTED = {"entities", "reply_parameters", "link_preview_options", "allowed_updates"}
NESTED |= {"reply_markup", "commands", "reaction"}
WRITES = ("sendMessage", "editMessageText", "sendDocument", "sendPhoto", "editMessageReplyMarkup")
REACTIONS = {"👍", "👎", "👀", "👌", "🤔", "✍", "🙏", "❤", "🔥"}  # some of the fixed list
UNASKED = {"message_reaction"}  # sent only if allowed_updates names it
NOT_MODIFIED = (
    "message is not modified: specified new message content and reply markup are "
    "exactly the same as a current content and reply markup of the message"
)
PNG = b"\x89PNG\r\n\x1a\n"


def units(text):
    return len(text.encode("utf-16-le")) // 2


def bad(description):
    return Refusal(400, f"Bad Request: {description}")


class Telegram(ChatServer):
    """With `privacy` on, a group gives only replies to the bot and commands that name it.

    A bare command arrives there only if this bot was the last to post. An update is delivered
    again until a poll with a higher offset confirms it.
    """

    def __init__(self, gap=0.0):
        super().__init__(gap)
        self.privacy = False
        self.menu = {}
        self.is_admin = False  # the bot, which then hears of reactions in groups
        self.gone = set()  # each a chat and who has left it, or blocked the bot in it
        self._said = set()  # the chat and id of each user's message
        self._uploads = {}
        self._moved = {}
        self._last_to_post = set()  # the groups where no other bot has posted since this one
        self._polls = 0
        self._presses = {}  # whether each was answered
        self._allowed = None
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
        if command := re.match(r"/\w+(@\w+)?", text or fields.get("caption") or ""):
            entity = {"type": "bot_command", "offset": 0, "length": command.end()}
            message["entities" if text else "caption_entities"] = [entity]
        if topic:
            message |= {"message_thread_id": topic, "is_topic_message": True}
        message = {key: value for key, value in (message | fields).items() if value is not None}
        self._said.add((chat, message["message_id"]))
        answers_bot = message.get("reply_to_message", {}).get("from") == BOT
        service = "migrate_to_chat_id" in fields or "migrate_from_chat_id" in fields
        if message["from"]["is_bot"]:
            self._last_to_post.discard(chat)
        name = command and command[1]
        is_ours = (
            name.lower() == f"@{BOT['username'].lower()}" if name else chat in self._last_to_post
        )
        if not self.privacy or chat > 0 or (command and is_ours) or answers_bot or service:
            self.deliver(message=message)
        return message

    def edit(self, message, text):
        """A user changes the words of a message that `say` returned."""
        self.deliver(edited_message=message | {"text": text, "edit_date": int(time.time())})

    def forward(self, text, **fields):
        origin = {"type": "hidden_user", "date": 1, "sender_user_name": "Ann"}
        return self.say(text, **{"forward_origin": origin} | fields)

    def photo(self, data, text=None, **fields):
        sizes = [self._keep(each) | {"width": 1, "height": 1} for each in (b"thumbnail", data)]
        return self.say(None, photo=sizes, caption=text, **fields)

    def sticker(self, emoji, **fields):
        kind = {"type": "regular", "is_animated": False, "is_video": False, "emoji": emoji}
        sticker = self._keep(b"sticker") | kind | {"width": 1, "height": 1}
        return self.say(None, sticker=sticker, **fields)

    def react(self, emoji, message, *, user=USER, before=()):
        """A user adds a reaction to one of the bot's messages."""
        old = [{"type": "emoji", "emoji": each} for each in before]
        change = {"chat": self.as_json(message)["chat"], "message_id": message.id}
        change |= {"user": {"id": user, "is_bot": False, "first_name": "User"}}
        change |= {"old_reaction": old, "new_reaction": [*old, {"type": "emoji", "emoji": emoji}]}
        if message.chat > 0 or self.is_admin:
            self.deliver(message_reaction=change | {"date": int(time.time())})

    def rich(self, *blocks, **fields):
        """A user sends or forwards a rich message, which has blocks and no text."""
        return self.say(None, rich_message={"blocks": list(blocks)}, **fields)

    @property
    def unconfirmed(self):
        """The updates that Telegram would deliver again."""
        return self._wanted()

    def upload(self, name, data, text=None, *, size=None, **fields):
        """A user sends a document, with `text` as its caption."""
        document = self._keep(data, size) | {"file_name": name}
        return self.say(None, document=document, caption=text, **fields)

    def voice(self, data, **fields):
        note = self._keep(data) | {"duration": 3, "mime_type": "audio/ogg"}
        return self.say(None, voice=note, **fields)

    def press(self, label, *, user=USER, message=None, data=None):
        """Press a button, or send any `data`. Fails unless the bot answers the press in time."""
        message = message or self.wait_for_button(label)
        query = {"id": f"q{len(self._presses)}", "chat_instance": "1"}
        query["from"] = {"id": user, "is_bot": False, "first_name": "User"}
        query |= {"message": self.as_json(message), "data": data or message.buttons[label]}
        self._presses[query["id"]] = False
        self.deliver(callback_query=query)
        self.wait_until(lambda: self._presses[query["id"]], timeout=3)

    def migrate(self, old, new):
        """A group becomes a supergroup: both chats get a notice, and the old id stops working."""
        self._moved[old] = new
        self.say(None, chat=old, migrate_to_chat_id=new)
        sender = {"from": ANONYMOUS, "sender_chat": {"id": new, "type": "supergroup"}}
        self.say(None, chat=new, migrate_from_chat_id=old, **sender)

    def deliver(self, **update):
        self.call(self._queue(update))

    def as_json(self, message):
        """One of the bot's messages, e.g. for `say(..., reply_to_message=)`."""
        chat = {"id": message.chat, "type": "private" if message.chat > 0 else "supergroup"}
        topic = {"message_thread_id": message.thread, "is_topic_message": bool(message.thread)}
        return {
            "message_id": message.id,
            "date": 1,
            "chat": chat,
            "from": BOT,
            "text": message.text,
        } | topic

    def routes(self):
        return [
            web.post("/bot{token}/{method}", self._handle),
            web.get("/file/bot{token}/documents/{id}", self._download),
        ]

    def _keep(self, data, size=None):
        number = f"f{len(self._uploads)}"
        self._uploads[number] = data
        size = len(data) if size is None else size
        return {"file_id": number, "file_unique_id": number, "file_size": size}

    async def _download(self, request):
        if request.match_info["token"] != TOKEN:
            raise web.HTTPNotFound
        return web.Response(body=self._uploads[request.match_info["id"]])

    async def _queue(self, update):
        self._updates.append({"update_id": next(self._update_ids), **update})

    async def _handle(self, request):
        form = await request.post()
        params = {k: json.loads(v) if k in NESTED else v for k, v in form.items()}
        call = Call(request.match_info["method"], params)
        self.calls.append(call)
        try:
            if self.down:
                raise Refusal(502, "Bad Gateway")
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
        if new := self._moved.get(int(params.get("chat_id", 0))):
            upgraded = "Bad Request: group chat was upgraded to a supergroup chat"
            raise Refusal(400, upgraded, migrate_to_chat_id=new)
        if (chat := int(params.get("chat_id", 0)), BOT["id"]) in self.gone:
            why = "was blocked by the user" if chat > 0 else "was kicked from the supergroup chat"
            raise Refusal(403, f"Forbidden: bot {why}")
        if method in WRITES and self._too_fast(params["chat_id"]):
            raise Refusal(429, "Too Many Requests: retry after 1", retry_after=1)
        match method:
            case "getMe":
                return BOT
            case "sendChatAction" if params["action"] != "typing":
                raise bad("wrong parameter action in request")
            case "deleteWebhook" | "sendChatAction":
                return True
            case "getUpdates":
                self._allowed = params.get("allowed_updates", self._allowed)
                return await self._poll(int(params.get("offset", 0)), float(params["timeout"]))
            case "sendMessage" | "editMessageText":
                write = self._send if method == "sendMessage" else self._edit
                return self.as_json(write(params))
            case "editMessageReplyMarkup":
                message = self._find(params, "edit")
                content = {k: v for k, v in message.params.items() if k != "reply_markup"}
                return self.as_json(self._edit(content | params))
            case "deleteMessage":
                self._find(params, "delete").deleted = True
                return True
            case "setMessageReaction":
                return self._react(params)
            case "sendDocument" | "sendPhoto":
                return self._send_file(params)
            case "getFile":
                return self._locate(params["file_id"])
            case "answerCallbackQuery":
                if self._presses.get(params["callback_query_id"], True):
                    raise bad(
                        "query is too old and response timeout expired or query ID is invalid"
                    )
                self._presses[params["callback_query_id"]] = True
                return True
            case "getChatMember":
                user = {"id": int(params["user_id"]), "is_bot": False, "first_name": "User"}
                status = "creator" if user["id"] in self.admins else "member"
                status = "left" if (chat, user["id"]) in self.gone else status
                return {"status": status, "user": user, "is_anonymous": False}
            case "setMyCommands":
                return self._set_menu({c["command"]: c["description"] for c in params["commands"]})
        raise Refusal(404, "Not Found")

    def _react(self, params):
        target = int(params["chat_id"]), int(params["message_id"])
        if target not in self._said:
            raise bad("message to react not found")
        if len(params["reaction"]) > 1 or params["reaction"][0]["emoji"] not in REACTIONS:
            raise bad("REACTION_INVALID")
        self.reactions.append((*target, params["reaction"][0]["emoji"]))
        return True

    def _set_menu(self, menu):
        if not all(re.fullmatch(r"[a-z0-9_]{1,32}", command) for command in menu):
            raise bad("BOT_COMMAND_INVALID")
        if not all(1 <= len(description) <= 256 for description in menu.values()):
            raise bad("BOT_COMMAND_DESCRIPTION_INVALID")
        self.menu = menu
        return True

    def _locate(self, number):
        if number not in self._uploads:
            raise bad("invalid file_id")
        if (size := len(self._uploads[number])) > 20 << 20:
            raise bad("file is too big")
        file = {"file_id": number, "file_unique_id": number, "file_size": size}
        return file | {"file_path": f"documents/{number}"}

    def _send_file(self, params):
        upload, caption = params.get("photo") or params["document"], params.get("caption", "")
        data, picture = upload.file.read(), "photo" in params
        if not data:
            raise bad("file must be non-empty")
        if len(data) > 50_000_000:
            raise Refusal(413, "Request Entity Too Large")
        if units(caption) > 1024:
            raise bad("message caption is too long")
        if picture and not _is_photo(data):
            raise bad("PHOTO_INVALID_DIMENSIONS")
        chat, thread = int(params["chat_id"]), int(params.get("message_thread_id", 0)) or None
        self.files.append(
            File(chat, thread, upload.filename, data, caption, picture, _pings(caption))
        )
        return self.as_json(Message(next(self._message_ids), chat, thread))

    async def _poll(self, offset, timeout):
        self._updates = [update for update in self._updates if update["update_id"] >= offset]
        deadline = time.monotonic() + timeout
        self._polls = mine = self._polls + 1
        while not self._wanted() and time.monotonic() < deadline:
            await asyncio.sleep(0.005)
            if self.down:
                raise Refusal(502, "Bad Gateway")
            if self._polls != mine:
                raise Refusal(409, "Conflict: terminated by other getUpdates request")
        return self._wanted()[:100]

    def _wanted(self):
        if not self._allowed:
            return [update for update in self._updates if not update.keys() & UNASKED]
        return [update for update in self._updates if update.keys() & set(self._allowed)]

    def _send(self, params):
        thread = int(params.get("message_thread_id", 0)) or None
        message = Message(next(self._message_ids), int(params["chat_id"]), thread)
        _show(message, params)
        self.messages.append(message)
        self._last_to_post.add(message.chat)
        return message

    def _find(self, params, verb):
        sent = self.shown(int(params["chat_id"]))
        message = next((m for m in sent if m.id == int(params["message_id"])), None)
        if message is None:
            raise bad(f"message to {verb} not found")
        return message

    def _edit(self, params):
        message = self._find(params, "edit")
        content = ("text", "entities", "reply_markup")
        if all(params.get(key) == message.params.get(key) for key in content):
            raise bad(NOT_MODIFIED)
        _show(message, params)
        return message


def _is_photo(data):
    if not data.startswith(PNG) or len(data) > 10_000_000:
        return False
    short, long = sorted(int.from_bytes(data[at : at + 4], "big") for at in (16, 20))
    return short + long <= 10_000 and long <= 20 * short


def _pings(text):
    return re.findall(r"(?<!\w)@\w{3,}|tg://user\S*", text)


def _show(message, params):
    """Check a message against the limits, and show it."""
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
    quotes = [words(entity) for entity in entities if entity["type"] == "blockquote"]
    pings = _pings(text) + [link for link in links if link.startswith("tg://user")]
    rows = params.get("reply_markup", {}).get("inline_keyboard", [])
    buttons = {button["text"]: button["callback_data"] for row in rows for button in row}
    if not all(1 <= len(data.encode()) <= 64 for data in buttons.values()):
        raise bad("BUTTON_DATA_INVALID")
    message.show(params, text, links, bold, pings, buttons=buttons, quotes=quotes)
    message.folded = [words(each) for each in entities if each["type"] == "expandable_blockquote"]
