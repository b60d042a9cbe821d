"""A page's title, date and authors, as the page states them."""

import json
import re
from contextlib import suppress
from datetime import date
from html import unescape
from typing import Any

from lxml.html import HtmlElement

from twosource.integrations.pages.blocks import clean

MAX_TITLE = 200
_DATE_NAMES = frozenset({
    "article:published_time", "og:published_time", "datepublished", "citation_publication_date",
    "citation_date", "dc.date.issued", "dcterms.issued", "dc.date", "pubdate", "publishdate",
    "publish-date", "publish_date", "parsely-pub-date", "date",
})  # fmt: skip
_JSON_DATE = re.compile(r'"datePublished"\s*:\s*"([^"]{8,40})"')
_DAY = re.compile(r"\s*((?:19|20)\d\d)[-/](\d\d?)[-/](\d\d?)(?!\d)")

_AUTHOR_NAMES = ("citation_author", "author", "dc.creator", "parsely-author", "article:author")
_NOT_A_NAME = re.compile(r"[@/<{]|^\W*\d*$|^(?:admin(?:istrator)?|unknown|null)$", re.I)
_MAX_AUTHORS = 30
_MAX_NAME = 100


def title_of(root: HtmlElement) -> str:
    stated = root.xpath("//title[not(ancestor::svg)]/text()")
    stated += root.xpath("//meta[@property='og:title']/@content")
    return next(filter(None, map(clean, stated)), "")[:MAX_TITLE]


def published_of(root: HtmlElement) -> date | None:
    """From metadata, or from the article's one marked date. Never from prose or the URL."""
    stated = [
        meta.get("content", "")
        for meta in root.iter("meta")
        if (meta.get("property") or meta.get("name") or "").lower() in _DATE_NAMES
    ]
    scripts = root.xpath("//script[@type='application/ld+json']/text()")
    # Several different dates belong to a listing's entries or to reviews, not to the page.
    for group in (
        [found for script in scripts for found in _JSON_DATE.findall(script)],
        root.xpath("//*[@itemprop='datePublished']/@*[name()='content' or name()='datetime']"),
        root.xpath("//time[@pubdate or contains(@class, 'published')]/@datetime"),
        root.xpath("//article//header//time/@datetime"),
    ):
        if len(set(map(_day, group))) == 1:
            stated.append(group[0])
    return next(filter(None, map(_day, stated)), None)


def authors_of(root: HtmlElement) -> tuple[str, ...]:
    """From metadata, or from the page's one marked byline. Never from prose."""
    metas = [
        ((meta.get("name") or meta.get("property") or "").lower(), meta.get("content", ""))
        for meta in root.iter("meta")
    ]
    scholarly, *other = ([text for key, text in metas if key == name] for name in _AUTHOR_NAMES)
    for stated in (scholarly, _linked_authors(root), *other):
        if names := _names(stated):
            return names
    # Several bylines belong to a listing's entries or to comments.
    bylines = _names([link.text_content() for link in root.xpath("//a[@rel='author']")])
    return bylines if len(bylines) == 1 else ()


def _linked_authors(root: HtmlElement) -> list[str]:
    """The authors of the page's own work in JSON-LD, which may refer to them by id."""
    nodes: list[dict[str, Any]] = []
    for script in root.xpath("//script[@type='application/ld+json']/text()"):
        with suppress(ValueError, RecursionError):
            for top in _objects(json.loads(script, strict=False)):
                nodes += [top, *_objects(top.get("@graph"))]
    named = {str(node["@id"]): node["name"] for node in nodes if {"@id", "name"} <= node.keys()}
    for node in nodes:
        if node.get("author") and re.search("Article|Posting|Report|Page|Recipe", _type(node)):
            stated = node["author"] if isinstance(node["author"], list) else [node["author"]]
            names = [
                one.get("name") or named.get(str(one.get("@id"))) if isinstance(one, dict) else one
                for one in stated
            ]
            return [unescape(name) for name in names if isinstance(name, str)]
    return []


def _objects(value: object) -> list[dict[str, Any]]:
    return [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, dict)]


def _type(node: dict[str, Any]) -> str:
    return str(node.get("@type"))


def _names(stated: list[str]) -> tuple[str, ...]:
    names = (re.sub(r"^[Bb]y:? ", "", clean(text)) for text in stated)
    kept = (name for name in names if len(name) <= _MAX_NAME and not _NOT_A_NAME.search(name))
    return tuple(dict.fromkeys(kept))[:_MAX_AUTHORS]


def _day(text: str) -> date | None:
    if found := _DAY.match(text):
        with suppress(ValueError):
            return date(*map(int, found.groups()))
    return None
