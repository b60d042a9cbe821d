"""Rewrites inline markup as text that means the same once the tags are gone."""

import re
from itertools import islice

from lxml.html import HtmlElement

_CURRENCY = r"(?:[$€£¥₹₩₽₺]|\b(?:USD|EUR|GBP|CHF|CAD|AUD|kr|zł)\b)"
_RAISED = str.maketrans("0123456789+-−–n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻ⁿ")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_UNIT = re.compile(r"(?:(?<![^\W\d])(?:[kcdmµn]?m|ft|in|yd|mi|[a-zA-Z])|\))$")
_SEPARATE = (
    "p", "div", "li", "dt", "dd", "td", "th", "section", "article", "header", "blockquote", "pre",
    "address", "figcaption", "caption", "summary", "h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol",
    "br", "button", "label", "center",
)  # fmt: skip
_CENTS = re.compile(r"cents|fraction|decimal", re.I)
_CONTEXT = 24  # characters


def flatten(root: HtmlElement) -> None:
    for element in root.iter(*_SEPARATE):
        if element.tag != "br":
            element.text = f" {element.text or ''}"
        element.tail = f" {element.tail or ''}"
    for element in list(root.iter("sup", "sub")):
        text = _raised(element) if element.tag == "sup" else _lowered(element)
        element.clear(keep_tail=True)
        element.tag, element.text = "bdi", text
    for element in root.iter("span", "a", "small", "b", "strong", "em", "i", "time"):
        _part_from_neighbour(element)
    # trafilatura would cut these out of the middle of a sentence.
    for element in root.xpath("//time | //p//label | //p//button | //td//label | //th//button"):
        element.tag = "span"


def _raised(element: HtmlElement) -> str:
    text, before = str(element.text_content()).strip(), _before(element)
    if element.xpath("boolean(.//a | parent::a[contains(@href, '#')])") or text.startswith("["):
        return " " if text and (element.tail or "")[:1].isalnum() else ""  # a footnote mark
    if re.fullmatch(r"[.,]?\d\d", text) and _is_price(before, _after(element)):
        return _cents(text, before)
    if re.fullmatch(r"[-+−–]?\d+|n", text):
        is_power = re.search(r"(?<![\d.,])(?:10|\d)$", before) or _UNIT.search(before)
        if is_power and not re.search(rf"{_CURRENCY}\s?\d+$", before):
            return text.translate(_RAISED)
        # A footnote mark or an unusual power: kept raised, and apart from the figure.
        return f" {text.translate(_RAISED)}"
    if text[:1].isdigit() and not before[-1:].isspace():
        return f" {text.translate(_RAISED)}"
    return str(element.text_content())


def _lowered(element: HtmlElement) -> str:
    text: str = element.text_content()
    before = _before(element)
    if re.fullmatch(r"[.,]?\d\d", text) and _is_price(before, _after(element)):
        return _cents(text, before)
    return text.translate(_LOWERED) if before[-1:].isdigit() else text


def _is_price(before: str, after: str) -> bool:
    if not re.search(r"\d[.,]?$", before) or re.search(r"[.,]\d\d?$", before):
        return False
    if re.search(rf"{_CURRENCY}\s?[\d.,]+$", before) or re.match(rf"\s*{_CURRENCY}", after):
        return True
    return not re.search(r"(?<![\d.,])(?:10|2|(?:19|20)\d\d)$|[.,]$", before)  # powers and years


def _cents(text: str, before: str) -> str:
    if before[-1] in ".,":
        return text[-2:]
    if not text.isdigit():
        return text
    return f",{text}" if re.search(r"\.\d{3}$", before) else f".{text}"


def _part_from_neighbour(element: HtmlElement) -> None:
    """Touching tags are often laid out apart: `<span>Pro</span><span>$49</span>`."""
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
        element.text = _cents(text, before)[0] + (element.text or "")
    elif previous is not None and _are_two_words(previous.text_content(), text):
        previous.tail = " "


def _are_two_words(left: str, right: str) -> bool:
    end, start = left[-1:], right[0]
    if end.isdigit():
        return start.isalnum() or bool(re.match(rf"{_CURRENCY}\d", right))
    if len(left) < 2 or not (end.isalpha() or end in ".:!?%)"):  # one letter is a drop capital
        return False
    if start.isdigit():
        return not re.search(r"\d[.:]$", left)
    whole_words = end.islower() and start.islower() and min(len(left), len(right)) > 3
    return start.isupper() or start in "$€£¥" or whole_words


def _before(element: HtmlElement) -> str:
    """The few characters that come just before the element."""
    text = ""
    for node in (element, *element.iterancestors()):
        for sibling in islice(node.itersiblings(preceding=True), _CONTEXT):
            text = sibling.text_content() + (sibling.tail or "") + text
            if len(text) >= _CONTEXT:
                return str(text)[-_CONTEXT:]
        parent = node.getparent()
        if parent is not None:
            text = (parent.text or "") + text
        if parent is None or parent.tag in _SEPARATE:
            break
    return text[-_CONTEXT:]


def _after(element: HtmlElement) -> str:
    following = element.getnext()
    return str(element.tail or "") or ("" if following is None else str(following.text_content()))
