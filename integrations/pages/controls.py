"""Writes out what tabs, accordions and switches say, such as the billing period of a price."""

import re
from collections.abc import Iterator
from itertools import islice

from lxml.html import Element, HtmlElement

from twosource.integrations.pages.blocks import PRICE
from twosource.integrations.pages.styles import Styles
from twosource.integrations.pages.tree import remove, text_of
from twosource.integrations.pages.visibility import is_unseen

SELECTED, NOT_SELECTED = " (selected)", " (not selected)"
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_MENUS = ("nav", "footer", "dialog")
_MENU_ROLES = frozenset({"navigation", "menu", "menubar", "dialog", "listbox", "banner"})
_STATES = ("aria-selected", "aria-pressed", "aria-checked", "data-state")
_ON = frozenset({"true", "active", "on", "checked"})
_ACTIVE = re.compile(r"(?:^|[\s_-])(?:active|selected|current)(?:$|\s)")
_MAX_LABEL = 200
_MAX_OPTION = 50
_MAX_CONTROLS = 300
_REACH = 6  # ancestors between a switch and the box that also holds its prices


def write_controls(root: HtmlElement, styles: Styles) -> set[HtmlElement]:
    """Label each panel with its control, and each choice beside prices with its state.

    Returns the panels, which one click shows and which therefore count as visible.
    """
    page = _Controls(root, styles)
    panels = page.panels()
    for control, label, is_on in page.choices(set(panels.values())):
        page.state(control, label, is_on)
    for panel, control in panels.items():
        _label_panel(panel, control)
    remove(set(panels.values()))
    return set(panels)


class _Controls:
    def __init__(self, root: HtmlElement, styles: Styles) -> None:
        self._root, self._styles = root, styles
        self._by_id = {element.get("id"): element for element in root.xpath("//*[@id]")}
        self._labels = {label.get("for"): label for label in root.xpath("//label[@for]")}
        self._priced: dict[HtmlElement, bool] = {}
        self._stated: set[tuple[HtmlElement, str]] = set()

    def panels(self) -> dict[HtmlElement, HtmlElement]:
        """Return each panel's control."""
        pairs = [
            (self._by_id.get(_target(control)), control)
            for control in self._root.xpath(
                "//*[@aria-controls or @role='tab' or @data-toggle or @data-bs-toggle]"
            )
        ]
        pairs += [
            (panel, self._by_id.get(panel.get("aria-labelledby")))
            for panel in self._root.xpath("//*[@role='tabpanel'][@aria-labelledby]")
        ]
        controls: dict[HtmlElement, list[HtmlElement]] = {}
        for panel, control in islice(dict.fromkeys(pairs), _MAX_CONTROLS):
            if panel is not None and control is not None and self._opens(control, panel):
                controls.setdefault(panel, []).append(control)
        # Where several tabs share a panel, a script fills it, and it shows the selected one.
        return {
            panel: found[0]
            for panel, found in controls.items()
            if len(set(map(text_of, found))) == 1
        }

    def _opens(self, control: HtmlElement, panel: HtmlElement) -> bool:
        if panel is control or panel in control.iterancestors() or control in panel.iterancestors():
            return False
        toggle = control.get("data-toggle") or control.get("data-bs-toggle")
        return (
            toggle not in ("modal", "dropdown", "offcanvas")
            and control.get("aria-haspopup", "false") == "false"
            and not _in_menu(panel)
            and 0 < len(text_of(control)) <= _MAX_LABEL
            and bool(text_of(panel))
            and not any(is_unseen(box, self._styles) for box in _boxes(control))
        )

    def choices(self, taken: set[HtmlElement]) -> list[tuple[HtmlElement, str, bool]]:
        """Return each switch or chosen option near prices, its label, and whether it is on."""
        candidates = self._root.xpath(
            "//input[@type='radio' or @type='checkbox'] | //button | //*[@role='switch']"
            " | //*[@aria-selected or @aria-pressed or @aria-checked]"
            " | //select[option/@selected]"
            " | //*[contains(@class, 'active') or contains(@class, 'selected')]"
        )
        return [
            (control, label, is_on)
            for control in islice(candidates, _MAX_CONTROLS)
            if control not in taken and not _in_menu(control)
            for label, is_on in self._reading(control)
            if 0 < len(label) <= _MAX_OPTION and self._is_near_prices(control)
        ]

    def _reading(self, control: HtmlElement) -> Iterator[tuple[str, bool]]:
        is_on = "checked" in control.attrib or any(control.get(name) in _ON for name in _STATES)
        is_on = is_on or bool(_ACTIVE.search(control.get("class", "")) and _is_option(control))
        is_switch = control.get("type") == "checkbox" or control.get("role") == "switch"
        if control.tag == "select":
            yield text_of(control.find("option[@selected]")), True
        elif is_switch and (sides := _sides(control)):
            yield sides[is_on], True
        elif is_on or control.get("role") == "switch":
            label = self._labels.get(control.get("id"), next(control.iterancestors("label"), None))
            yield text_of(control if label is None else label), is_on

    def _is_near_prices(self, control: HtmlElement) -> bool:
        *_, box = control, *islice(control.iterancestors(), _REACH)
        if box not in self._priced:
            self._priced[box] = bool(PRICE.search(" ".join(box.xpath(_WORDS))))
        return self._priced[box]

    def state(self, control: HtmlElement, label: str, is_on: bool) -> None:
        """Add a line with the control's state, after the label or button that holds it."""
        holder = next(control.iterancestors("label", "button"), control)
        stated = (holder.getparent(), label)
        if stated in self._stated or (control.tag != "input" and is_unseen(control, self._styles)):
            return
        self._stated.add(stated)
        line = Element("p")
        line.text = label + (SELECTED if is_on else NOT_SELECTED)
        holder.addnext(line)


_WORDS = ".//text()[not(parent::script or parent::style)]"


def _target(control: HtmlElement) -> str | None:
    names = ("aria-controls", "data-bs-target", "data-target", "href")
    return next((value.lstrip("#") for name in names if (value := control.get(name))), None)


def _boxes(element: HtmlElement) -> list[HtmlElement]:
    return [box for box in (element, *element.iterancestors()) if box.tag not in ("body", "html")]


def _in_menu(element: HtmlElement) -> bool:
    return any(box.tag in _MENUS or box.get("role") in _MENU_ROLES for box in _boxes(element))


def _is_option(element: HtmlElement) -> bool:
    """Whether an element is one of a few short alternatives of its kind."""
    others = [*islice(element.itersiblings(), 4), *islice(element.itersiblings(preceding=True), 4)]
    alike = [text_of(other) for other in others if other.tag == element.tag]
    return 0 < len(alike) < 4 and all(0 < len(text) <= _MAX_OPTION for text in alike)


def _sides(switch: HtmlElement) -> tuple[str, str] | None:
    """Return the labels of a switch that stands between two: "Monthly (o ) Yearly"."""
    for box in islice((switch, *switch.iterancestors()), 3):
        parent = box.getparent()
        if parent is None or text_of(box):
            break
        previous, following = box.getprevious(), box.getnext()
        left = (
            parent.text if previous is None else (previous.tail or "").strip() or text_of(previous)
        )
        right = (box.tail or "").strip() or next(
            filter(None, map(text_of, islice(box.itersiblings(), 2))), ""
        )
        left = " ".join((left or "").split())
        neighbours = (one for one in (previous, following) if one is not None)
        is_list = any(one.tag == "input" or one.find(".//input") is not None for one in neighbours)
        if is_list or len(parent.xpath("input[position() < 3]")) > 1:
            break  # one of several check boxes
        if left and right and (previous is None or previous.tag not in _HEADINGS):
            return (left, right) if max(len(left), len(right)) <= _MAX_OPTION else None
    return None


def _label_panel(panel: HtmlElement, control: HtmlElement) -> None:
    label = text_of(control)
    is_tab = control.get("role") == "tab" or "aria-expanded" not in control.attrib
    if is_tab and len(label) <= _MAX_OPTION and PRICE.search(text_of(panel)):
        # A quote is shown with its nearest heading, which must therefore carry the period.
        for heading in panel.iter(*_HEADINGS):
            heading.append(note := Element("bdi"))
            note.text = f" ({label})"
    title = Element("h3")
    title.text, title.tail, panel.text = label, panel.text, None
    panel.insert(0, title)
