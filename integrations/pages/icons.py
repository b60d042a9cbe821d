"""Writes ticks and crosses as text, where a picture says whether a feature is included."""

import re
from collections.abc import Iterator
from itertools import islice

from lxml.html import HtmlElement

from twosource.integrations.pages.styles import Styles
from twosource.integrations.pages.tree import replace_with_text, text_of
from twosource.integrations.pages.visibility import is_unseen

_TICK, _CROSS, _DASH = "✓", "✗", "–"
# What icon sets call them, in classes, file names and ligatures. "check-no" is a cross.
_NAMES = (
    (_CROSS, {"cross", "xmark", "times", "close", "cancel", "x", "no", "unchecked", "ban"}),
    (_TICK, {"check", "checkmark", "checked", "tick", "done", "yes"}),
    (_DASH, {"minus", "dash"}),
)
_SIGN_WORDS = frozenset(word for _, words in _NAMES for word in words)
_STYLING = frozenset({
    "icon", "icons", "ico", "i", "svg", "fa", "bi", "ti", "ri", "ph", "mdi", "lucide", "feather",
    "tabler", "glyphicon", "dashicons", "circle", "square", "mark", "solid", "fill", "filled",
    "line", "outline", "bold", "small", "sm", "lg", "alt", "green", "red", "grey", "gray", "blue",
    "white", "black", "dark", "light", "is", "feature", "pricing", "table", "list",
})  # fmt: skip
_GLYPHS = frozenset("✓✔✅☑✗✘✕✖×❌☒–—-")
_NAMING = ("class", "data-icon", "data-lucide", "data-feather", "data-testid", "name")
_FILES = ("src", "data-src", "href", "xlink:href")
_ICON_TAGS = frozenset({"svg", "img", "i", "span", "em", "div"})
_SCREEN_READER = re.compile(r"sr-only|visually-?hidden|screen-?reader|show-for-sr", re.I)
_MAX_LABEL = 40  # characters: a longer one is a description, or a place to hide instructions
_MAX_PARTS = 12  # elements looked at in one cell or icon
_MAX_DEPTH = 3  # wrappers between an icon and its text


def write_icons(root: HtmlElement, styles: Styles) -> None:
    """Give words to icons that fill a table's cell or open a list's item."""
    for cell in list(root.iter("td", "th", "dd")):
        if len(cell) and len(text_of(cell)) <= _MAX_LABEL:
            _fill_cell(cell, styles)
    for item in list(root.iter("li", "p", "div")):
        icon = _leading_icon(item, styles)
        if icon is not None and (meaning := _item_meaning(icon, item)):
            replace_with_text(icon, f"{meaning} ")


def _fill_cell(cell: HtmlElement, styles: Styles) -> None:
    parts = list(islice(_shown_parts(cell, styles), _MAX_PARTS))
    texts = [cell.text, *(part.tail for part in parts)]
    texts += [part.text for part in parts if not _is_picture(part) and not _is_spoken(part)]
    if any(text and text.strip() for text in texts) or len(parts) == _MAX_PARTS:
        return
    labels = (_label(part) or (text_of(part) if _is_spoken(part) else "") for part in parts)
    if meaning := next(filter(None, labels), "") or next(filter(None, map(_sign, parts)), ""):
        cell[:] = []
        cell.text = meaning


def _shown_parts(element: HtmlElement, styles: Styles) -> Iterator[HtmlElement]:
    """Yield what is shown to the eye or to a screen reader."""
    for child in element:
        if child.tag not in ("script", "style", "template") and not _is_off(child, styles):
            yield child
            if child.tag != "svg":
                yield from _shown_parts(child, styles)


def _is_off(element: HtmlElement, styles: Styles) -> bool:
    if "hidden" in element.attrib or styles.of(element).get("display") == "none":
        return True
    return not (_is_picture(element) or _is_spoken(element)) and is_unseen(element, styles)


def _leading_icon(item: HtmlElement, styles: Styles) -> HtmlElement | None:
    """Return the icon that stands before all of an item's text."""
    icon = item
    for _ in range(_MAX_DEPTH):
        first = next(iter(icon), None)
        if first is None or (icon.text or "").strip() or first.tag not in _ICON_TAGS:
            return None
        if _is_off(icon := first, styles):
            return None
        if _is_picture(icon):
            return icon
    return None


def _item_meaning(icon: HtmlElement, item: HtmlElement) -> str:
    if item.tag == "li" and icon.tag != "img" and (label := _label(icon)):
        meaning = f"{label}:"
    else:
        meaning = _sign(icon)
    if not meaning or next(item.iterancestors("a", "button", "summary"), None) is not None:
        return ""
    # A cross beside a whole box closes it, and one beside a line marks it.
    is_line = len(text_of(icon)) < len(text_of(item)) <= 4 * _MAX_LABEL
    return meaning if is_line and meaning != _DASH else ""


def _is_picture(element: HtmlElement) -> bool:
    if element.tag in ("svg", "img") or element.get("role") == "img":
        return True
    if next(iter(element), None) is not None:
        return False
    text = (element.text or "").strip()
    if text in _GLYPHS:
        return bool(element.get("aria-hidden") == "true")
    return not text or "material-" in element.get("class", "")


def _is_spoken(element: HtmlElement) -> bool:
    return bool(_SCREEN_READER.search(element.get("class", "")))


def _label(element: HtmlElement) -> str:
    stated = [element.get(name, "") for name in ("aria-label", "alt", "title")]
    if element.tag == "svg":
        stated.append(element.findtext("title") or "")
    label = " ".join(next(filter(str.strip, stated), "").split())
    return label if len(label) <= _MAX_LABEL else ""


def _sign(icon: HtmlElement) -> str:
    """Return a tick, a cross or a dash if the icon's name is that of one."""
    text = (icon.text or "").strip()
    if text in _GLYPHS:
        return text
    names = [text]
    for part in islice(icon.iter(), _MAX_PARTS):
        files = (part.get(name, "")[:500].partition("?")[0] for name in _FILES)
        names += [re.split("[/#]", file)[-1].partition(".")[0] for file in files]
        names += [name for attribute in _NAMING for name in part.get(attribute, "").split()]
    signs = set(map(_named_sign, filter(None, names)))
    return next((sign for sign, _ in _NAMES if sign in signs), "")


def _named_sign(name: str) -> str:
    """Return the sign that a name wholly stands for: "fa-times" is one, "ny-times" is not."""
    own = re.split("__|--", name[:80])[-1]
    words = set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", own).lower())) - _STYLING
    if not words <= _SIGN_WORDS:
        return ""
    return next((sign for sign, known in _NAMES if words & known), "")
