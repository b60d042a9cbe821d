"""Small operations on a parsed page, each in time proportional to the page."""

from collections.abc import Iterable

from lxml import etree
from lxml.html import HtmlElement

_REMOVED = "removed-element"


def remove(root: HtmlElement, elements: Iterable[HtmlElement]) -> None:
    """Remove the elements and keep the text after them.

    `drop_tree` copies the parent's text for each one, which is quadratic in a long paragraph.
    """
    for element in list(elements):
        element.tag = _REMOVED
    etree.strip_elements(root, _REMOVED, with_tail=False)


def replace_with_text(element: HtmlElement, text: str) -> None:
    """Turn the element into plain inline text."""
    element.clear(keep_tail=True)
    element.tag, element.text = "bdi", text


def text_of(element: HtmlElement) -> str:
    return " ".join(element.text_content().split())


def length_of(element: HtmlElement) -> int:
    return len(text_of(element))
