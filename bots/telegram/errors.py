"""Telegram's failures as the channel's errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from telegram import error

from twosource.agent.runtime import network
from twosource.bots import channel

_SHUT_OUT = ("not found", "rights", "topic_closed", "forbidden", "restricted")


@contextmanager
def logging_in(url: str) -> Iterator[None]:
    """Raise the SDK's errors as sentences with the fix. Its own may quote the token."""
    try:
        yield
    except error.InvalidToken:
        fix = "copy it again from @BotFather"
        raise channel.LoginFailed(f"Telegram refused TELEGRAM_BOT_TOKEN: {fix}.") from None
    except (error.TelegramError, LookupError, TypeError) as failure:  # the last two: not its API
        sentence = network.unreachable("Telegram", failure, url, "TWOSOURCE_TELEGRAM_API_URL")
        raise channel.Unreachable(sentence) from None


@contextmanager
def translated(*, sending: bool = False) -> Iterator[None]:
    """Raise the SDK's errors as ChatErrors. While `sending`, a revoked token is an outage."""
    try:
        yield
    except error.RetryAfter as failure:
        wait = failure.retry_after
        seconds = wait.total_seconds() if isinstance(wait, timedelta) else wait
        raise channel.SlowDown(seconds) from None
    except error.ChatMigrated as moved:
        raise channel.Moved(str(moved.new_chat_id)) from None
    except error.Forbidden as failure:
        raise channel.CannotPost(failure.message) from None
    except error.BadRequest as failure:  # before NetworkError, of which it is a subclass
        if any(phrase in failure.message.lower() for phrase in _SHUT_OUT):
            raise channel.CannotPost(failure.message) from None
        raise channel.FormatRefused(failure.message) from None
    except error.NetworkError as failure:
        raise channel.Unreachable(failure.message) from None
    except error.TelegramError as failure:
        if sending and isinstance(failure, error.InvalidToken):
            raise channel.Unreachable("TELEGRAM_BOT_TOKEN is no longer accepted") from None
        raise channel.ChatError(failure.message) from None
