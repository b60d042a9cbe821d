"""Telegram's failures as the channel's errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from telegram import error

from twosource.bots import channel

_SHUT_OUT = ("not found", "rights", "topic_closed", "forbidden", "restricted")


@contextmanager
def translated(*, sending: bool = False) -> Iterator[None]:
    """While `sending`, a revoked token is an outage: the answer waits for a new one."""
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
