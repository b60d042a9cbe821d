"""Which site a URL belongs to. Nothing here raises on a malformed URL."""

import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from cachetools import cached

if TYPE_CHECKING:
    from tldextract import TLDExtract

_TRACKING = frozenset({
    "_ga", "_gl", "_hsenc", "_hsmi", "dclid", "fbclid", "gbraid", "gclid", "igshid", "mc_cid",
    "mc_eid", "mkt_tok", "msclkid", "ref_src", "srsltid", "wbraid", "yclid",
})  # fmt: skip


def host_of(url: str) -> str:
    """The lower-case ASCII host of a URL or a bare domain, or "" if it has none."""
    url = url.strip()
    try:
        parts = urlsplit(url if "://" in url or url.startswith("//") else f"//{url}")
        return (parts.hostname or "").rstrip(".").encode("idna").decode()
    except ValueError:
        return ""


def registered_domain(url: str) -> str:
    """The part of the host that one owner holds: `bbc.co.uk`, `alice.github.io`, an IP address."""
    host = host_of(url)
    parts = _suffix_list()(host)
    if ":" in host or parts.ipv4:
        return host
    if parts.suffix:
        return parts.top_domain_under_public_suffix or host
    return ".".join(host.split(".")[-2:])


def within(url: str, domains: Iterable[str]) -> bool:
    """Whether the URL is on one of the domains or on a subdomain of one."""
    host = f".{host_of(url)}"
    names = (host_of(domain.strip().lstrip("*.")) for domain in domains)
    return any(host.endswith(f".{name}") for name in names if name)


def canonical(url: str) -> str:
    """A key that spellings of one page share. It is for comparing, not for fetching."""
    url = url.strip()
    try:
        parts = urlsplit(url)
        port = "" if parts.port in (None, 80, 443) else f":{parts.port}"
        query = urlencode(sorted(_parameters(parts.query)), encoding="latin-1", errors="replace")
    except ValueError:
        return url
    host = host_of(url)
    if not (parts.netloc and host):
        return url
    path = unquote(parts.path, errors="backslashreplace").rstrip("/")
    return host.removeprefix("www.") + port + path + (f"?{query}" if query else "")


def _parameters(query: str) -> list[tuple[str, str]]:
    # Latin-1 keeps each byte, so queries in any encoding stay distinct.
    pairs = parse_qsl(query.encode().decode("latin-1"), keep_blank_values=True, encoding="latin-1")
    return [
        (name, value)
        for name, value in pairs
        if name.lower() not in _TRACKING and not name.lower().startswith("utm_")
    ]


@cached({}, condition=threading.Condition())
def _suffix_list() -> "TLDExtract":
    from tldextract import TLDExtract

    extract = TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)
    extract("example.com")  # loads the list
    return extract
