"""Reads a page's title and authors, as the page states them."""

import json
import re
from contextlib import suppress
from html import unescape
from typing import Any

from lxml.html import HtmlElement

from twosource.integrations.pages.blocks import clean

MAX_TITLE = 200
_AUTHOR_NAMES = ("citation_author", "author", "dc.creator", "parsely-author", "article:author")
_NOT_A_NAME = re.compile(r"[@/<{]|^\W*\d*$|^(?:admin(?:istrator)?|unknown|null)$", re.I)
_MAX_AUTHORS = 30
_MAX_NAME = 100


def title_of(root: HtmlElement) -> str:
    stated = root.xpath("//title[not(ancestor::svg)]/text()")
    stated += root.xpath("//meta[@property='og:title']/@content")
    return next(filter(None, map(clean, stated)), "")[:MAX_TITLE]


def authors_of(root: HtmlElement) -> tuple[str, ...]:
    """Return the authors in the metadata or in the page's one marked byline, never in prose."""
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


def linked_nodes(root: HtmlElement) -> list[dict[str, Any]]:
    """Return the outermost objects of the page's JSON-LD, without those that they hold."""
    nodes: list[dict[str, Any]] = []
    for script in root.xpath("//script[@type='application/ld+json']/text()"):
        with suppress(ValueError, RecursionError):
            for top in _objects(json.loads(script, strict=False)):
                nodes += [top, *_objects(top.get("@graph"))]
    return nodes


def _linked_authors(root: HtmlElement) -> list[str]:
    """Return the authors of the page's own work in JSON-LD, which may refer to them by id."""
    nodes = linked_nodes(root)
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
