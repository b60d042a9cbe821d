"""One Socket Mode connection. An envelope is acknowledged only once it is stored."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from slack_bolt import BoltResponse
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.web.async_client import AsyncWebClient

from twosource.agent.runtime import network
from twosource.bots.channel import Unreachable

HANDSHAKE_SECONDS = 5
POLL_SECONDS = 0.1
CLOSING_SECONDS = 0.5

_bolt_log = logging.getLogger("slack_bolt")


def _is_news(record: logging.LogRecord) -> bool:
    """Filter out bolt's warning when it finds the client's own token in the environment."""
    return "`token` will be unused" not in record.getMessage()


async def listen(
    client: AsyncWebClient,
    app_token: str,
    url: str,
    store: Callable[[dict[str, Any]], Awaitable[bool]],
    connected: Callable[[], None],
) -> None:
    """Connect to `url` and pass each payload to `store`. Raises Unreachable when the socket ends.

    The SDK does not reconnect, since it would try one dead address for ever.
    """
    in_flight: set[asyncio.Task[Any] | None] = set()

    async def store_first(body: dict[str, Any]) -> BoltResponse:
        """Answer for all of bolt, whose listeners run only after the acknowledgement."""
        in_flight.add(task := asyncio.current_task())
        if task:
            task.add_done_callback(in_flight.discard)
        return BoltResponse(status=200 if await store(body) else 503, body="")

    _bolt_log.addFilter(_is_news)
    app = AsyncApp(
        client=client,
        logger=_bolt_log,
        request_verification_enabled=False,
        before_authorize=store_first,
    )
    handler = AsyncSocketModeHandler(app, app_token)
    socket = handler.client
    socket.wss_uri, socket.proxy = url, network.proxy_for(url, socks=False)
    socket.auto_reconnect_enabled = socket.default_auto_reconnect_enabled = False
    try:
        async with asyncio.timeout(HANDSHAKE_SECONDS):
            await handler.connect_async()  # type: ignore[no-untyped-call]
        connected()
        while await socket.is_connected():
            await asyncio.sleep(POLL_SECONDS)
        raise Unreachable("its socket was closed")
    except TimeoutError:
        raise Unreachable("its socket did not open") from None
    finally:
        if tasks := [task for task in in_flight if task]:
            await asyncio.wait(tasks, timeout=CLOSING_SECONDS)
        await handler.close_async()  # type: ignore[no-untyped-call]
