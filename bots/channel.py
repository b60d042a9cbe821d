"""What a chat platform gives the bot, and what the bot needs from it."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Protocol

from twosource.bots.text import Text


@dataclass(frozen=True)
class Place:
    """Where a message goes. It is plain data, so it can be stored."""

    chat: str
    thread: str | None = None  # a Slack thread or a Telegram topic
    reply_to: str | None = None
    hook: str | None = field(default=None, repr=False)  # a one-off address to post to instead


@dataclass(frozen=True)
class Incoming:
    """A message that is meant for the bot."""

    key: str  # the same for every delivery of one message
    conversation: str
    place: Place
    sender: str
    text: str  # without the command or the mention of the bot
    private: bool
    command: str | None = None
    named: bool = True  # false for a command that another bot in the chat may own
    first_word_commands: bool = False  # where commands cannot have a slash of their own
    workspace: str | None = None  # the sender's own, where the platform has them
    aside: Place | None = None  # reaches only the sender, even where the bot may not post


@dataclass(frozen=True)
class Part:
    """As much text as one message holds."""

    text: Text
    plain: bool = False


class ChatError(Exception):
    """The platform refused a call, and would refuse it again."""


class CannotPost(ChatError):
    """The bot is not in that chat, or may not write there."""


class FormatRefused(ChatError):
    """The same words may pass as plain text."""


class Unreachable(ChatError):
    """An outage or a timeout, which may pass."""


class SlowDown(ChatError):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"rate limited for {seconds:g} s")
        self.seconds = seconds


Receiver = Callable[[Incoming], None]


class Channel(Protocol):
    """A platform's adapter. It only translates, and its calls fail with a ChatError."""

    edit_gap: float  # seconds between edits, across all chats

    def listen(self, receive: Receiver) -> AbstractAsyncContextManager[None]: ...

    def gap(self, place: Place) -> float:
        """Seconds between calls to this chat."""

    def split(self, text: Text, *, plain: bool = False) -> list[Part]: ...

    async def send(self, place: Place, part: Part) -> str:
        """Post a message and return its id."""

    async def edit(self, place: Place, message_id: str, part: Part) -> None: ...

    def after(self, place: Place, message_id: str) -> Place:
        """Where the sequel to one of the bot's own messages goes."""

    async def direct(self, sender: str) -> Place:
        """The bot's private chat with someone."""
