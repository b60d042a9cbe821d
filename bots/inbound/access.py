"""Who may use the bot. Nobody is let in by default."""

from collections.abc import Awaitable, Callable, Iterable

from twosource.bots.channel import ChatError, Incoming

# Returns what to tell a stranger, or None for someone who is let in.
AccessCheck = Callable[[Incoming], Awaitable[str | None]]

# Telegram gives these ids to every anonymous admin, channel sender and automatic forward.
SHARED_IDS = frozenset({1087968824, 136817688, 777000})

OUTSIDER = "I answer only members of the workspace that installed me. Ask one of them."
UNCHECKED = "I could not check that you belong to this organisation ({reason}). Try again."


class Unchecked(str):
    """A refusal that says nothing about the sender, since the platform did not answer."""


def listed(allow: Iterable[int]) -> AccessCheck:
    """Let in the listed users anywhere, and anyone in the listed chats."""
    ids = {str(number) for number in allow if number not in SHARED_IDS}

    async def refusal(message: Incoming) -> str | None:
        sender, chat = message.sender, message.place.chat
        if ids & {sender, chat}:
            return None
        ask = "Ask whoever runs it to add {} to TWOSOURCE_TELEGRAM_ALLOW."
        if message.private:
            return f"This bot is private. Your id is {sender}. {ask.format('that id')}"
        if sender == chat:
            return f"This bot is private. This chat's id is {chat}. {ask.format('that id')}"
        known = f"Your id is {sender} and this chat's id is {chat}."
        return f"This bot is private. {known} {ask.format('one of them')}"

    return refusal


def members(is_member: Callable[[Incoming], Awaitable[bool]]) -> AccessCheck:
    """Let in those whom the platform counts as members, and not those who only share a channel."""

    async def refusal(message: Incoming) -> str | None:
        try:
            return None if await is_member(message) else OUTSIDER
        except ChatError as error:
            return Unchecked(UNCHECKED.format(reason=error))

    return refusal
