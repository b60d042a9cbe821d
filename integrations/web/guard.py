"""Which URLs and addresses may be fetched."""

import re
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address
from urllib.parse import unquote

import httpx

from twosource.integrations.attempts import Deadline
from twosource.integrations.errors import ServiceError

Resolver = Callable[[str], Sequence[str]]
"""Gives a host name's addresses, or raises OSError."""

_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
# VPNs such as Clash and Surge give every name an address from here, and then act as a proxy.
_FAKE_IP = IPv4Network("198.18.0.0/15")
_SURELY_PUBLIC = "example.com"
_LOOK_UP_SECONDS = 1.0  # behind a proxy, where there may be no DNS at all
_HOST = re.compile(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*")
_ENDS_IN_NUMBER = re.compile(r"(^|\.)(\d+|0x[0-9a-f]*)$")
_INTRANET = re.compile(
    r"^[^.:]+$|\.(local(host|domain)?|internal|intra(net)?|lan|corp|home|private|arpa|onion)$"
)
_CREDENTIAL = re.compile(
    r"[?&;]([^=&]*(token|secret|passw(or)?d|signature|credential|session_?id|sessid|api_?key)"
    r"|([^=&]*[_.-])?(key|sig|auth|jwt|pwd|pass|sid|code|ticket|session)|rlkey|authkey)=",
    re.I,
)


def system_resolver(host: str) -> list[str]:
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(entry[4][0]) for entry in found]


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return is_public(IPv4Address(address.packed[-4:]))
        if embedded := address.ipv4_mapped or address.sixtofour:
            return is_public(embedded)
        return address in _GLOBAL_UNICAST and address.is_global
    # Older Pythons call most of 192.0.0.0/24 global.
    return address.is_global and not address.is_multicast and address.packed[:3] != b"\xc0\0\0"


class Guard:
    def __init__(self, resolver: Resolver, allow_private: bool) -> None:
        self._resolver = resolver
        self._allow_private = allow_private

    def admit(self, link: str, base: httpx.URL | None = None) -> httpx.URL:
        """Parse a link, and refuse what can be refused without looking its name up."""
        try:
            url = base.join(link.strip()) if base else httpx.URL(link.strip())
            if url.scheme not in ("http", "https"):
                raise ServiceError("rejected", "Only http and https links can be read.")
            host = url.raw_host.decode().lower().removesuffix(".")
            literal = _literal(host)
            if not (literal or _HOST.fullmatch(host)) or not 0 <= (url.port or 0) < 65536:
                raise ValueError(link)
            url = url.copy_with(userinfo=b"", fragment=None)
        except (httpx.InvalidURL, ValueError, OSError):
            raise ServiceError("rejected", "It is not a valid link.") from None
        if literal:
            self._require_public(is_public(literal))
            return url.copy_with(host=str(literal))
        self._require_public(not f".{host}".endswith(".localhost"))
        return url.copy_with(host=host)  # no certificate has the closing dot

    def is_shareable(self, link: str, deadline: Deadline) -> bool:
        """Whether a link is neither on an intranet nor carries credentials."""
        try:
            url = self.admit(link)
        except ServiceError:
            return False
        host = url.raw_host.decode().removesuffix(".")
        if httpx.URL(link.strip()).userinfo or _CREDENTIAL.search(unquote(link)):
            return False
        if _INTRANET.search(host):
            return False
        try:
            return self._are_public(host, self.look_up(host, deadline), deadline)
        except TimeoutError:
            return False
        except ServiceError:
            # Where intranets are in use, a name without an address may be one of theirs.
            return not self._allow_private

    def addresses(self, host: str, deadline: Deadline) -> list[str]:
        """The host's addresses, IPv4 first. One private address refuses them all."""
        found = self.look_up(host, deadline)
        self._require_public(self._are_public(host, found, deadline))
        return found

    def check_name(self, host: str, deadline: Deadline) -> None:
        """Refuse a host that a proxy will look up, if this machine can tell that it is private."""
        if self._allow_private or _literal(host):
            return
        self._require_public(not _INTRANET.search(host))
        try:
            with suppress(TimeoutError):
                self.addresses(host, Deadline(min(deadline.left, _LOOK_UP_SECONDS)))
        except ServiceError as error:
            if error.cause == "private":
                raise

    def _are_public(self, host: str, found: list[str], deadline: Deadline) -> bool:
        private = [address for address in map(ip_address, found) if not is_public(address)]
        if not private:
            return True
        if _literal(host) or _INTRANET.search(host) or any(a not in _FAKE_IP for a in private):
            return False
        try:
            return any(ip_address(a) in _FAKE_IP for a in self.look_up(_SURELY_PUBLIC, deadline))
        except ServiceError:
            return False

    def look_up(self, host: str, deadline: Deadline) -> list[str]:
        """The host's addresses, unchecked. Raises TimeoutError at the deadline."""
        if _literal(host):
            return [host]
        try:
            found = deadline.run(lambda: self._resolver(host))
        except TimeoutError:
            raise
        except OSError as error:
            if error.errno not in (socket.EAI_NONAME, socket.EAI_NODATA):
                raise ServiceError("unreachable", "Its host could not be looked up.") from None
            found = []
        if not found:
            raise ServiceError("gone", "Its host does not exist.")
        return sorted(dict.fromkeys(found), key=lambda address: ":" in address)

    def _require_public(self, public: bool) -> None:
        if not (public or self._allow_private):
            raise ServiceError("private", "It is on a private address.")


def _literal(host: str) -> IPv4Address | IPv6Address | None:
    """The address that a host spells out, in any form that a resolver or proxy would accept."""
    if ":" in host:
        return IPv6Address(host)
    if _ENDS_IN_NUMBER.search(host):
        return IPv4Address(socket.inet_aton(host))
    return None
