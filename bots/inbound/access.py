"""Who may use the bot. Nobody is let in by default."""

from collections.abc import Callable, Iterable

from twosource.bots.channel import Incoming

# Returns what to tell a stranger, or None for someone who is let in.
Gate = Callable[[Incoming], str | None]

# Telegram gives these ids to every anonymous admin, channel sender and automatic forward.
SHARED_IDS = frozenset({1087968824, 136817688, 777000})


def listed(allow: Iterable[int]) -> Gate:
    """Let in the listed users anywhere, and anyone in the listed chats."""
    ids = {str(number) for number in allow if number not in SHARED_IDS}

    def refusal(message: Incoming) -> str | None:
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


def members(workspace: str) -> Gate:
    """Let in one workspace's people, but not those who share a channel with it."""

    def refusal(message: Incoming) -> str | None:
        if message.workspace == workspace:
            return None
        return "I answer only members of the workspace that installed me. Ask one of them."

    return refusal
