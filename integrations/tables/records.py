"""JSON records as sheets: a list of objects, such lists inside an object, or an object a line."""

import json
import re
from collections.abc import Iterator
from typing import Any

from twosource.integrations.tables import schema
from twosource.integrations.tables.grid import text_of
from twosource.integrations.tables.schema import NotATable, Row, Sheet, TableError

_OPENING = re.compile(r'\s*(?:\[\s*[\[{]|\{\s*"|\[\s*"[^"\n]*"\s*[,\]])')
_FENCE = re.compile(r"^```\w*(?=\r?$)", re.MULTILINE)  # around JSON that was copied from a chat
_SPACE = re.compile(r"\s*")
_DEEPEST = 4  # levels of objects that become columns such as address.city


def is_json(text: str, name: str) -> bool:
    return name.lower().endswith((".json", ".jsonl", ".ndjson")) or bool(_OPENING.match(text))


def sheets(text: str, name: str) -> Iterator[Sheet]:
    try:
        values = list(_values(_FENCE.sub("", text)))
    except json.JSONDecodeError as error:
        raise TableError(
            f"{name}, line {error.lineno}, is not valid JSON ({error.msg}): export it again."
        ) from None
    except (RecursionError, ValueError):
        raise TableError(f"{name} is JSON with too deep a nesting or too long a number.") from None
    if not (lists := dict(_lists(values[0] if len(values) == 1 else values, "", 0))):
        raise NotATable(f"{name} is JSON without a list of records: export the data as CSV.")
    for title, records in lists.items():
        yield Sheet(_rows(records, name), title, has_header=isinstance(records[0], dict))


def _values(text: str) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(), 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        value, position = decoder.raw_decode(text, space.end())
        yield value


def _lists(value: Any, path: str, depth: int) -> Iterator[tuple[str, list[Any]]]:
    if isinstance(value, list) and value:
        kinds = {type(item) for item in value if item is not None}
        if kinds in ({dict}, {list}):
            yield path, [item for item in value if item is not None]
        elif not depth and not kinds & {dict, list}:
            yield path, [[item] for item in value]
    elif isinstance(value, dict) and depth < _DEEPEST:
        for key, inner in value.items():
            yield from _lists(inner, f"{path} {key}".strip(), depth + 1)


def _rows(records: list[Any], name: str) -> Iterator[Row]:
    if isinstance(records[0], list):
        yield from (list(map(_cell, record)) for record in records)
        return
    names = dict.fromkeys(key for record in records for key, _ in _fields(record, "", 0))
    if len(names) > schema.MAX_COLUMNS:
        raise schema.too_many_columns(name)
    yield list(map(_cell, names))
    for record in records:
        fields = dict(_fields(record, "", 0))
        yield [_cell(fields.get(key)) for key in names]


def _fields(record: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict) and depth < _DEEPEST:
            yield from _fields(value, f"{prefix}{key}.", depth + 1)
        else:
            yield prefix + key, value


def _cell(value: Any) -> str:
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    # An escape in JSON can stand for half a character, which no file can hold.
    return text_of(value.encode(errors="replace").decode() if isinstance(value, str) else value)
