"""Removes what a person looking at the page would not take as its text."""

import re
from collections.abc import Container

from lxml.html import HtmlElement

from twosource.integrations.pages.styles import Style, Styles
from twosource.integrations.pages.tree import length_of, remove

_NEVER_SHOWN = frozenset({"script", "style", "template", "noembed", "iframe", "title"})
_STRUCK = frozenset({"del", "s", "strike"})
# Shops mostly strike a price out in a stylesheet that is not fetched.
_STRUCK_CLASS = re.compile(
    r"(?:^|\s)(?:line-through|strike-?through|(?:old|was)[-_]?price|price[-_]{0,2}(?:old|was))(?:\s|$)",
    re.I,
)
_LENGTH = re.compile(r"(-?\d*\.?\d+)(px|pt|r?em|%|v[wh])?")
_PIXELS = {"em": 16.0, "rem": 16.0, "%": 0.16, "vw": 12.0, "vh": 8.0}
_COLOURS = {"white": "#ffffff", "black": "#000000"}
_OFFSETS = ("left", "right", "top", "text-indent", "margin-left", "margin-top")
_PAGE = 200  # characters: less than this is not a page's whole text
_LANDMARKS = "descendant-or-self::*[self::h1 or self::main or self::article]"


def drop_unseen(root: HtmlElement, styles: Styles, revealed: Container[HtmlElement]) -> None:
    """Remove scripts and hidden or struck-out elements, except the `revealed` ones."""
    remove(root.iter(*_NEVER_SHOWN))
    _settle_noscript(root)
    hidden, page_length = [], length_of(root)
    waiting = [child for body in root.iter("body") for child in body]
    while waiting:
        element = waiting.pop()
        if element not in revealed and is_unseen(element, styles):
            if not _veils_the_page(element, root, page_length):
                hidden.append(element)
                continue
            element.attrib.clear()
        waiting.extend(element)
    remove(hidden)


def is_unseen(element: HtmlElement, styles: Styles) -> bool:
    """Whether the element itself is hidden or struck out, whatever its ancestors are."""
    return _is_struck(element, styles.of(element)) or _is_hidden(element, styles)


def _settle_noscript(root: HtmlElement) -> None:
    """Remove <noscript>, unless it holds the only copy of a page drawn wholly by scripts."""
    copies = root.xpath("//body//noscript[not(ancestor::noscript)]")
    inside = sum(map(length_of, copies))
    is_only_copy = inside > _PAGE and length_of(root) - inside < _PAGE / 2
    if is_only_copy:
        for element in list(root.iter("noscript")):
            element.tag = "div"
    remove(root.iter("noscript"))


def _veils_the_page(element: HtmlElement, root: HtmlElement, page_length: float) -> bool:
    """Whether this wraps the whole page, which is often hidden until a script or a dialog ends."""
    if not len(element) or not element.xpath(_LANDMARKS):
        return False
    inside = length_of(element)
    if inside < _PAGE or inside < 0.6 * page_length:
        return False
    return not any(
        heading is not element and element not in heading.iterancestors()
        for heading in root.iter("h1")
    )


def _is_struck(element: HtmlElement, style: Style) -> bool:
    line = style.get("text-decoration", "") + style.get("text-decoration-line", "")
    by_class = _STRUCK_CLASS.search(element.get("class", ""))
    return element.tag in _STRUCK or "line-through" in line or bool(by_class)


def _is_hidden(element: HtmlElement, styles: Styles) -> bool:
    if "hidden" in element.attrib or element.get("aria-hidden", "").lower() == "true":
        return True
    style = styles.of(element)
    if not style and "color" not in element.attrib:
        return False
    return (
        style.get("display") == "none"
        or style.get("visibility") in ("hidden", "collapse")
        or _is_transparent(element, style)
        or _has_no_room(style)
        or any(_pixels(style, side) <= -999 for side in _OFFSETS if side in style)
        or (_pixels(style, "font-size") <= 1 and not _reset_within(element, styles, "font-size"))
        or (_blends_in(element, styles) and not _reset_within(element, styles, "color"))
    )


def _is_transparent(element: HtmlElement, style: Style) -> bool:
    fades_in = "data-w-id" in element.attrib or any(
        name.startswith(("transform", "transition", "animation", "will-change")) for name in style
    )
    return _pixels(style, "opacity") < 0.05 and not fades_in


def _has_no_room(style: Style) -> bool:
    if re.match(r"rect\((?:[01](?:px)?[ ,]*){4}\)", style.get("clip", "")):
        return True
    if re.match(r"inset\((?:50|100)%\)|circle\(0(?:px|%)?\)", style.get("clip-path", "")):
        return True
    if _pixels(style, "width") == _pixels(style, "height") == 0:
        return True
    if re.search(r"\bscale\(0\)", style.get("transform", "")):
        return True
    clips = style.get("overflow") in ("hidden", "clip") and "padding-bottom" not in style
    sizes = ("width", "height", "max-width", "max-height")
    return clips and any(_pixels(style, size) <= 1 for size in sizes)


def _reset_within(element: HtmlElement, styles: Styles, name: str) -> bool:
    """Whether this is a mere box, whose contents set the inherited property anew."""
    if element.xpath("text()[normalize-space()]"):
        return False
    return any(name in styles.of(inner) for inner in element.iterdescendants("*"))


def _blends_in(element: HtmlElement, styles: Styles) -> bool:
    style = styles.of(element)
    colour = _colour(style.get("color") or element.get("color", ""))
    if not colour:
        return False
    if colour == "transparent":  # unless a gradient is painted through the letters
        return not any(name.endswith("background-clip") for name in style)
    for box in (element, *element.iterancestors()):
        style = styles.of(box)
        if "background-image" in style or style.get("position") in ("absolute", "fixed"):
            return False
        if paint := style.get("background-color") or style.get("background") or box.get("bgcolor"):
            return _colour(paint) == colour
        if styles.incomplete and box.get("class"):
            return False
    return colour == "#ffffff" and not styles.incomplete


def _colour(value: str) -> str:
    value = value.strip().lower()
    if re.fullmatch(r"#[0-9a-f]{3}", value):
        return "#" + "".join(digit * 2 for digit in value[1:])
    if rgb := re.fullmatch(r"rgba?\((\d{1,3})[ ,]+(\d{1,3})[ ,]+(\d{1,3})[ ,/]*([\d.]*)\)", value):
        if rgb[4] and not rgb[4].strip("0."):
            return "transparent"
        return "#" + bytes(min(int(part), 255) for part in rgb.groups()[:3]).hex()
    plain = re.fullmatch(r"#?\w+", value) and value not in ("inherit", "initial", "unset")
    return _COLOURS.get(value, value) if plain else ""


def _pixels(style: Style, name: str) -> float:
    """Roughly, and infinite where the value is missing or not a plain length."""
    length = _LENGTH.fullmatch(style.get(name, "")[:32])
    return float(length[1]) * _PIXELS.get(length[2], 1.0) if length else float("inf")
