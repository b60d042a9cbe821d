"""What the Telegram and Slack stand-ins share: a record of messages and calls, and faults."""

import time
from dataclasses import dataclass, field

from standins.server import Server


@dataclass
class Message:
    """A message from the bot, as its reader sees it now."""

    id: object
    chat: object
    thread: object
    text: str = ""
    links: list = field(default_factory=list)
    bold: list = field(default_factory=list)
    pings: list = field(default_factory=list)  # everyone notified, by any version of it
    versions: list = field(default_factory=list)  # the text when posted, then after each edit
    params: dict = field(default_factory=dict)
    ephemeral: bool = False
    buttons: dict = field(default_factory=dict)  # label: what a press sends back
    quotes: list = field(default_factory=list)
    tables: list = field(default_factory=list)  # each a list of rows of cells
    folded: list = field(default_factory=list)  # Telegram's expandable quotes
    tasks: dict = field(default_factory=dict)  # a Slack stream's, by id
    deleted: bool = False

    def show(self, params, text, links, bold, pings, *, buttons=(), quotes=(), tables=()):
        self.params, self.text, self.links, self.bold = params, text, links, bold
        self.buttons, self.quotes, self.tables = dict(buttons), list(quotes), list(tables)
        self.pings += pings
        self.versions.append(text)


@dataclass
class File:
    """A file from the bot."""

    chat: object
    thread: object
    name: str
    data: bytes
    caption: str = ""
    picture: bool = False
    pings: list = field(default_factory=list)


@dataclass
class Call:
    method: str
    params: dict
    at: float = field(default_factory=time.monotonic)
    error: str | None = None


class Refusal(Exception):
    def __init__(self, status, error, **details):
        self.status, self.error, self.details = status, error, details


class ChatServer(Server):
    """`gap` is the least time between writes to one chat; a faster one gets a 429."""

    def __init__(self, gap=0.0):
        self.gap = gap
        self.down = False  # if set, every call gets a 502 or 503
        self.messages = []
        self.files = []
        self.reactions = []  # the bot's: each a chat, a message's id and an emoji
        self.admins = set()  # user ids
        self.calls = []
        self._faults = []
        self._written_at = {}

    def fail(self, method, status, error, *, times=1, when=lambda params: True, **details):
        """Refuse the next calls to a method. A 429 takes `retry_after=`."""
        self._faults += [(method, when, Refusal(status, error, **details))] * times

    def wait_for(self, words, chat=None, timeout=10):
        """The first message from the bot that now holds these words."""
        return self.wait_until(
            lambda: next((m for m in self.shown(chat) if words in m.text), None), timeout
        )

    def wait_for_file(self, ending="", timeout=10):
        return self.wait_until(
            lambda: next((f for f in self.files if f.name.endswith(ending)), None), timeout
        )

    def wait_for_button(self, label, timeout=10):
        """The newest message that now has this button."""
        return self.wait_until(
            lambda: next((m for m in reversed(self.shown()) if label in m.buttons), None), timeout
        )

    def wait_until(self, condition, timeout=10):
        deadline = time.monotonic() + timeout
        while not (result := condition()):
            if time.monotonic() > deadline:
                said = [(message.chat, message.text[:200]) for message in self.messages]
                raise AssertionError(f"Timed out. The bot said {said}; refused: {self.refused}")
            time.sleep(0.005)
        return result

    def shown(self, chat=None):
        """The bot's messages that are still there."""
        return [message for message in self.sent(chat) if not message.deleted]

    def sent(self, chat=None):
        return [message for message in self.messages if chat in (None, message.chat)]

    @property
    def refused(self):
        return [(call.method, call.error) for call in self.calls if call.error]

    def _raise_fault(self, method, params):
        for position, (name, when, refusal) in enumerate(self._faults):
            if name == method and when(params):
                del self._faults[position]
                raise refusal

    def _too_fast(self, chat):
        now = time.monotonic()
        if now < self._written_at.get(chat, float("-inf")) + self.gap:
            return True
        self._written_at[chat] = now
        return False
