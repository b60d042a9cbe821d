"""Chooses a page's main text: trafilatura's article, and what that leaves out of other pages."""

import re

from lxml import etree
from lxml.html import HtmlElement

from twosource.integrations.pages import blocks
from twosource.integrations.pages.boilerplate import drop_clutter, without_boilerplate

_SHORT_PAGE = 1000  # characters
_BOILERPLATE = ("head", "nav", "footer", "aside", "svg", "button", "select", "textarea", "dialog")
_PROSE = 80  # characters
_OPENING = 25  # lines below the title
_COVERAGE = 0.5
_PRICE = re.compile(r"[$€£¥₹]\s?\d|\d\s?(?:[€£]|USD|EUR|GBP|CHF|kr\b|zł)")


def main_text(root: HtmlElement) -> list[str]:
    if root.xpath("string-length(normalize-space(//body))") < _SHORT_PAGE:
        # trafilatura takes a short result for a failure, and falls back on unstructured text.
        etree.strip_elements(root, *_BOILERPLATE, with_tail=False)
        return blocks.from_tree(next(root.iter("main"), root))
    drop_clutter(root)
    content = without_boilerplate(root)
    shown = _from_title(content)
    article = _article(root)
    if not _is_prose(article) and _size(article) < _COVERAGE * _size(shown):
        return shown  # a listing, or a page of short sections
    return _with_opening(article, shown, content)


def _article(root: HtmlElement) -> list[str]:
    from trafilatura import bare_extraction
    from trafilatura.settings import Document, Extractor

    document = bare_extraction(root, options=Extractor(comments=False, tables=True))
    return blocks.from_tree(document.body) if isinstance(document, Document) else []


def _from_title(content: HtmlElement) -> list[str]:
    """The lines from the page's title on, or all of them if it has none near the top."""
    lines = blocks.from_tree(content)
    titles = {line for title in content.iter("h1") for line in blocks.from_tree(title)}
    start = next((at for at, line in enumerate(lines) if line in titles), 0)
    return lines[start:] if _size(lines[:start]) < _size(lines) / 2 else lines


def _is_prose(lines: list[str]) -> bool:
    return _size([line for line in lines if len(line) > 2 * _PROSE]) > 1200


def _with_opening(article: list[str], shown: list[str], content: HtmlElement) -> list[str]:
    """A lead paragraph or a price often stands between the title and the body's own box."""
    if not article or content.find(".//h1") is None:
        return article
    kept = _letters("".join(article))
    links = {_letters(link.text_content()) for link in content.iter("a")}
    opening: list[str] = []
    for line in shown[1:_OPENING]:
        letters = _letters(line)
        if letters not in kept and letters not in links:
            if _is_sentence(line) or _PRICE.search(line):
                opening.append(line)
        elif len(line) > _PROSE and letters in kept:
            title = 1 if article[0] == shown[0] else 0
            return [*article[:title], *dict.fromkeys(opening), *article[title:]]
    return article


def _is_sentence(line: str) -> bool:
    return len(line) > _PROSE and not line.startswith("| ")


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text)


def _size(lines: list[str]) -> int:
    return sum(map(len, lines))
