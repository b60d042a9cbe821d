"""How the common kinds of JSON endpoint hold their rows, and where the next ones are."""

import re
from typing import Any, NamedTuple

import httpx

HEADERS = ("x-wp-total", "x-wp-totalpages")  # all that `batch_of` looks at
_SOCRATA = re.compile(r"/resource/\w{4}-\w{4}\.json$")


class Batch(NamedTuple):
    rows: Any
    next_url: str | None = None
    total: int | None = None
    skipped: int = 0  # rows before these
    from_site: bool = False  # a site's content among its machinery, rather than a data set


def first_url(url: str) -> str:
    """Socrata's pages overlap unless an order is given."""
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL:
        return url  # the fetcher says what is wrong with it
    has_order = any(key in address.params for key in ("$order", "$query", "$group", "$select"))
    if _SOCRATA.search(address.path) and not has_order:
        return str(address.copy_set_param("$order", ":id"))
    return url


def batch_of(url: str, headers: httpx.Headers, value: Any) -> Batch:
    address = httpx.URL(url)
    if "/action/" in address.path and isinstance(value, dict) and "result" in value:
        return _ckan(address, value["result"])
    if _SOCRATA.search(address.path) and isinstance(value, list):
        return _socrata(address, value)
    if "/wp-json/" in address.path or "rest_route" in address.params:
        page = _number(address.params.get("page"), 1)
        more = page < _number(headers.get("x-wp-totalpages"), 0)
        total = _number(headers.get("x-wp-total"), 0) or None
        return Batch(value, _at(address, "page", page + 1, more), total, from_site=True)
    if address.path.endswith("/products.json") and (rows := _rows(value, "products")) is not None:
        page = _number(address.params.get("page"), 1)
        more = len(rows) >= min(_number(address.params.get("limit"), 30), 250)
        return Batch(rows, _at(address, "page", page + 1, more), from_site=True)
    return Batch(value)


def _ckan(address: httpx.URL, result: Any) -> Batch:
    for key, count, position in (("records", "total", "offset"), ("results", "count", "start")):
        if (rows := _rows(result, key)) is not None:
            total, skipped = _number(result.get(count), 0), _number(address.params.get(position), 0)
            end = skipped + len(rows)
            next_url = _at(address, position, end, bool(rows) and end < total)
            return Batch(rows, next_url, total or None, skipped)
    return Batch(result)


def _socrata(address: httpx.URL, rows: list[Any]) -> Batch:
    skipped = _number(address.params.get("$offset"), 0)
    # A whole query in one parameter admits no others.
    more = "$query" not in address.params and len(rows) >= max(
        _number(address.params.get("$limit"), 1000), 1
    )
    return Batch(rows, _at(address, "$offset", skipped + len(rows), more), skipped=skipped)


def _rows(value: Any, key: str) -> list[Any] | None:
    rows = value.get(key) if isinstance(value, dict) else None
    return rows if isinstance(rows, list) else None


def _at(address: httpx.URL, parameter: str, position: int, more: bool) -> str | None:
    return str(address.copy_set_param(parameter, position)) if more else None


def _number(value: object, default: int) -> int:
    return int(str(value)) if re.fullmatch(r"[0-9]{1,12}", str(value)) else default
