"""Applies as much of CSS as it takes to tell whether text is shown on a wide screen."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import tinycss2
from lxml.html import HtmlElement

Style = Mapping[str, str]
_Tokens = Sequence[Any]  # tinycss2's nodes
_Path = list[frozenset[str]]  # an element's tag, classes and id, then its ancestors'

_WIDE_SCREEN = frozenset({"only", "screen", "all", "and", "min-width"})
_FONT_SIZE = re.compile(r"(?<!\S)(?:0|[\d.]{1,8}(?:px|pt|r?em|%))(?=[\s/])")
# These bound the work for each element.
_MAX_RULES_A_NAME = 100
_MAX_PATH = 8
_MAX_NESTING = 8


class _Declarations(NamedTuple):
    normal: dict[str, str]
    important: dict[str, str]


class _Rule(NamedTuple):
    rank: tuple[int, int, int]  # ids, classes, position
    path: _Path
    declarations: _Declarations


class Styles:
    """Inline styles, and <style> rules whose selectors are tags, classes, ids and descendants."""

    def __init__(self, root: HtmlElement) -> None:
        self._rules: defaultdict[str, list[_Rule]] = defaultdict(list)
        self._styles: dict[HtmlElement, Style] = {}
        self._inline: dict[str, _Declarations] = {}
        self._names = {element: _names(element) for element in root.iter("*")}
        self._used = frozenset().union(*self._names.values())
        # Whether a background may be set where it cannot be seen from here.
        self.incomplete = bool(root.xpath("//link[contains(@rel, 'stylesheet')]"))
        sheets = root.xpath("//style[not(ancestor::noscript or ancestor::template)]")
        for position, rule in enumerate(rule for sheet in sheets for rule in _sheet_rules(sheet)):
            self._add(rule, position)

    def of(self, element: HtmlElement) -> Style:
        """Return the element's own properties, without inherited ones."""
        if element not in self._styles:
            rules = [
                rule
                for name in self._names_of(element)
                for rule in self._rules.get(name, ())
                if self._matches(rule, element)
            ]
            layers = [rule.declarations for rule in sorted(rules, key=lambda rule: rule.rank)]
            if inline := element.get("style"):
                if inline not in self._inline:
                    self._inline[inline] = _declarations(inline)
                layers.append(self._inline[inline])
            style: dict[str, str] = {}
            for part in [*(one.normal for one in layers), *(one.important for one in layers)]:
                style |= part
            self._styles[element] = style
        return self._styles[element]

    def _add(self, rule: Any, position: int) -> None:
        selectors = groupby(rule.prelude, key=lambda token: token == ",")
        paths = [_path(list(tokens)) for is_comma, tokens in selectors if not is_comma]
        if not (self.incomplete or all(paths)):
            self.incomplete = any(
                token.type == "ident" and token.lower_value.startswith("background")
                for token in rule.content
            )
        if paths := [path for path in paths if path and all(n <= self._used for n in path)]:
            declarations = _declarations(rule.content)
            for path in paths:
                rules = self._rules[min(path[0])]
                if len(rules) < _MAX_RULES_A_NAME:
                    kinds = [name[0] for names in path for name in names]
                    rank = (kinds.count("#"), kinds.count("."), position)
                    rules.append(_Rule(rank, path, declarations))

    def _names_of(self, element: HtmlElement) -> frozenset[str]:
        return self._names.get(element, frozenset())  # no rule is for an element added later

    def _matches(self, rule: _Rule, element: HtmlElement) -> bool:
        ancestors = element.iterancestors()
        return rule.path[0] <= self._names_of(element) and all(
            any(names <= self._names_of(ancestor) for ancestor in ancestors)
            for names in rule.path[1:]
        )


def _names(element: HtmlElement) -> frozenset[str]:
    names = [element.tag, *(f".{name}" for name in element.get("class", "").split())]
    return frozenset([*names, f"#{element.get('id', '')}"])


def _sheet_rules(sheet: HtmlElement) -> Iterator[Any]:
    if _is_for_wide_screens(tinycss2.parse_component_value_list(sheet.get("media", ""))):
        yield from _in_force(tinycss2.parse_stylesheet(sheet.text or "", True, True), 0)


def _in_force(rules: _Tokens, depth: int) -> Iterator[Any]:
    """Yield style rules, leaving out blocks for print, phones and animation."""
    for rule in rules:
        if rule.type == "qualified-rule":
            yield rule
        elif rule.type == "at-rule" and rule.content and depth < _MAX_NESTING:
            keyword = rule.lower_at_keyword
            if keyword == "layer" or (keyword == "media" and _is_for_wide_screens(rule.prelude)):
                yield from _in_force(tinycss2.parse_rule_list(rule.content, True, True), depth + 1)


def _is_for_wide_screens(query: _Tokens) -> bool:
    inner = (part for token in query if token.type == "() block" for part in token.content)
    words = (token.lower_value for token in (*query, *inner) if token.type == "ident")
    return _WIDE_SCREEN.issuperset(words)


def _path(selector: _Tokens) -> _Path:
    """Return the names that a selector asks for, or nothing if it asks for anything else."""
    compounds: list[set[str]] = [set()]
    prefix = ""
    for token in selector:
        if token.type == "whitespace":
            compounds.append(set())
        elif token.type == "ident":
            compounds[-1].add(f".{token.value}" if prefix else token.lower_value)
        elif token.type == "hash":
            compounds[-1].add(f"#{token.value}")
        elif token != ".":
            return []
        prefix = "." if token == "." else ""
    path = [frozenset(names) for names in reversed(compounds) if names]
    return path if len(path) <= _MAX_PATH else []


def _declarations(source: str | _Tokens) -> _Declarations:
    found = _Declarations({}, {})
    for declaration in tinycss2.parse_blocks_contents(source, True, True):
        if declaration.type == "declaration" and not declaration.name.startswith("--"):
            try:
                value = tinycss2.serialize(declaration.value).strip().lower()
            except RecursionError:
                continue
            style = found.important if declaration.important else found.normal
            style[declaration.lower_name] = value
            if declaration.lower_name == "font" and (size := _FONT_SIZE.search(value)):
                style["font-size"] = size[0]
    return found
