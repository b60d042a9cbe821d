"""Extracts a response's title, dates and visible main text."""

import re
from collections.abc import Callable
from datetime import date
from typing import NamedTuple

from lxml import etree, html

from twosource.integrations.decoding import decode
from twosource.integrations.errors import ServiceError
from twosource.integrations.pages import Link, blocks, metadata, streamed, walls
from twosource.integrations.pages.boilerplate import Layout
from twosource.integrations.pages.controls import write_controls
from twosource.integrations.pages.dates import dates_of
from twosource.integrations.pages.icons import write_icons
from twosource.integrations.pages.inline import flatten
from twosource.integrations.pages.links import links_of
from twosource.integrations.pages.main_text import main_text
from twosource.integrations.pages.styles import Styles
from twosource.integrations.pages.tables import expand_spans, retag_aria_tables
from twosource.integrations.pages.tree import remove, text_of
from twosource.integrations.pages.visibility import drop_unseen

_MAX_ELEMENTS = 60_000  # bounds the CPU time, since parsing cannot be interrupted
_THIN = 1000  # characters: a Next.js page with less may have its text in flight data
_TEXT_TYPES = re.compile(r"text/|.*(html|xml|json|octet-stream)|$")
_HTML_START = re.compile(r"\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body)\b", re.I)
# End tags would lose what follows them, and lxml refuses to store control characters.
_UNPARSABLE = re.compile(
    r"</(?:html|body)\s*>|[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
    r"|&#0*(?:[1-8]|1[124-9]|2\d|3[01]|6553[45])(?!\d);?"
    r"|&#x0*(?:[1-8bcef]|1[0-9a-f]|fff[ef])(?![0-9a-f]);?",
    re.I,
)


class Content(NamedTuple):
    title: str
    published: date | None
    text: str
    authors: tuple[str, ...] = ()
    links: tuple[Link, ...] = ()
    updated: date | None = None


_Selector = Callable[[Layout], list[str]]


def extract(body: bytes, content_type: str = "", url: str = "") -> Content:
    """Return the main text. Raises ServiceError when there is nothing to read."""
    return _extract(body, content_type, url, main_text)


def extract_all(body: bytes, content_type: str = "", url: str = "") -> Content:
    """Return all visible text, menus and footer included. Raises ServiceError."""
    return _extract(body, content_type, url, _all_text)


def _extract(body: bytes, content_type: str, url: str, select: _Selector) -> Content:
    kind = content_type.partition(";")[0].strip().lower()
    if body[:1024].lstrip().startswith(b"%PDF-"):
        raise ServiceError("unusable", "It is a PDF, which cannot be read.")
    if not _TEXT_TYPES.match(kind):
        raise ServiceError("unusable", "It is not a text page.")
    text = decode(body, content_type).text
    if kind.endswith("markdown"):
        content = _from_markdown(text, url)
    elif "html" in kind or _HTML_START.match(text):
        content = _from_html(text, url, select)
    elif re.search(r"^#{1,3} \S", text[:500], re.M):  # Markdown is often served as plain text
        content = _from_markdown(text, url)
    else:
        content = Content("", None, "\n".join(blocks.from_plain(text)))
    if not content.text:
        raise ServiceError("unusable", "It has no text, or shows it only with JavaScript.")
    return content


def _from_html(text: str, url: str, select: _Selector) -> Content:
    root = parse(text)
    title, authors = metadata.title_of(root), metadata.authors_of(root)
    published, updated = dates_of(root, url)
    flight = streamed.flight_scripts(root)
    show(root)
    layout = Layout(root)
    if flight and (layout.size < _THIN or _is_loading(layout)):
        layout = _fuller(layout, flight)
    buttons = [*map(text_of, root.iter("button")), *root.xpath("//input[@type='submit']/@value")]
    walls.refuse_notice(title, layout.own_lines(), buttons, url)
    links = links_of(layout.root, url)
    lines = select(layout)
    title = title or _first_heading(lines)
    return Content(title, published, "\n".join(lines), authors, links, updated)


def _is_loading(layout: Layout) -> bool:
    return any(map(walls.PLACEHOLDER.fullmatch, layout.own_lines()))


def _fuller(layout: Layout, scripts: list[str]) -> Layout:
    """Return the page that its flight data describes, if that says more than its HTML."""
    try:
        described = Layout(visible_tree(streamed.flight_html(streamed.flight_rows(scripts))))
    except ServiceError:
        return layout
    if _is_loading(layout):
        return described if described.size > layout.size else layout
    shown = set(layout.own_lines())
    new = sum(len(line) for line in described.own_lines() if line not in shown)
    return described if new > layout.size else layout


def _from_markdown(text: str, url: str) -> Content:
    from markdown_it import MarkdownIt

    root = visible_tree(MarkdownIt().enable(["table", "strikethrough"]).render(text))
    lines = blocks.from_tree(root)
    if url.startswith("http"):  # an outside reader's copy, where buttons have become short lines
        walls.refuse_notice("", lines, [line for line in lines if len(line) < 40], url)
    return Content(_first_heading(lines), None, "\n".join(lines), links=links_of(root, url))


def visible_tree(text: str) -> html.HtmlElement:
    root = parse(text)
    show(root)
    return root


def show(root: html.HtmlElement) -> None:
    """Leave in the tree only what a person can see, ready to be written as lines."""
    styles = Styles(root)
    retag_aria_tables(root)
    write_icons(root, styles)
    drop_unseen(root, styles, write_controls(root, styles))
    remove(root.iter("head", "svg", "select", "textarea"))
    flatten(root)
    expand_spans(root)


def parse(text: str) -> html.HtmlElement:
    """Return a page's tree, with streamed parts in place. Raises ServiceError."""
    # A parser of its own, since threads that share one take turns.
    parser = html.HTMLParser(encoding="utf-8", remove_pis=True)
    try:
        markup = _UNPARSABLE.sub(" ", text).encode(errors="replace")
        root = html.document_fromstring(markup, parser)
    except etree.LxmlError:
        raise ServiceError("unusable", "It is empty.") from None
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        raise ServiceError("too_large", "Its HTML is nested too deeply, or has too long a part.")
    if sum(1 for _ in root.iter("*")) > _MAX_ELEMENTS:
        raise ServiceError("too_large", f"It has more than {_MAX_ELEMENTS:,} HTML elements.")
    streamed.place_segments(root)
    remove(root.iter(etree.Comment))
    return root


def _all_text(layout: Layout) -> list[str]:
    return [block.text for block in layout.blocks]


def _first_heading(lines: list[str]) -> str:
    return next((line[2:] for line in lines if line.startswith("# ")), "")[: metadata.MAX_TITLE]
