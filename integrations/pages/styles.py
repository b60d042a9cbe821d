"""As much of CSS as it takes to tell whether text is shown, on a wide screen."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from lxml.html import HtmlElement

Style = Mapping[str, str]

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.S)
_NAME = r"(?:[\w-]|\\.)+"
_COMPOUND = re.compile(rf"[a-zA-Z][\w-]*(?:[.#]{_NAME})*|(?:[.#]{_NAME})+")
_PART = re.compile(rf"[.#]?{_NAME}")
_APPLIES = re.compile(
    r"@layer.*|@media\s*(?:(?:only\s+)?(?:screen|all)|and|\(\s*min-width[^()]*\)|\s)*", re.S
)
_FONT_SIZE = re.compile(r"(?<!\S)(?:0|[\d.]{1,8}(?:px|pt|r?em|%))(?=[\s/])")
_MAX_RULES_A_NAME = 100  # bounds the work for each element


class _Rule(NamedTuple):
    rank: tuple[int, int, int]  # ids, classes, position
    path: list[frozenset[str]]  # the element's names, then its ancestors'
    declarations: str


class Styles:
    """Inline styles, and <style> rules whose selectors are tags, classes, ids and descendants."""

    def __init__(self, root: HtmlElement) -> None:
        self._rules: defaultdict[str, list[_Rule]] = defaultdict(list)
        self._styles: dict[HtmlElement, Style] = {}
        self._names = {element: _names(element) for element in root.iter("*")}
        self._used = frozenset().union(*self._names.values())
        # Whether a background may be set where it cannot be seen from here.
        self.incomplete = bool(root.xpath("//link[contains(@rel, 'stylesheet')]"))
        sheets = root.xpath("//style[not(ancestor::noscript or ancestor::template)]")
        rules = (rule for sheet in sheets for rule in _rules(sheet))
        for position, (selectors, declarations) in enumerate(rules):
            for selector in selectors.split(","):
                self._add(selector, declarations, position)

    def of(self, element: HtmlElement) -> Style:
        """The element's own properties, without inherited ones."""
        if element not in self._styles:
            rules = [
                rule
                for name in self._names[element]
                for rule in self._rules.get(name, ())
                if self._matches(rule, element)
            ]
            rules.sort(key=lambda rule: rule.rank)
            declarations = [rule.declarations for rule in rules] + [element.get("style", "")]
            self._styles[element] = _parse(";".join(declarations))
        return self._styles[element]

    def _add(self, selector: str, declarations: str, position: int) -> None:
        compounds = selector.split()
        if not compounds or not all(map(_COMPOUND.fullmatch, compounds)):
            self.incomplete |= "background" in declarations
            return
        path = [
            frozenset(
                part.replace("\\", "") if part[0] in ".#" else part.lower()
                for part in _PART.findall(compound)
            )
            for compound in reversed(compounds)
        ]
        if all(names <= self._used for names in path):
            rules = self._rules[min(path[0])]
            if len(rules) < _MAX_RULES_A_NAME:
                rank = (selector.count("#"), selector.count("."), position)
                rules.append(_Rule(rank, path, declarations))

    def _matches(self, rule: _Rule, element: HtmlElement) -> bool:
        ancestors = element.iterancestors()
        return rule.path[0] <= self._names[element] and all(
            any(names <= self._names[ancestor] for ancestor in ancestors) for names in rule.path[1:]
        )


def _names(element: HtmlElement) -> frozenset[str]:
    names = [element.tag, *(f".{name}" for name in element.get("class", "").split())]
    return frozenset([*names, f"#{element.get('id', '')}"])


def _rules(sheet: HtmlElement) -> Iterator[tuple[str, str]]:
    """Selectors and declarations, leaving out blocks for print, phones and animation."""
    if not _APPLIES.fullmatch(f"@media {sheet.get('media', '')}"):
        return
    pieces = re.split(r"([{}])", _COMMENT.sub("", sheet.text or ""))
    opened: list[tuple[str, bool]] = []  # each block's prelude, and whether the block is in force
    for text, brace in zip(pieces[::2], pieces[1::2], strict=False):
        if brace == "{":
            live = not opened or (opened[-1][1] and bool(_APPLIES.fullmatch(opened[-1][0])))
            opened.append((text.rpartition(";")[2].strip(), live))
        elif opened:
            prelude, live = opened.pop()
            if live and not prelude.startswith("@"):
                yield prelude, text


@lru_cache(maxsize=256)
def _parse(declarations: str) -> Style:
    normal: dict[str, str] = {}
    important: dict[str, str] = {}
    for declaration in _COMMENT.sub("", declarations).lower().split(";"):
        name, colon, value = declaration.partition(":")
        if colon:
            value, bang, _ = value.partition("!")
            style = important if bang else normal
            style[name.strip()] = value.strip()
            if name.strip() == "font" and (size := _FONT_SIZE.search(value)):
                style["font-size"] = size[0]
    return normal | important
