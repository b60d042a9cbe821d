"""Chooses a page's main text from its visible lines.

trafilatura says where the article is, and the markup says what is boilerplate. The lines
themselves are always ours, so a cell, a label or a list is never lost from within the article.
"""

import re
from itertools import pairwise
from typing import NamedTuple

from lxml.html import HtmlElement

from twosource.integrations.pages.blocks import PRICE, Block
from twosource.integrations.pages.boilerplate import Layout, Zone
from twosource.integrations.pages.controls import NOT_SELECTED, SELECTED

_SHORT_PAGE = 1000  # characters: trafilatura takes so short a result for a failure
_MAX_ELEMENTS = 12_000  # on a larger page trafilatura's time grows faster than the page
_SENTENCE = 60  # characters
_MOST = 0.7  # of a line's words or characters
_ARTICLE_SHARE = 0.65  # of the content: where the article is less, the page is a set of sections


class _Line(NamedTuple):
    block: Block
    zone: Zone
    in_article: bool

    @property
    def is_link(self) -> bool:
        return self.block.linked >= _MOST * (len(self.block.text) - 2) > 0

    @property
    def is_sentence(self) -> bool:
        return len(self.block.text) > _SENTENCE and not self.is_link

    @property
    def is_heading(self) -> bool:
        return self.block.text.startswith("# ")


def main_text(layout: Layout) -> list[str]:
    article = _Article(layout.root if _is_worth_asking(layout) else None)
    lines = [
        _Line(block, zone, article.has(block.text))
        for block, zone in zip(layout.blocks, layout.zones, strict=True)
    ]
    kept = _with_labels(lines, _chosen(lines)) or {
        at for at, line in enumerate(lines) if line.zone < Zone.TAGGED
    }
    return [lines[at].block.text for at in sorted(kept)]


def _is_worth_asking(layout: Layout) -> bool:
    size = sum(len(block.text) for block in layout.blocks)
    return size >= _SHORT_PAGE and sum(1 for _ in layout.root.iter()) <= _MAX_ELEMENTS


class _Article:
    """The text that trafilatura takes from a page, as runs of three words."""

    def __init__(self, root: HtmlElement | None) -> None:
        parts = [] if root is None else [_words(part) for part in _trafilatura(root)]
        self._parts = set(parts)
        self._runs = set(_runs(tuple(word for part in parts for word in part)))

    def has(self, line: str) -> bool:
        if not self._parts:
            return False
        runs = _runs(words := _words(line))
        shared = sum(run in self._runs for run in runs)
        return shared >= _MOST * len(runs) if runs else words in self._parts


def _trafilatura(root: HtmlElement) -> list[str]:
    from trafilatura import bare_extraction
    from trafilatura.settings import Document, Extractor

    document = bare_extraction(root, options=Extractor(comments=False, tables=True, fast=True))
    return list(map(str, document.body.itertext())) if isinstance(document, Document) else []


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", text))


def _runs(words: tuple[str, ...]) -> list[tuple[str, ...]]:
    return list(zip(words, words[1:], words[2:], strict=False))


def _chosen(lines: list[_Line]) -> set[int]:
    """Return the positions of the lines to keep."""
    content = [line for line in lines if line.zone == Zone.CONTENT and not line.is_link]
    covered = _size([line for line in content if line.in_article])
    is_article = covered > _ARTICLE_SHARE * _size(content)
    title, first, last = _extent(lines)

    def keeps(at: int, line: _Line) -> bool:
        if line.in_article and (
            line.is_sentence or (first <= at <= last and line.zone < Zone.TAGGED)
        ):
            return True
        if line.zone != Zone.CONTENT:
            return _is_tabular(line) and not line.is_link
        if _has_fact(line, at >= title):
            return True
        if at < title:
            return not is_article and not line.is_link
        if line.in_article or not is_article:
            return True
        if line.is_link or _is_caption(line.block.element):
            return False
        return at <= last and (at >= first or line.is_sentence or line.is_heading)

    return {at for at, line in enumerate(lines) if keeps(at, line)}


def _extent(lines: list[_Line]) -> tuple[int, int, int]:
    """Return the positions of the title and of the article's first and last sentence."""
    found = [at for at, line in enumerate(lines) if line.in_article and line.is_sentence]
    found = [at for at in found if lines[at].zone < Zone.NAMED] or found
    titles = [
        at
        for at, line in enumerate(lines)
        if line.block.element.tag == "h1" and line.zone < Zone.TAGGED
    ]
    if not found:
        return (start := titles[0] if titles else 0), start, len(lines)
    return max((at for at in titles if at <= found[0]), default=found[0]), found[0], found[-1]


def _is_tabular(line: _Line) -> bool:
    """Whether a line is a table's row, or a term with its value."""
    tag, is_content = line.block.element.tag, line.zone == Zone.CONTENT
    return tag == "tr" or (tag == "dl" and (is_content or any(map(str.isdigit, line.block.text))))


def _has_fact(line: _Line, is_below_title: bool) -> bool:
    """Whether a line must stay wherever it is: losing a figure is worse than keeping clutter."""
    text = line.block.text
    if _is_tabular(line) or PRICE.search(text) or text.endswith((SELECTED, NOT_SELECTED)):
        return True
    has_value = any(map(str.isdigit, text)) or text.removeprefix("- ").startswith(("✓", "✗"))
    return is_below_title and has_value and not line.is_link


def _is_caption(element: HtmlElement) -> bool:
    return (
        element.tag == "figcaption" or next(element.iterancestors("figcaption"), None) is not None
    )


def _with_labels(lines: list[_Line], kept: set[int]) -> set[int]:
    """Add what says whose a kept line is: its heading, and a bare value's label above it."""
    added, heading = set(), None
    for at, (above, line) in enumerate(pairwise(lines), start=1):
        if above.is_heading:
            heading = at - 1
        if at not in kept or line.is_heading:
            continue
        if heading is not None and lines[heading].zone == line.zone:
            added.add(heading)
        is_label = above.zone == line.zone and not above.is_sentence and not above.is_link
        if is_label and not line.is_sentence and _has_fact(line, True):
            added.add(at - 1)
    return kept | added


def _size(lines: list[_Line]) -> int:
    return sum(len(line.block.text) for line in lines)
