"""Finds the JSON that a page carries in its scripts. No script is run."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from lxml.html import HtmlElement

from twosource.integrations.pages import streamed

# Decimals stay as they were written: 49.90 is not 49.9 to someone who quotes it.
DECODER = json.JSONDecoder(parse_float=str, parse_constant=lambda _: None, strict=False)
_STATE = re.compile(
    r"""\b(_{0,2}(?:(?:initial|preloaded|apollo|redux|app|page)_?(?:state|data|props)|nuxt"""
    r"""|next_data|remixContext)_{0,2})(?:["']\])?\s*=\s*(JSON\.parse\(\s*)?(?=[{\["])""",
    re.I,
)
_NOT_CONTENT = re.compile(r"config|setting|feature|consent|analytics|pixel|i18n|emoji|track", re.I)
_NUXT_WRAPPERS = ("Reactive", "ShallowReactive", "Ref", "ShallowRef")
_MAX_STATES = 10  # in one script
_MAX_DEPTH = 40


def linked_data(root: HtmlElement) -> Iterator[Any]:
    for script in root.iter("script"):
        if "ld+json" in script.get("type", "").lower():
            text = script.text or ""
            if start := re.search(r"[{\[]\s*[{\"]", text):  # past a CDATA or comment wrapper
                with suppress(ValueError, RecursionError):
                    yield DECODER.raw_decode(text, start.start())[0]


def states(root: HtmlElement) -> Iterator[Any]:
    """Yield what frameworks hand to their scripts: Next.js, Nuxt, Apollo, Redux and the like."""
    yield from filter(
        None, streamed.flight_props(streamed.flight_rows(streamed.flight_scripts(root)))
    )
    for script in root.iter("script"):
        kind, name, text = script.get("type", "").lower(), script.get("id", ""), script.text or ""
        if "json" not in kind:
            yield from _assigned(text)
        elif "ld+json" not in kind and not _NOT_CONTENT.search(name):
            with suppress(ValueError, RecursionError):
                value = DECODER.decode(text)
                is_nuxt = name == "__NUXT_DATA__" or "data-nuxt-data" in script.attrib
                if is_nuxt and isinstance(value, list):
                    value = _revived(value, 0, {}, 0)
                elif name == "__NEXT_DATA__" and isinstance(value, dict):
                    value = value.get("props")
                yield value


def _assigned(script: str) -> Iterator[Any]:
    for found in islice(_STATE.finditer(script), _MAX_STATES):
        with suppress(ValueError, RecursionError):
            value = DECODER.raw_decode(script, found.end())[0]
            yield DECODER.decode(value) if isinstance(value, str) else value


def _revived(table: list[Any], index: object, done: dict[int, Any], depth: int) -> Any:
    """Rebuild a value from Nuxt's flat list, in which containers hold positions."""
    if not isinstance(index, int) or not 0 <= index < len(table) or depth > _MAX_DEPTH:
        return None
    if index in done:
        return done[index]
    done[index] = None  # what a cycle finds
    value = table[index]
    if isinstance(value, dict):
        value = {key: _revived(table, at, done, depth + 1) for key, at in value.items()}
    elif isinstance(value, list) and len(value) == 2 and value[0] in _NUXT_WRAPPERS:
        value = _revived(table, value[1], done, depth + 1)
    elif isinstance(value, list) and len(value) == 2 and value[0] in ("Date", "BigInt"):
        value = value[1]
    elif isinstance(value, list):
        value = [_revived(table, at, done, depth + 1) for at in value]
    done[index] = value
    return value
