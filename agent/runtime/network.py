"""The certificates and the proxy for the chat platforms' clients: the same as the core's.

Give a client both, and stop it from reading the environment itself. httpx takes
`trust_env=False`. Slack's clients read it whenever they are given no proxy, so set their `proxy`
attribute after making them. Each function raises UsageError for a wrong environment variable.
"""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager

from twosource.agent.errors import UsageError
from twosource.integrations import network
from twosource.integrations.errors import ServiceError


def ssl_context() -> ssl.SSLContext:
    """A context that trusts the system's authorities and those in SSL_CERT_FILE."""
    with _as_usage_error():
        return network.ssl_context()


def proxy_for(url: str, *, socks: bool = True) -> str | None:
    """The proxy for an http(s) or ws(s) URL, or None to connect directly.

    A client that cannot speak SOCKS, such as aiohttp, passes `socks=False` and connects directly.
    """
    with _as_usage_error():
        proxy = network.proxy_for(url)
    return None if proxy and proxy.startswith("socks") and not socks else proxy


def unreachable(service: str, error: BaseException, url: str, setting: str) -> str:
    """The sentence for a failed connection, which names the certificate or the proxy if need be."""
    with _as_usage_error():
        return f"{service} cannot be reached: {network.advice(error, url, setting)}."


@contextmanager
def _as_usage_error() -> Iterator[None]:
    try:
        yield
    except ServiceError as error:
        raise UsageError(str(error)) from None
