"""Small operations on a parsed page, each in time proportional to the page."""

from collections.abc import Iterable

from lxml.html import HtmlElement


def remove(elements: Iterable[HtmlElement]) -> None:
    """Remove elements or comments, and keep the text after them.

    lxml's own ways copy the parent's text for each one, which is quadratic in a long paragraph.
    """
    unwanted = set(elements)
    for parent in {element.getparent() for element in unwanted} - {None}:
        last, texts = None, [parent.text or ""]
        for child in (*parent, None):
            if child is not None and child in unwanted:
                texts.append(child.tail or "")
                parent.remove(child)
                continue
            if len(texts) > 1 and last is None:
                parent.text = "".join(texts)
            elif len(texts) > 1 and last is not None:
                last.tail = "".join(texts)
            last, texts = child, ["" if child is None else child.tail or ""]


def replace_with_text(element: HtmlElement, text: str) -> None:
    """Turn the element into plain inline text."""
    element.clear(keep_tail=True)
    element.tag, element.text = "bdi", text


def text_of(element: HtmlElement) -> str:
    return " ".join(element.text_content().split())


def length_of(element: HtmlElement) -> int:
    return len(text_of(element))
