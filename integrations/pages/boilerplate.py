"""Recognises what surrounds a page's content, by the names and shapes common across the web."""

import re
from copy import deepcopy

from lxml.html import HtmlElement

_CLUTTER = re.compile(
    r"(?:^|[\s_-])(?:(?:bread)?crumbs?|(?:image|img|photo|media)[_-]*(?:credits?|copyright|source)"
    r"|paywall[_-]*(?:box|banner|message)|(?:read|see)[_-]?also)(?:$|[\s_-])",
    re.I,
)
# A name follows, where "Credits: 3" and "Photo: 48 MP" are facts.
_CREDIT = re.compile(
    r"\(?(?i:(?:(?:photo|image|picture) )?credits?|photo|foto|bild|image|imagen) ?: ?[A-Z©]\D*$"
)
_TAGS = frozenset({
    "aside", "button", "dialog", "figcaption", "footer", "head", "nav", "select", "svg", "textarea",
})  # fmt: skip
_ROLES = frozenset({"banner", "complementary", "contentinfo", "dialog", "navigation", "search"})
_NAMES = re.compile(
    r"(?:^|[\s_-])(?:nav|navbar|navigation|menu|footer|sidebar|cookies?|consent|modal|popup|share"
    r"|sharing|social|newsletter|comments?|related|filters?|facets?|pagination|toolbar|login"
    r"|caption|byline|author|advert|ads?)(?:$|[\s_-])",
    re.I,
)
_SMALL = 300  # characters


def drop_clutter(root: HtmlElement) -> None:
    """Removes the small things that stand among an article's paragraphs and are not of it."""
    for element in root.xpath("//body//*[@class] | //p | //figcaption"):
        is_named = _CLUTTER.search(element.get("class", ""))
        if is_named or element.tag in ("p", "figcaption"):
            text = " ".join(element.text_content().split())
            is_credit = len(text) < _SMALL / 3 and _CREDIT.match(text)
            if len(text) < _SMALL and (is_named or is_credit or _is_pointer(element, text)):
                element.drop_tree()


def _is_pointer(element: HtmlElement, text: str) -> bool:
    """A few words and a colon before another page's headline, as in "Read also: ..."."""
    label, _, rest = text.partition(":")
    if not 1 < len(label.split()) <= 4 or len(rest.split()) < 5:
        return False
    return any(
        " ".join(link.text_content().split()) == rest.strip(" .") for link in element.iter("a")
    )


def without_boilerplate(root: HtmlElement) -> HtmlElement:
    """A copy of the page's main part, without menus, sidebars, comments and the like."""
    parts = root.xpath("//main | //*[@role='main']")
    main = parts[0] if parts and _length(parts[0]) > _SMALL else root
    content: HtmlElement = deepcopy(main)
    whole, waiting = _length(content), list(content)
    while waiting:
        element = waiting.pop()
        if _is_boilerplate(element, whole):
            element.drop_tree()
        else:
            waiting.extend(element)
    return content


def _is_boilerplate(element: HtmlElement, whole: float) -> bool:
    if element.tag in _TAGS or element.get("role") in _ROLES:
        return True
    if element.tag == "header":
        return element.find(".//h1") is None and element.find(".//nav") is not None
    if not _NAMES.search(f"{element.get('class', '')} {element.get('id', '')}"):
        return False
    # A wrapper is often named for what it has beside the content, as in "with-sidebar".
    return element.find(".//h1") is None and _length(element) < 0.7 * whole


def _length(element: HtmlElement) -> float:
    return float(element.xpath("string-length(normalize-space())"))
