"""Slack's failures as the channel's errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError, SlackRequestError

from twosource.bots import channel

_SHUT_OUT = ("not_in_channel", "channel_not_found", "is_archived", "restricted_action", "cannot_")
_BAD_FORMAT = ("invalid_blocks", "msg_blocks_too_long", "msg_too_long", "invalid_arguments")
_OUTAGE = ("internal_error", "fatal_error", "service_unavailable", "request_timeout")
_REVOKED = ("invalid_auth", "token_revoked", "token_expired", "account_inactive")


@contextmanager
def translated(*, sending: bool = False) -> Iterator[None]:
    """While `sending`, a revoked token is an outage: the answer waits for a new one."""
    try:
        yield
    except SlackApiError as failure:
        response = failure.response
        data = getattr(response, "data", None)
        if not isinstance(data, dict) or "error" not in data:
            raise channel.Unreachable("the answer did not come from Slack's API") from None
        if sending and data["error"] in _REVOKED:
            raise channel.Unreachable("SLACK_BOT_TOKEN is no longer accepted") from None
        raise error(response.status_code, str(data["error"]), response.headers) from None
    except (aiohttp.ClientError, SlackRequestError, TimeoutError) as failure:
        raise channel.Unreachable(type(failure).__name__) from None


def error(status: int, code: str, headers: dict[str, Any]) -> channel.ChatError:
    if status == 429 or code == "ratelimited":
        wait = {name.lower(): value for name, value in headers.items()}.get("retry-after", 1)
        return channel.SlowDown(float(wait))
    if status >= 500 or code in _OUTAGE:
        return channel.Unreachable(code)
    if code.startswith(_SHUT_OUT):
        return channel.CannotPost(code)
    if code.startswith(_BAD_FORMAT):
        return channel.FormatRefused(code)
    return channel.ChatError(code)
