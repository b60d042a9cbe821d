"""Reads when a page says it was published and last changed. Prose and the URL are never used."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from lxml.html import HtmlElement

from twosource.integrations.pages.metadata import linked_nodes

_META = {
    "datePublished": frozenset({
        "article:published_time", "og:published_time", "datepublished", "citation_publication_date",
        "citation_date", "dc.date.issued", "dcterms.issued", "dc.date", "pubdate", "publishdate",
        "publish-date", "publish_date", "parsely-pub-date", "date",
    }),
    "dateModified": frozenset({
        "article:modified_time", "og:updated_time", "datemodified", "dc.date.modified",
        "dcterms.modified", "last-modified",
    }),
}  # fmt: skip
_DAY = re.compile(r"((?:19|20)\d\d)[-/](\d\d?)[-/](\d\d?)(?!\d)")
# schema.org types, the most telling first. A site, a comment or an image has dates of its own.
_OWN_TYPES = (
    re.compile(r"Article|Posting|Report|Recipe|HowTo|Dataset"),
    re.compile(r"Page|^None$"),
)
_OTHERS = re.compile(r"comment|review|related|testimonial|teaser|sidebar|recommend", re.I)
_CHANGED = re.compile(r"updated|modified|aktualisiert|mis à jour|actualizado", re.I)
_MAX_MARKED = 200  # a page with more marked dates is a listing


class Dates(NamedTuple):
    published: date | None
    updated: date | None


def dates_of(root: HtmlElement, url: str = "") -> Dates:
    """Return the page's own dates, not those of its reviews, comments or teasers."""
    nodes = [node for node in linked_nodes(root) if not _is_elsewhere(node, url)]
    nodes += [main for node in nodes if isinstance(main := node.get("mainEntity"), dict)]
    marked = list(_marked(root))
    published, updated = (_stated(root, nodes, marked, name) for name in _META)
    return Dates(published, None if published and updated and updated < published else updated)


def _stated(
    root: HtmlElement, nodes: list[dict[str, Any]], marked: list[tuple[str, str]], name: str
) -> date | None:
    groups = [
        [meta.get("content")]
        for meta in root.iter("meta")
        if (meta.get("property") or meta.get("name") or "").lower() in _META[name]
    ]
    for own in _OWN_TYPES:
        groups.append([node.get(name) for node in nodes if own.search(str(node.get("@type")))])
    groups.append([value for kind, value in marked if kind == name])
    for group in groups:
        # Several different dates belong to a listing's entries.
        if len(days := set(filter(None, map(_day, group)))) == 1:
            return days.pop()
    return None


def _is_elsewhere(node: dict[str, Any], url: str) -> bool:
    """Whether a JSON-LD object describes another page of the same site."""
    try:
        here, there = urlsplit(url), urlsplit(str(node.get("url", "")))
    except ValueError:
        return False
    mine, its = here.path.strip("/").lower(), there.path.strip("/").lower()
    return (
        bool(its) and here.netloc == there.netloc and its not in mine and not (mine and mine in its)
    )


def _marked(root: HtmlElement) -> Iterator[tuple[str, str]]:
    """Yield the kind and value of each date that the page's markup marks as its own."""
    elements = root.xpath(
        "//*[contains(@itemprop, 'datePublished') or contains(@itemprop, 'dateModified')]"
        " | //time[@pubdate or contains(@class, 'published') or contains(@class, 'updated')"
        " or contains(@class, 'modified') or ancestor::header/ancestor::article]"
    )
    titled = {box for title in root.iter("h1") for box in title.iterancestors()}
    for element in elements if len(elements) <= _MAX_MARKED else ():
        if any(_is_anothers(box, titled) for box in element.iterancestors()):
            continue
        value = element.get("content") or element.get("datetime") or element.text or ""
        names = f"{element.get('itemprop', '')} {element.get('class', '')}"
        previous = element.getprevious()
        label = element.getparent().text if previous is None else previous.tail or previous.text
        is_change = _CHANGED.search(f"{names} {(label or '')[-30:]} {(element.text or '')[:30]}")
        if is_change:
            yield "dateModified", value
        if not is_change or "published" in names.lower():
            yield "datePublished", value


def _is_anothers(box: HtmlElement, titled: set[HtmlElement]) -> bool:
    """Whether a box is a review, a comment or a teaser. One that holds the title is none."""
    if box in titled or box.tag in ("body", "html"):
        return False
    if (kind := box.get("itemtype")) and not any(own.search(kind) for own in _OWN_TYPES):
        return True
    if box.tag in ("aside", "nav", "li") and box.get("itemprop") is None:
        return box.tag != "li" or box.find(".//h2") is not None or box.find(".//h3") is not None
    is_beside_title = box.tag == "article" and any(one.tag == "article" for one in titled)
    links_away = box.tag == "article" and bool(box.xpath("(.//h2 | .//h3)[1][a or parent::a]"))
    names = " ".join(box.get(name, "") for name in ("class", "id", "itemprop"))
    return is_beside_title or links_away or bool(_OTHERS.search(names))


def _day(value: object) -> date | None:
    if isinstance(value, str) and (found := _DAY.match(value.strip())):
        with suppress(ValueError):
            day = date(*map(int, found.groups()))
            return day if day <= date.today() + timedelta(days=1) else None
    return None
