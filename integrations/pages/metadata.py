"""A page's title and date, as the page states them."""

import re
from contextlib import suppress
from datetime import date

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


def _day(text: str) -> date | None:
    if found := _DAY.match(text):
        with suppress(ValueError):
            return date(*map(int, found.groups()))
    return None
