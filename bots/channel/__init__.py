"""What a chat platform gives the bot, and what the bot needs from it."""

import hashlib
import mimetypes
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from twosource.bots.channel.text import Text

MOST_DOWNLOAD_BYTES = 20 << 20  # all that Telegram hands to a bot
UP, DOWN = "up", "down"  # the actions of the feedback buttons


@dataclass(frozen=True)
class Place:
    """Where a message goes. It is plain data, so it can be stored."""

    chat: str
    thread: str | None = None  # a Slack thread or a Telegram topic
    reply_to: str | None = None
    hook: str | None = field(default=None, repr=False)  # a one-off address to post to instead

    @property
    def lane(self) -> str:
        """The key of the queue that a message waits in. A hook has its own, apart from its chat."""
        if not self.hook:
            return self.chat
        return f"{self.chat}:{hashlib.sha256(self.hook.encode()).hexdigest()[:12]}"


class Update(NamedTuple):
    """One delivery from a platform, as it came."""

    key: str  # the same when it is delivered again
    payload: str  # the platform's own JSON


@dataclass(frozen=True)
class Attachment:
    """A file that came with a message. It is plain data, so it can be stored."""

    id: str
    name: str
    size: int  # in bytes, or 0 if the platform did not say
    is_voice: bool = False  # a voice note or other audio
    is_quoted: bool = False  # from a forwarded, replied-to or earlier message
    content: str | None = None  # of what was pasted, and so needs no download

    @property
    def is_image(self) -> bool:
        return (mimetypes.guess_type(self.name)[0] or "").startswith("image/")

    @property
    def too_big(self) -> str:
        return f"{self.name} is too big: I can fetch files of up to {MOST_DOWNLOAD_BYTES >> 20} MB."

    @property
    def not_fetched(self) -> str:
        return f"I could not fetch {self.name}. Please send it again."


@dataclass(frozen=True)
class Button:
    """On Telegram, "action:value" must fit in 64 bytes. The action holds no colon."""

    label: str
    action: str
    value: str = ""


@dataclass(frozen=True)
class Press:
    """A button was pressed. A client can send any value, so check it and the sender.

    A 👍 or 👎 reaction is a press of UP or DOWN with no value. Telegram does not tell whose message
    it is on, so look `replies_to` up.
    """

    action: str
    value: str = ""
    message_id: str | None = None  # of the message that carries it


@dataclass(frozen=True)
class Incoming:
    """A message that may be meant for the bot, a pressed button, or news that a chat moved."""

    key: str  # the same for every delivery of one message
    conversation: str
    place: Place
    sender: str
    text: str  # the sender's own words, without the command or the mention of the bot
    private: bool
    command: str | None = None
    named: bool = True  # false for a command that another bot in the chat may own
    first_word_commands: bool = False  # where commands cannot have a slash of their own
    workspace: str | None = None  # the sender's own, where the platform has them
    aside: Place | None = None  # reaches only the sender, even where the bot may not post
    addressed: bool = True  # false for a reaction, or a Slack thread reply with no mention
    mentions_others: bool = False
    replies_to: str | None = None  # the id of the bot's message that this answers or reacts to
    message_id: str | None = None  # of the sender's message, and the same after an edit
    attachments: tuple[Attachment, ...] = ()
    quoted: str = ""  # other people's words: forwarded, replied to, or earlier in the thread
    edited: bool = False  # a new wording of a message that was sent before
    language: str = ""  # of the sender's app, where the platform tells
    press: Press | None = None  # already acknowledged; there is no text
    moved_from: str | None = None  # the old id of `place.chat`; there is no text


@dataclass(frozen=True)
class Step:
    id: str  # the same for as long as it is listed
    title: str
    details: str = ""
    done: bool = False


@dataclass(frozen=True)
class Checklist:
    """Work that is under way, for a platform that can show it in place of a message's text."""

    title: str
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Part:
    """As much text as one message holds."""

    text: Text
    plain: bool = False
    buttons: tuple[Button, ...] = ()  # an edit without them removes them
    checklist: Checklist | None = None  # an edit without it ends the work


class ChatError(Exception):
    """The platform refused a call, and would refuse it again."""


class CannotPost(ChatError):
    """The bot is not in that chat, or may not write there."""


class FormatRefused(ChatError):
    """The same words may pass as plain text."""


class Unreachable(ChatError):
    """An outage or a timeout, which may pass."""


class Moved(ChatError):
    """The group became a supergroup, with a new id."""

    def __init__(self, chat: str) -> None:
        super().__init__(f"the chat moved to {chat}")
        self.chat = chat


class SlowDown(ChatError):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"rate limited for {seconds:g} s")
        self.seconds = seconds


class LoginFailed(ChatError):
    """The platform refused a token. The message is a sentence with the fix."""


class Receiver(Protocol):
    """What an adapter tells while it listens."""

    def connected(self) -> None:
        """Note that the platform has answered."""

    async def store(self, updates: Sequence[Update]) -> bool:
        """Store updates. Only on True may the platform be told that they have arrived."""


# Takes the updates that make one message, and that message, or None if it is not for the bot.
Deliver = Callable[[Sequence[Update], Incoming | None], None]


class Channel(Protocol):
    """A platform's adapter. It only translates, and its calls fail with a ChatError."""

    name: str  # "telegram" or "slack"
    edit_gap: float  # seconds between edits, across all chats
    calls_a_second: int  # across all chats
    group_help: str  # the key of the phrase that says how to reach the bot in a group

    async def login(self) -> None:
        """Check the tokens and learn who the bot is. The error's text is a sentence with the fix.

        Raises LoginFailed, or else Unreachable or SlowDown, which may pass.
        """

    async def listen(self, receiver: Receiver) -> None:
        """Receive updates over one connection, until cancelled or it fails with a ChatError."""

    def decoder(self, deliver: Deliver) -> AbstractContextManager[Callable[[Update], None]]:
        """Give a function that turns stored updates into messages, and may wait for a sequel."""

    def decode(self, updates: Sequence[Update]) -> Incoming | None:
        """Read the updates of one message now. None if it is not for the bot."""

    async def with_thread(self, message: Incoming) -> Incoming:
        """Quote what came before a mention in a Slack thread. A ChatError is for the user."""

    def spell(self, command: str, *, private: bool) -> str:
        """Write a command so that it reaches the bot, in a private chat or in any other."""

    def gap(self, place: Place) -> float:
        """Return the seconds to leave between calls to this chat."""

    def split(self, text: Text, *, plain: bool = False) -> list[Part]:
        """Cut text into messages, each with room for buttons."""

    async def send(self, place: Place, part: Part) -> str:
        """Post a message and return its id."""

    async def edit(self, place: Place, message_id: str, part: Part) -> None: ...

    async def delete(self, place: Place, message_id: str) -> None:
        """Delete one of the bot's messages. One that is gone already is no error."""

    async def remove_buttons(self, place: Place, message_id: str) -> None: ...

    async def react(self, place: Place, message_id: str, emoji: str) -> None: ...

    async def send_file(self, place: Place, name: str, data: bytes, caption: str = "") -> None:
        """Post a file, with a short caption in plain words. A PNG shows as a picture."""

    async def download(self, attachment: Attachment) -> bytes:
        """Fetch up to MOST_DOWNLOAD_BYTES. A ChatError's text is a sentence for the user."""

    async def is_admin(self, place: Place, sender: str) -> bool:
        """Tell whether someone runs this Telegram chat or this Slack workspace."""

    async def reaches(self, place: Place, sender: str) -> bool:
        """Tell whether the bot may post in a chat, and the sender is still there."""

    async def time_zone(self, sender: str) -> str:
        """Return the name of someone's time zone, or nothing where the platform does not tell."""

    async def set_menu(self, commands: Mapping[str, str]) -> None:
        """List commands (no slash) with their descriptions, where the platform has a menu."""

    def after(self, place: Place, message_id: str) -> Place:
        """Return where the sequel to one of the bot's own messages goes."""

    async def direct(self, sender: str) -> Place:
        """Return the bot's private chat with someone."""
