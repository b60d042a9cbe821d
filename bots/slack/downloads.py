"""Fetching a shared file. The request carries the bot's token, so it goes to Slack alone."""

import aiohttp
from slack_sdk.web.async_client import AsyncWebClient
from yarl import URL

from twosource.agent.runtime import network
from twosource.bots.channel import (
    MOST_DOWNLOAD_BYTES,
    Attachment,
    ChatError,
    SlowDown,
    Unreachable,
)
from twosource.bots.slack.errors import translated

MOST_REDIRECTS = 3
DOMAINS = (".slack.com", ".slack-edge.com", ".slack-files.com")

NO_SCOPE = (
    "Slack would not let me read {name}. Ask whoever runs this app to add the files:read scope "
    "and install it again."
)
ELSEWHERE = "{name} is kept outside Slack, where I do not fetch files. Upload the file itself."


class _Declined(ChatError):
    """A refusal whose text is already a sentence for the user."""


async def download(client: AsyncWebClient, attachment: Attachment) -> bytes:
    try:
        with translated():
            return await _fetch(client, attachment)
    except _Declined:
        raise
    except (Unreachable, SlowDown):
        raise Unreachable(attachment.not_fetched) from None
    except ChatError as refusal:
        if str(refusal) == "missing_scope":
            raise ChatError(NO_SCOPE.format(name=attachment.name)) from None
        raise ChatError(attachment.not_fetched) from None


def is_slack(url: URL, api: URL) -> bool:
    if (url.scheme, url.host, url.port) == (api.scheme, api.host, api.port):
        return True
    return url.scheme == "https" and f".{url.host}".endswith(DOMAINS)


async def _fetch(client: AsyncWebClient, attachment: Attachment) -> bytes:
    assert client.session is not None
    if attachment.size > MOST_DOWNLOAD_BYTES:
        raise _Declined(attachment.too_big)
    # The event may hold only a stub, as it does for a file from another workspace.
    file = (await client.files_info(file=attachment.id))["file"]
    url = URL(file.get("url_private_download") or "")
    headers = {"Authorization": f"Bearer {client.token}"}
    for _ in range(MOST_REDIRECTS + 1):
        if not is_slack(url, URL(client.base_url)):
            raise _Declined(ELSEWHERE.format(name=attachment.name))
        async with client.session.get(
            url,
            headers=headers,
            allow_redirects=False,
            proxy=network.proxy_for(str(url), socks=False),
        ) as response:
            if location := response.headers.get("Location"):
                url = url.join(URL(location))
                continue
            response.raise_for_status()
            data = await _bounded(response, attachment)
        # Slack's login page comes with status 200. A real HTML file has the size Slack gave.
        if response.content_type == "text/html" and len(data) != file.get("size"):
            raise _Declined(NO_SCOPE.format(name=attachment.name))
        return data
    raise _Declined(attachment.not_fetched)


async def _bounded(response: aiohttp.ClientResponse, attachment: Attachment) -> bytes:
    data = bytearray()
    async for chunk in response.content.iter_any():
        data += chunk
        if len(data) > MOST_DOWNLOAD_BYTES:
            raise _Declined(attachment.too_big)
    return bytes(data)
