"""Puts together what React and Next.js send in pieces. No script is run."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from html import escape
from typing import Any

from lxml import etree
from lxml.html import HtmlElement

from twosource.integrations.pages.tree import remove

_SEGMENT = re.compile(r"(.{0,40})S:([0-9a-f]+)")
_PUSH = re.compile(r"__next_f\.push\(\s*(?=\[\s*1\s*,)")
_ROW = re.compile(rb"([0-9a-f]{1,8}):(?:T([0-9a-f]{1,8}),)?")
_REFERENCE = re.compile(r"\$[L@]?([0-9a-f]{1,8})")
_TAG = re.compile(r"[a-z][a-z0-9]{0,20}")
_DECODER = json.JSONDecoder(parse_float=str, strict=False)
_ATTRIBUTES = ("className", "id", "href", "role", "alt", "aria-label", "aria-hidden", "colSpan")
_NOT_BODY = frozenset({"head", "script", "style", "title", "meta", "link", "template"})
_MAX_DEPTH = 200


def place_segments(root: HtmlElement) -> None:
    """Move each part that React streamed late to its place, and remove its "Loading…".

    The tree must still have its comments, which mark where such a placeholder ends.
    """
    slots = {slot.get("id"): slot for slot in root.iter("template")}
    spent: list[HtmlElement] = []
    for segment in root.xpath("//*[contains(@id, 'S:')][@hidden or ancestor::*[@hidden]]"):
        if not (name := _SEGMENT.fullmatch(segment.get("id"))):
            continue
        boundary = slots.pop(f"{name[1]}B:{name[2]}", None)
        slot = slots.pop(f"{name[1]}P:{name[2]}", None) if boundary is None else boundary
        if slot is None or segment in slot.iterancestors():
            segment.attrib.pop("hidden", None)
            continue
        if boundary is not None:
            spent += _placeholder(boundary)
        slot[:] = list(segment)
        slot.tag, slot.text, segment.text = "streamed-part", segment.text, None
    remove(spent)
    etree.strip_tags(root, "streamed-part")


def _placeholder(boundary: HtmlElement) -> list[HtmlElement]:
    """Empty and return what stands between a boundary and the comment that closes it."""
    opening = boundary.getprevious()
    if opening is None or opening.tag is not etree.Comment:
        return []
    depth, between = 0, list[HtmlElement]()
    for node in boundary.itersiblings():
        if node.tag is etree.Comment:
            depth += {"$": 1, "$?": 1, "$!": 1, "/$": -1}.get(node.text, 0)
        if depth < 0 or len(between) > _MAX_DEPTH:
            break
        between.append(node)
    if depth >= 0:
        return []
    for node in (boundary, *between):
        node.tail = None
    return [node for node in between if node.tag is not etree.Comment]


def flight_scripts(root: HtmlElement) -> list[str]:
    return [script.text for script in root.iter("script") if "__next_f" in (script.text or "")]


def flight_rows(scripts: list[str]) -> dict[str, Any]:
    """Return the rows of a Next.js page's flight data by their ids. Text rows are bytes."""
    chunks = []
    for text in scripts:
        end = 0
        with suppress(ValueError, RecursionError):
            while push := _PUSH.search(text, end):
                call, end = _DECODER.raw_decode(text, push.end())
                chunks.append(str(call[1]))
    data, at, rows = "".join(chunks).encode(errors="replace"), 0, dict[str, Any]()
    while at < len(data):
        row = _ROW.match(data, at)
        if row and row[2]:  # its length is in bytes, and no line break ends it
            at = row.end() + int(row[2], 16)
            rows[row[1].decode()] = data[row.end() : at]
            continue
        at = data.find(b"\n", at) + 1 or len(data)
        if row:
            with suppress(ValueError, RecursionError):  # such as a row that names a script
                rows[row[1].decode()] = _DECODER.decode(data[row.end() : at].decode())
    return rows


def flight_html(rows: dict[str, Any]) -> str:
    """Return the markup that flight data describes. Each row is written once."""
    waiting = dict(rows)
    parts: list[str] = []
    for name in sorted(rows, key=lambda name: int(name, 16)):
        if isinstance(waiting.get(name), list | dict):
            parts += _markup(waiting.pop(name), waiting, False, 0)
    return "".join(parts)


def flight_props(rows: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield the records that flight data hands to components, such as a list of plans."""
    waiting = list(rows.values())[::-1]
    while waiting:
        value = waiting.pop()
        if _is_element(value):
            waiting.append(value[3].get("children"))
            if value[1].startswith("$"):
                yield {key: item for key, item in value[3].items() if _is_record(item)}
        elif isinstance(value, list | dict):
            waiting += list(value.values() if isinstance(value, dict) else value)[::-1]


def _is_record(value: Any) -> bool:
    return isinstance(value[0] if isinstance(value, list) and value else value, dict)


def _is_element(value: Any) -> bool:
    if not (isinstance(value, list) and len(value) >= 4 and value[0] == "$"):
        return False
    return isinstance(value[1], str) and isinstance(value[3], dict)


def _markup(value: Any, rows: dict[str, Any], is_content: bool, depth: int) -> list[str]:
    """Write a value out. Outside an element's children, strings are the router's and not text."""
    if depth > _MAX_DEPTH:
        return []
    if isinstance(value, str) and value.startswith("$") and not value.startswith("$$"):
        name = _REFERENCE.fullmatch(value)
        return _markup(rows.pop(name[1], None), rows, is_content, depth + 1) if name else []
    if _is_element(value):
        return _element(value[1], value[3], rows, depth + 1)
    if isinstance(value, list | dict):
        is_content &= isinstance(value, list)
        items = value.values() if isinstance(value, dict) else value
        return [part for item in items for part in _markup(item, rows, is_content, depth + 1)]
    if not is_content or value is None or isinstance(value, bool):
        return []
    is_row = isinstance(value, bytes)
    return [escape(value.decode(errors="replace") if is_row else str(value).removeprefix("$"))]


def _element(tag: str, props: dict[str, Any], rows: dict[str, Any], depth: int) -> list[str]:
    inner = _markup(props.get("children"), rows, True, depth)
    if not _TAG.fullmatch(tag):  # a component, of which only the children are known
        return inner
    if isinstance(raw := props.get("dangerouslySetInnerHTML"), dict):
        source = str(raw.get("__html", ""))
        text = rows.pop(name[1], b"") if (name := _REFERENCE.fullmatch(source)) else source.encode()
        inner = [text.decode(errors="replace")] if isinstance(text, bytes) else []
    if tag in _NOT_BODY or props.get("hidden") is True:
        return []
    stated = {name.removesuffix("Name"): props[name] for name in _ATTRIBUTES if name in props}
    if isinstance(style := props.get("style"), dict):
        stated["style"] = ";".join(
            f"{re.sub('(?=[A-Z])', '-', name)}:{value}" for name, value in style.items()
        )
    attributes = "".join(f' {name}="{escape(str(value))}"' for name, value in stated.items())
    tag = "div" if tag in ("html", "body") else tag
    return [f"<{tag}{attributes}>{''.join(inner)}</{tag}>"]
