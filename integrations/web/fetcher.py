"""Fetches a URL: guarded, polite, and bounded in time and size."""

import ssl
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version
from itertools import chain

import httpcore
import httpx

from twosource.integrations.errors import ServiceError
from twosource.integrations.web import robots
from twosource.integrations.web.connection import Backend
from twosource.integrations.web.deadline import Deadline, too_slow
from twosource.integrations.web.guard import Guard, Resolver, system_resolver
from twosource.integrations.web.pacing import Pacer
from twosource.integrations.web.response import (
    Outage,
    Response,
    Version,
    check_status,
    is_pdf,
    read_body,
    too_large,
)

_MAX_REDIRECTS = 8
_PDF_ALLOWANCE = 5  # times the size limit, since fonts and pictures are inside a PDF
_REDIRECTS = (301, 302, 303, 307, 308)


class Fetcher:
    """Thread-safe. Share one, so that all runs keep to the same robots.txt rules and pace."""

    def __init__(
        self,
        proxy: str | None = None,
        allow_private: bool = False,
        resolver: Resolver = system_resolver,
        max_bytes: int = 10_000_000,
        ssl_context: ssl.SSLContext | None = None,
        check_url: Callable[[str], None] = lambda _: None,
    ) -> None:
        """`check_url` sees each URL before its site is contacted, and may raise ServiceError."""
        self._check_url = check_url
        self._proxy = _proxy(proxy) if proxy else None
        self._guard = Guard(resolver, allow_private)
        self._max_bytes = max_bytes
        self._ssl_context = ssl_context
        self._ssl_lock = threading.Lock()
        self._robots = robots.Robots()
        self._pacer = Pacer()
        self._headers = {
            "User-Agent": f"{robots.AGENT}/{version('twosource')}",
            "Accept": "text/html,application/xhtml+xml,text/*;q=0.9,*/*;q=0.5",
            "Accept-Encoding": "gzip, deflate",
        }

    def get(self, url: str, timeout: float, known: Version | None = None) -> Response:
        """A successful response, within `timeout` seconds in all. Raises ServiceError.

        Its status is 304, with no body, if the page is still the `known` version.
        """
        deadline = Deadline(timeout)
        target = self._guard.admit(url)
        paced: set[bytes] = set()
        allowed = ""  # the URL being fetched, once robots.txt has allowed it

        def fetch_robots(url: httpx.URL) -> Response:
            return self._follow(pool, url, robots.MAX_BYTES, lambda _: {})

        def ask_leave(url: httpx.URL) -> dict[str, str]:
            nonlocal allowed
            allowed = ""
            self._check_url(str(url))
            crawl_delay = self._robots.check(url, fetch_robots, deadline)
            if url.raw_host not in paced:  # a redirect within a host is the same visit
                paced.add(url.raw_host)
                time.sleep(self._pacer.reserve(str(url), crawl_delay, deadline.left()))
            allowed = str(url)
            return known.conditions(allowed) if known else {}

        try:
            with self._pool(deadline) as pool:
                response = self._follow(pool, target, self._max_bytes, ask_leave)
            if _redirects(response):
                raise ServiceError("unusable", "It redirects too often.")
            if not (known and known.url == response.url and response.status == 304):
                check_status(response)
        except ServiceError as error:
            if allowed and error.cause in ("unreachable", "timeout"):
                raise Outage(error, allowed) from error
            raise
        if response.cut_at:
            raise too_large(response.cut_at)
        return response

    def may_share(self, url: str, timeout: float) -> bool:
        """Whether the URL is public, so that an outside service may be told of it."""
        return self._guard.is_shareable(url, Deadline(timeout))

    def _pool(self, deadline: Deadline) -> httpcore.ConnectionPool:
        """Connections for one fetch, so that robots.txt and the page share a handshake."""
        with self._ssl_lock:
            self._ssl_context = self._ssl_context or httpx.create_ssl_context()
        # With a proxy, the only host connected to is the proxy, which may well be private.
        addresses = self._guard.look_up if self._proxy else self._guard.addresses
        return httpcore.ConnectionPool(
            ssl_context=self._ssl_context,
            proxy=self._proxy,
            max_connections=None,
            network_backend=Backend(addresses, deadline),
        )

    def _follow(
        self,
        pool: httpcore.ConnectionPool,
        url: httpx.URL,
        limit: int,
        before_each: Callable[[httpx.URL], dict[str, str]],
    ) -> Response:
        """`before_each` may refuse a URL, and gives the extra headers for it."""
        for _ in range(_MAX_REDIRECTS + 1):
            headers = before_each(url)
            try:
                response = self._request(pool, url, limit, headers)
            except httpcore.TimeoutException:
                raise too_slow() from None
            except (httpcore.NetworkError, httpcore.ProtocolError, httpcore.ProxyError) as error:
                raise self._unreachable(error) from error
            if not _redirects(response):
                break
            url = self._guard.admit(response.headers["location"], base=url)
        return response

    def _request(
        self, pool: httpcore.ConnectionPool, url: httpx.URL, limit: int, extra: dict[str, str]
    ) -> Response:
        headers = {"Host": url.netloc.decode(), **self._headers, **extra}
        with pool.stream("GET", _core_url(url), headers=list(headers.items())) as reply:
            response = Response(str(url), reply.status, httpx.Headers(reply.headers), b"")
            if reply.status >= 300:
                return response
            encoding = response.headers.get("content-encoding", "")
            chunks = reply.iter_stream()
            start = next(chunks, b"")
            limit *= _PDF_ALLOWANCE if is_pdf(start) else 1
            body = read_body(chain([start], chunks), encoding, limit)
            return replace(response, body=body, cut_at=limit if len(body) > limit else None)

    def _unreachable(self, error: Exception) -> ServiceError:
        if error.args and isinstance(error.args[0], ssl.SSLCertVerificationError):
            return ServiceError("unreachable", "Its certificate is not valid.")
        route = " through TWOSOURCE_PROXY" if self._proxy else ""
        return ServiceError("unreachable", f"The site could not be reached{route}.")


def _redirects(response: Response) -> bool:
    return response.status in _REDIRECTS and "location" in response.headers


def _core_url(url: httpx.URL) -> httpcore.URL:
    return httpcore.URL(
        scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path
    )


def _proxy(address: str) -> httpcore.Proxy:
    proxy = httpx.Proxy(address)
    return httpcore.Proxy(_core_url(proxy.url), auth=proxy.raw_auth)
