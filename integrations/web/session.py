"""The connections of one fetch, so that robots.txt and the page share a handshake."""

from contextlib import ExitStack
from dataclasses import replace
from itertools import chain

import httpcore
import httpx
from socksio import SOCKSError

from twosource.integrations import network
from twosource.integrations.attempts import Deadline
from twosource.integrations.errors import ServiceError
from twosource.integrations.web.connection import Backend
from twosource.integrations.web.guard import Guard
from twosource.integrations.web.response import Response, is_pdf, read_body

_PDF_ALLOWANCE = 5  # times the size limit, since fonts and pictures are inside a PDF
_NO_ISSUER = (20, 21)  # OpenSSL's codes for a chain that ends before a known authority
_DROPPED = (httpcore.RemoteProtocolError, httpcore.ReadError, httpcore.WriteError)
_FAILED = (httpcore.NetworkError, httpcore.ProtocolError, httpcore.ProxyError, SOCKSError)


class UnknownIssuer(ServiceError):
    """The site left out an intermediate certificate, or an unknown authority signed its own."""


class Session(ExitStack):
    """`proxy` takes every request. Without it, the environment's proxy for each URL is used."""

    def __init__(self, guard: Guard, proxy: str | None, deadline: Deadline) -> None:
        super().__init__()
        self._guard = guard
        self._proxy = proxy
        self._deadline = deadline
        self._pools: dict[tuple[str | None, str], httpcore.ConnectionPool] = {}

    def send(self, request: httpx.Request, limit: int) -> Response:
        """One exchange, with a body of at most `limit` bytes. Raises ServiceError, TimeoutError."""
        proxy = self._proxy or network.proxy_for(str(request.url))
        if proxy and not self._proxy:
            self._guard.check_name(request.url.raw_host.decode(), self._deadline)
        pool = self._pool(proxy, request.url.scheme)
        may_be_reused = bool(pool.connections)
        try:
            try:
                return _exchange(pool, request, limit)
            except _DROPPED:
                if not may_be_reused:
                    raise
                return _exchange(pool, request, limit)  # the server had closed it meanwhile
        except httpcore.TimeoutException:
            raise TimeoutError from None
        except _FAILED as error:
            raise self._unreachable(error, proxy) from error

    def _pool(self, proxy: str | None, scheme: str) -> httpcore.ConnectionPool:
        if (proxy, scheme) not in self._pools:
            pool = httpcore.ConnectionPool(
                ssl_context=network.ssl_context() if scheme == "https" else None,
                proxy=_core_proxy(proxy) if proxy else None,
                max_connections=None,
                network_backend=Backend(
                    self._proxy_addresses if proxy else self._guard.addresses, self._deadline
                ),
            )
            self._pools[proxy, scheme] = self.enter_context(pool)
        return self._pools[proxy, scheme]

    def _proxy_addresses(self, host: str, deadline: Deadline) -> list[str]:
        """Unchecked, since a proxy may well be private."""
        try:
            return self._guard.look_up(host, deadline)
        except ServiceError as error:  # which would say that the page's host does not exist
            raise httpcore.ConnectError(str(error)) from None

    def _unreachable(self, error: Exception, proxy: str | None) -> ServiceError:
        if failed := network.certificate_error(error):
            message = f"Its certificate is not trusted: {network.CERTIFICATE_FIX}."
            if getattr(failed, "verify_code", None) in _NO_ISSUER:
                return UnknownIssuer("unreachable", message)
            return ServiceError("unreachable", message)
        setting = "TWOSOURCE_PROXY" if self._proxy else f"the proxy in {network.PROXY_VARIABLES}"
        route = f" through {setting}" if proxy else ""
        return ServiceError("unreachable", f"The site could not be reached{route}.")


def _exchange(pool: httpcore.ConnectionPool, request: httpx.Request, limit: int) -> Response:
    with pool.stream("GET", _core_url(request.url), headers=request.headers.raw) as reply:
        response = Response(str(request.url), reply.status, httpx.Headers(reply.headers), b"")
        if reply.status >= 300:
            return response
        encoding = response.headers.get("content-encoding", "")
        chunks = reply.iter_stream()
        start = next(chunks, b"")
        limit *= _PDF_ALLOWANCE if is_pdf(start) else 1
        body = read_body(chain([start], chunks), encoding, limit)
        return replace(response, body=body, cut_at=limit if len(body) > limit else None)


def _core_url(url: httpx.URL) -> httpcore.URL:
    return httpcore.URL(
        scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path
    )


def _core_proxy(address: str) -> httpcore.Proxy:
    proxy = httpx.Proxy(address)
    context = network.ssl_context() if proxy.url.scheme == "https" else None
    return httpcore.Proxy(_core_url(proxy.url), auth=proxy.raw_auth, ssl_context=context)
