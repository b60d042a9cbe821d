"""A response's title, date and visible main text."""

import re
from collections.abc import Callable
from datetime import date
from typing import NamedTuple

from lxml import etree, html

from twosource.integrations.errors import ServiceError
from twosource.integrations.pages import Link, blocks, metadata
from twosource.integrations.pages.decoding import decode
from twosource.integrations.pages.inline import flatten
from twosource.integrations.pages.links import links_of
from twosource.integrations.pages.main_text import main_text
from twosource.integrations.pages.tables import expand_spans
from twosource.integrations.pages.visibility import drop_unseen

_MAX_ELEMENTS = 60_000  # bounds the CPU time, since parsing cannot be interrupted
_NOTICE = 400  # characters: a longer text that uses the words below is about them
_TEXT_TYPES = re.compile(r"text/|.*(html|xml|json|octet-stream)|$")
_HTML_START = re.compile(r"\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body)\b", re.I)
# End tags would lose what follows them, and lxml refuses to store control characters.
_UNPARSABLE = re.compile(
    r"</(?:html|body)\s*>|[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
    r"|&#0*(?:[1-8]|1[124-9]|2\d|3[01]|6553[45])(?!\d);?"
    r"|&#x0*(?:[1-8bcef]|1[0-9a-f]|fff[ef])(?![0-9a-f]);?",
    re.I,
)
_BOT_CHECK = re.compile(
    r"^just a moment|^attention required|^access denied|checking your browser|are you a robot"
    r"|verify(ing)? (that )?you are (a )?human|pardon our interruption|complete the captcha",
    re.I | re.M,
)
_SHELL = re.compile(
    r"(enable|turn on|activate) javascript|javascript (is )?(required|disabled|enabled)"
    r"|\Aloading\W*\Z",
    re.I,
)


class Content(NamedTuple):
    title: str
    published: date | None
    text: str
    authors: tuple[str, ...] = ()
    links: tuple[Link, ...] = ()


_Selector = Callable[[html.HtmlElement], list[str]]


def extract(body: bytes, content_type: str = "", url: str = "") -> Content:
    """The main text. Raises ServiceError when there is nothing to read."""
    return _extract(body, content_type, url, main_text)


def extract_all(body: bytes, content_type: str = "", url: str = "") -> Content:
    """All visible text, menus and footer included. Raises ServiceError when there is none."""
    return _extract(body, content_type, url, _all_text)


def _extract(body: bytes, content_type: str, url: str, select: _Selector) -> Content:
    kind = content_type.partition(";")[0].strip().lower()
    if body[:1024].lstrip().startswith(b"%PDF-"):
        raise ServiceError("unusable", "It is a PDF, which cannot be read.")
    if not _TEXT_TYPES.match(kind):
        raise ServiceError("unusable", "It is not a text page.")
    text = decode(body, content_type)
    if kind.endswith("markdown"):
        content = _from_markdown(text, url)
    elif "html" in kind or _HTML_START.match(text):
        content = _from_html(text, url, select)
    elif re.search(r"^#{1,3} \S", text[:500], re.M):  # Markdown is often served as plain text
        content = _from_markdown(text, url)
    else:
        content = Content("", None, "\n".join(blocks.from_plain(text)))
    _require_substance(content)
    return content


def _from_html(text: str, url: str, select: _Selector) -> Content:
    root = parse(text)
    title, published = metadata.title_of(root), metadata.published_of(root)
    authors = metadata.authors_of(root)
    show(root)
    links = links_of(root, url)
    lines = select(root)
    return Content(title or _first_heading(lines), published, "\n".join(lines), authors, links)


def _from_markdown(text: str, url: str) -> Content:
    from markdown_it import MarkdownIt

    root = visible_tree(MarkdownIt().enable(["table", "strikethrough"]).render(text))
    lines = blocks.from_tree(root)
    return Content(_first_heading(lines), None, "\n".join(lines), links=links_of(root, url))


def visible_tree(text: str) -> html.HtmlElement:
    root = parse(text)
    show(root)
    return root


def show(root: html.HtmlElement) -> None:
    """Leaves in the tree only what a person sees, ready to be written as lines."""
    drop_unseen(root)
    flatten(root)
    expand_spans(root)


def parse(text: str) -> html.HtmlElement:
    # A parser of its own, since threads that share one take turns.
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    try:
        root = html.document_fromstring(_UNPARSABLE.sub(" ", text).encode(), parser)
    except etree.LxmlError:
        raise ServiceError("unusable", "It is empty.") from None
    if sum(1 for _ in root.iter()) > _MAX_ELEMENTS:
        raise ServiceError("too_large", f"It has more than {_MAX_ELEMENTS:,} HTML elements.")
    return root


def _all_text(root: html.HtmlElement) -> list[str]:
    etree.strip_elements(root, "head", "svg", "select", "textarea", with_tail=False)
    return blocks.from_tree(root)


def _first_heading(lines: list[str]) -> str:
    return next((line[2:] for line in lines if line.startswith("# ")), "")[: metadata.MAX_TITLE]


def _require_substance(content: Content) -> None:
    if len(content.text) > _NOTICE:
        return
    if _BOT_CHECK.search(f"{content.title}\n{content.text}"):
        raise ServiceError("blocked", "It is behind a bot check.")
    if not content.text or _SHELL.search(content.text):
        raise ServiceError("unusable", "It has no text, or shows it only with JavaScript.")
