"""Rewrites inline markup as text that means the same once the tags are gone."""

import re
from itertools import islice

from lxml.html import HtmlElement

from twosource.integrations.pages import raised
from twosource.integrations.pages.raised import CONTEXT, CURRENCY
from twosource.integrations.pages.tree import replace_with_text

_SEPARATE = (
    "p", "div", "li", "dt", "dd", "td", "th", "section", "article", "header", "blockquote", "pre",
    "address", "figcaption", "caption", "summary", "h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol",
    "br", "button", "label", "center",
)  # fmt: skip
_CENTS = re.compile(r"cents|fraction|decimal", re.I)


def flatten(root: HtmlElement) -> None:
    """Put spaces between blocks and touching words, and write out raised and lowered text."""
    for element in root.iter(*_SEPARATE):
        if element.tag != "br":
            element.text = f" {element.text or ''}"
        element.tail = f" {element.tail or ''}"
    for element in list(root.iter("sup", "sub")):
        replace_with_text(element, (_raised if element.tag == "sup" else _lowered)(element))
    for element in root.iter("span", "a", "small", "b", "strong", "em", "i", "time"):
        _part_from_neighbour(element)
    # trafilatura would cut these out of the middle of a sentence.
    for element in root.xpath("//time | //p//label | //p//button | //td//label | //th//button"):
        element.tag = "span"


def _raised(element: HtmlElement) -> str:
    text = str(element.text_content())
    is_link = element.xpath("boolean(.//a | parent::a[contains(@href, '#')])")
    if is_link or text.lstrip().startswith("["):  # a footnote mark
        return " " if text.strip() and (element.tail or "")[:1].isalnum() else ""
    return raised.superscript(text, _before(element), _after(element))


def _lowered(element: HtmlElement) -> str:
    return raised.subscript(element.text_content(), _before(element), _after(element))


def _part_from_neighbour(element: HtmlElement) -> None:
    """Put a space between touching tags that are laid out apart: `<b>Pro</b><b>$49</b>`."""
    previous = element.getprevious()
    if previous is not None and previous.tail:
        return
    cents = _CENTS.search(element.get("class", ""))
    if previous is None and not cents:
        return
    before, text = _before(element), element.text_content()
    if not (before and text):
        return
    if cents and before[-1].isdigit() and re.fullmatch(r"\d\d", text):
        element.text = raised.cents(text, before)[0] + (element.text or "")
    elif previous is not None and _are_two_words(previous.text_content(), text):
        previous.tail = " "


def _are_two_words(left: str, right: str) -> bool:
    end, start = left[-1:], right[0]
    if end.isdigit():
        return start.isalnum() or bool(re.match(rf"{CURRENCY}\d", right))
    if len(left) < 2 or not (end.isalpha() or end in ".:!?%)"):  # one letter is a drop capital
        return False
    if start.isdigit():
        return not re.search(r"\d[.:]$", left)
    whole_words = end.islower() and start.islower() and min(len(left), len(right)) > 3
    return start.isupper() or start in "$€£¥" or whole_words


def _before(element: HtmlElement) -> str:
    """Return the few characters that come just before the element."""
    text = ""
    for node in (element, *element.iterancestors()):
        if (parent := node.getparent()) is None:
            break
        for sibling in islice(node.itersiblings(preceding=True), CONTEXT):
            text = sibling.text_content() + (sibling.tail or "") + text
            if len(text) >= CONTEXT:
                return str(text)[-CONTEXT:]
        text = (parent.text or "")[-CONTEXT:] + text
        if parent.tag in _SEPARATE:
            break
    return text[-CONTEXT:]


def _after(element: HtmlElement) -> str:
    following = element.getnext()
    return str(element.tail or ("" if following is None else following.text_content()))[:CONTEXT]
