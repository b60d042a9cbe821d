"""Writes JSON as lines, each holding values together with the name of what they belong to."""

import re
import textwrap
from collections.abc import Iterator
from html import unescape
from typing import Any

from twosource.integrations.errors import ServiceError
from twosource.integrations.pages import blocks
from twosource.integrations.pages.extract import visible_tree
from twosource.integrations.structured.noise import is_noise_key, is_noise_value

MAX_LINE = 400
MAX_TEXT = 300_000
_MAX_VALUES = 200_000
_MAX_DEPTH = 30
_MAX_NAME = 70
_MAX_PATH = 70
_NAME_KEYS = ("name", "title", "headline", "label", "displayName", "heading", "question")
_TYPE_KEYS = ("@type", "__typename")
_WRAPPERS = frozenset({
    "@graph", "@value", "attributes", "data", "edges", "fields", "node", "nodes", "pageProps",
    "props", "rendered",
})  # fmt: skip
_MARKUP = re.compile(r"</[a-z]\w*>|<br\s*/?>")

_Path = tuple[str, ...]
_Names = tuple[str, ...]  # of a record's owners, then its own


class Records:
    """Collects lines up to a size limit. `cut` says whether anything was left out for a limit."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.cut = False
        self._size = self._values = 0
        self._tidy = False
        self._written: set[str] = set()
        self._entities: dict[str, Any] = {}
        self._open: set[int] = set()

    @property
    def full(self) -> bool:
        return self._size > MAX_TEXT or self._values > _MAX_VALUES

    def write(self, line: str) -> None:
        if self.full:
            self.cut = True
        else:
            self.lines.append(line)
            self._size += len(line) + 1

    def add(self, value: Any, *, tidy: bool, first_row: int = 1) -> None:
        """With `tidy`, a site's machinery and repeated records are left out."""
        self._tidy = tidy
        for number, row in enumerate(value if isinstance(value, list) else [value], first_row):
            fallback = f"Row {number}" if isinstance(value, list) else "Data"
            self._record(row, (self._name(row) or self._stand_in(row, fallback),), 0)

    def _record(self, value: Any, names: _Names, depth: int) -> None:
        inner: list[tuple[Any, _Names]] = []
        fields = list(dict.fromkeys(self._fields(value, (), names, inner, depth)))
        for line in _lines(" > ".join(names[-2:]), fields):
            if not (self._tidy and line in self._written):
                self._written.add(line)
                self.write(line)
        self._open.add(id(value))
        for record, its_names in inner:
            self._record(record, its_names, depth + 1)
        self._open.discard(id(value))

    def _fields(
        self, value: Any, path: _Path, names: _Names, inner: list[tuple[Any, _Names]], depth: int
    ) -> Iterator[tuple[str, str]]:
        """A record's own values. The records within it are put on `inner`."""
        self._values += 1
        value = self._resolved(value)
        if self.full or depth > _MAX_DEPTH:
            self.cut = True
        elif id(value) in self._open or self._is_noise(path, value):
            return
        elif isinstance(value, dict):
            self._entities.update(item for item in value.items() if ":" in item[0])
            if path and len(value) > 3 and self._title(value):
                inner.append((value, (*names, self._name(value, path[-1]))))
                return
            for key, item in value.items():
                if not self._skips(key, item, "" if path else names[-1]):
                    longer = path if key in _WRAPPERS else (*path, key)
                    yield from self._fields(item, longer, names, inner, depth + 1)
        elif isinstance(value, list) and len(value) == 1:
            yield from self._fields(value[0], path, names, inner, depth + 1)
        elif isinstance(value, list):
            self._values += len(value)
            inner.extend(self._members(value, path[-1] if path else "", names))
            if text := ", ".join(filter(None, (self._text(path, item) for item in value))):
                yield _dotted(path), text
        elif text := self._text(path, value):
            yield _dotted(path), text

    def _members(self, items: list[Any], role: str, names: _Names) -> Iterator[tuple[Any, _Names]]:
        for number, item in enumerate(map(self._resolved, items), 1):
            if self._title(item):
                yield item, (*names, self._name(item, role))
            elif isinstance(item, dict | list):
                # It has no name to be known by, so it keeps those of its owner.
                name = self._stand_in(item, f"{role or self._name(item) or 'item'} {number}")
                yield item, (*names[:-1], _shortened(names[-1], name))

    def _resolved(self, value: Any) -> Any:
        """Apollo stores each object once, and refers to it by key."""
        if isinstance(value, dict) and "__ref" in value:
            return self._entities.get(str(value["__ref"]))
        return value

    def _skips(self, key: str, value: Any, name: str) -> bool:
        if key in _TYPE_KEYS or (self._tidy and is_noise_key(key)):
            return True
        is_name = key in _NAME_KEYS and isinstance(value, str)
        return self._tidy and is_name and f" {name}".endswith(f" {value}")

    def _is_noise(self, path: _Path, value: Any) -> bool:
        return self._tidy and is_noise_value(path[-1] if path else "", value)

    def _text(self, path: _Path, value: Any) -> str:
        if value is None or isinstance(value, dict | list):
            return ""
        if self._is_noise(path, value):
            return ""
        if not isinstance(value, str):
            return str(value).lower()
        value = value.encode(errors="replace").decode()  # JSON may hold half a surrogate pair
        if self._tidy and _MARKUP.search(value):
            try:
                return " ".join(
                    line.removeprefix("# ") for line in blocks.from_tree(visible_tree(value))
                )
            except ServiceError:
                return ""
        if self._tidy:
            value = re.sub(r"^https?://schema\.org/", "", value)
            value = re.sub(r"&#?\w{1,8};", lambda entity: unescape(entity[0]), value)
        return blocks.clean(value)

    def _title(self, value: Any) -> str:
        if not isinstance(value, dict):
            return ""
        stated = (value[key] for key in _NAME_KEYS if key in value)
        texts = (one.get("rendered") if isinstance(one, dict) else one for one in stated)
        return next(filter(None, (self._text((), text) for text in texts)), "")

    def _name(self, value: Any, role: str = "") -> str:
        if not isinstance(value, dict):
            return ""
        kind = next((value[key] for key in _TYPE_KEYS if value.get(key)), "")
        kind = self._text((), kind[0] if isinstance(kind, list) else kind)
        name = " ".join(filter(None, [_label(role) or kind, self._title(value)]))
        return _clipped(name, _MAX_NAME)

    def _stand_in(self, value: Any, place: str) -> str:
        """A row without a name is known by its place and its first text."""
        cells = value.values() if isinstance(value, dict) and not self._tidy else ()
        words = (cell for cell in cells if isinstance(cell, str) and cell[:1].isalpha())
        first = self._text((), next(words, ""))
        return _clipped(f"{_label(place)} ({first})" if first else _label(place), _MAX_NAME)


def _lines(name: str, fields: list[tuple[str, str]]) -> Iterator[str]:
    start, line = f"- {name}: ", ""
    for key, text in fields:
        lead = f"{key}: " if key else ""
        room = MAX_LINE - len(start) - len(lead)
        for piece in _pieces(text, room):
            if line and len(start) + len(line) + len(lead) + len(piece) + 2 > MAX_LINE:
                yield start + line
                line = ""
            line += f"{'; ' if line else ''}{lead}{piece}"
    if line:
        yield start + line


def _pieces(text: str, room: int) -> Iterator[str]:
    """A long text is cut between sentences, where it has any."""
    piece = ""
    for sentence in re.split(r"(?<=[.!?]) (?=[^a-z\d])", text[:MAX_TEXT]):
        if piece and len(piece) + len(sentence) >= room:
            yield piece
            piece = ""
        piece = f"{piece} {sentence}".lstrip()
        if len(piece) > room:
            *whole, piece = textwrap.wrap(piece, room, break_on_hyphens=False)
            yield from whole
    yield piece


def _label(key: str) -> str:
    return blocks.clean(key.encode(errors="replace").decode())


def _dotted(path: _Path) -> str:
    return _label(".".join(path[-3:]))[-_MAX_PATH:]


def _shortened(owner: str, name: str) -> str:
    return f"{_clipped(owner, _MAX_NAME)} > {_clipped(name, 40)}"


def _clipped(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1].rsplit(' ', 1)[0]}…"
