"""Slack's failures as the channel's errors."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError, SlackRequestError

from twosource.agent.runtime import network
from twosource.bots import channel

START_SECONDS = 10
_SHUT_OUT = (
    "not_in_channel", "channel_not_found", "is_archived", "restricted_action", "cannot_",
    "posting_to_", "no_permission", "ekm_access_denied", "access_denied", "team_access_not_granted",
    "messages_tab_disabled", "slack_connect_",
)  # fmt: skip
_TOO_FAST = ("ratelimited", "rate_limited")
_BAD_FORMAT = ("invalid_blocks", "msg_blocks_too_long", "msg_too_long", "invalid_arguments")
_OUTAGE = (
    "internal_error", "fatal_error", "service_unavailable", "request_timeout",
    "streaming_state_conflict",  # a stream that could not be ended closes by itself
)  # fmt: skip
_REVOKED = ("invalid_auth", "token_revoked", "token_expired", "account_inactive")


@contextmanager
def translated(*, sending: bool = False) -> Iterator[None]:
    """Raise the SDK's errors as ChatErrors. While `sending`, a revoked token is an outage."""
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
        raise channel.Unreachable(type(failure).__name__) from failure


@contextmanager
def unless(*harmless: str) -> Iterator[None]:
    """Ignore a refusal which says that there was nothing to do. Use it inside `translated`."""
    try:
        yield
    except SlackApiError as failure:
        data = getattr(failure.response, "data", None)
        if not isinstance(data, dict) or data.get("error") not in harmless:
            raise


@asynccontextmanager
async def logging_in(url: str, setting: str, fix: str) -> AsyncIterator[None]:
    """Limit the time for checking a token, and raise a failure as a sentence with the fix."""
    try:
        with translated():
            async with asyncio.timeout(START_SECONDS):
                yield
    except channel.SlowDown:
        raise
    except channel.Unreachable as failure:
        sentence = network.unreachable("Slack", failure, url, "TWOSOURCE_SLACK_API_URL")
        raise channel.Unreachable(sentence) from None
    except channel.ChatError as refusal:
        raise channel.LoginFailed(f"Slack refused {setting} ({refusal}): {fix}.") from None


def error(status: int, code: str, headers: dict[str, Any]) -> channel.ChatError:
    """Return the ChatError for one of Slack's error codes."""
    if status == 429 or code in _TOO_FAST:
        wait = {name.lower(): value for name, value in headers.items()}.get("retry-after", 1)
        return channel.SlowDown(float(wait))
    if status >= 500 or code in _OUTAGE:
        return channel.Unreachable(code)
    if code.startswith(_SHUT_OUT):
        return channel.CannotPost(code)
    if code.startswith(_BAD_FORMAT):
        return channel.FormatRefused(code)
    return channel.ChatError(code)
