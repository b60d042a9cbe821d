"""Marks the lines that surround a page's content, by the tags and names common across the web."""

import re
from enum import IntEnum

from lxml.html import HtmlElement

from twosource.integrations.pages.blocks import Block, blocks_of
from twosource.integrations.pages.tree import length_of

_TAGS = frozenset({"aside", "button", "dialog", "footer", "nav"})
_ROLES = frozenset({"banner", "complementary", "contentinfo", "dialog", "navigation", "search"})
_NAMES = re.compile(
    r"(?:^|[\s_-])(?:nav|navbar|navigation|menu|footer|sidebar|cookies?|consent|modal|popup|share"
    r"|sharing|social|newsletter|comments?|related|filters?|facets?|pagination|toolbar|login"
    r"|byline|author|advert|ads?|(?:bread)?crumbs?)(?:$|[\s_-])",
    re.I,
)
_WRAPPER = 0.7  # of the page's text
_SMALL = 300  # characters


class Zone(IntEnum):
    """How strongly the markup says that a line is boilerplate."""

    CONTENT = 0
    OUTSIDE_MAIN = 1
    NAMED = 2  # by a class or an id, which authors use loosely
    TAGGED = 3  # by a tag or a role


class Layout:
    """A visible page's lines, and the zone of each."""

    def __init__(self, root: HtmlElement) -> None:
        self.root = root
        self.blocks: list[Block] = blocks_of(root)
        by_element = _zones(root)
        self.zones = [by_element[block.element] for block in self.blocks]
        self.size = sum(map(len, self.own_lines()))

    def own_lines(self) -> list[str]:
        """Return the lines outside menus, footers, banners and the like."""
        lines = zip(self.blocks, self.zones, strict=True)
        return [block.text for block, zone in lines if zone == Zone.CONTENT]


def _zones(root: HtmlElement) -> dict[HtmlElement, Zone]:
    titled = {box for title in root.iter("h1") for box in (title, *title.iterancestors())}
    mains = root.xpath("//main | //*[@role='main']")
    main = mains[0] if mains and length_of(mains[0]) > _SMALL else root
    whole = length_of(main)
    zones = {root: Zone.CONTENT if main is root else Zone.OUTSIDE_MAIN}
    for element in root.iterdescendants():
        zone = Zone.CONTENT if element is main else zones[element.getparent()]
        if zone < Zone.TAGGED and element is not main:
            if _is_tagged(element, titled):
                zone = Zone.TAGGED
            elif zone < Zone.NAMED and element not in titled and _is_named(element, whole):
                zone = Zone.NAMED
        zones[element] = zone
    return zones


def _is_tagged(element: HtmlElement, titled: set[HtmlElement]) -> bool:
    if element.tag == "header":
        return element not in titled and element.find(".//nav") is not None
    return element.tag in _TAGS or element.get("role") in _ROLES


def _is_named(element: HtmlElement, whole: int) -> bool:
    # A wrapper is often named for what it has beside the content, as in "with-sidebar".
    names = f"{element.get('class', '')} {element.get('id', '')}"
    if not (found := _NAMES.findall(names)):
        return False
    if all("menu" in name.lower() for name in found) and element.find(".//a") is None:
        return False  # a restaurant's
    return length_of(element) < _WRAPPER * whole
