"""A page's links, made absolute."""

import re
from urllib.parse import urljoin, urlsplit

from lxml.html import HtmlElement

from twosource.integrations.pages import Link
from twosource.integrations.pages.blocks import clean

MAX_LINKS = 300
_LAST_LINKS = 60  # a long page keeps its last links too, since the footer leads to its owner
_MAX_TEXT = 120
_MAX_URL = 2000
# Most links are of this kind, and need no parsing.
_FROM_ROOT = re.compile(r"(?:/[\w%-][\w%.-]{0,150}){1,10}/?", re.ASCII)


def links_of(root: HtmlElement, url: str) -> tuple[Link, ...]:
    """Each target once, in the page's order. Without `url`, relative links are left out."""
    base = _absolute(url, str(root.xpath("string(//base/@href)"))) or url
    origin = _absolute(base, "/").removesuffix("/")
    itself = url.partition("#")[0]
    texts: dict[str, str] = {}
    for anchor in root.iter("a"):
        href = anchor.get("href", "").strip()
        if origin and _FROM_ROOT.fullmatch(href):
            target = origin + href
        else:
            target = _absolute(base, href) if href and href[0] != "#" else ""
        if target and target != itself and not texts.get(target):
            texts[target] = _text(anchor)
    found = list(texts.items())
    del found[MAX_LINKS - _LAST_LINKS : -_LAST_LINKS]
    return tuple(Link(text=text, url=target) for target, text in found)


def _absolute(base: str, href: str) -> str:
    try:
        url = urljoin(base, clean(href)).partition("#")[0]
        parts = urlsplit(url)
    except ValueError:
        return ""
    if len(url) > _MAX_URL:
        return ""
    if parts.scheme in ("mailto", "tel") and parts.path:
        return re.sub(r" |%20", "", url)
    return url.replace(" ", "%20") if parts.scheme in ("http", "https") and parts.hostname else ""


def _text(anchor: HtmlElement) -> str:
    """An icon's link is named by its label."""
    text = clean(anchor.text_content()) or clean(
        anchor.xpath("string(@aria-label | @title | .//img/@alt)")
    )
    return text[:_MAX_TEXT]
