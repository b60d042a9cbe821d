"""Runs in the sandbox before the model's code, in the same namespace. It is never imported.

It loads the tables, counts the rows of every filter, and checks every join and grouping.
"""

import functools
import json
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

warnings.simplefilter("ignore")  # their numbers are not results
pd.set_option("display.width", 160, "display.max_columns", 30, "display.max_rows", 60)
pd.set_option("display.float_format", lambda value: f"{value:.12g}")

_MOST_SPELLINGS = 10_000  # of a key, beyond which it is an id and no category
_program = ""  # the model's code, set before it runs
_sizes: set[int] = set()  # of the tables loaded
_reported: set[str] = set()


def _load(name: str, path: str, types: dict[str, str]) -> None:
    table = pd.read_csv(
        path,
        dtype={column: str for column, kind in types.items() if kind == "text"},
        parse_dates=[column for column, kind in types.items() if kind.startswith("date")],
        keep_default_na=False,
        na_values=[""],
        skip_blank_lines=False,
    )
    globals()[name] = table
    _sizes.add(len(table))
    print(f"[rows] {name}: {len(table)}")


def _report(kind: str, key: object, count: int, total: int, is_look: bool = False) -> None:
    """Print a check's result once, in the form that `faults.py` reads."""
    check = {"kind": kind, "key": str(key), "count": int(count), "total": total, "is_look": is_look}
    passed = check | {"total": 0}  # a loop over groups must not fill the output
    if (line := json.dumps(check if count else passed)) not in _reported:
        _reported.add(line)
        print(f"\n[check] {line}")


def _watch(owner: Any, name: str, check: Callable[..., None]) -> None:
    """Run `check` after each call that the model's code makes, with the result and the call."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def watched(*arguments: Any, **options: Any) -> Any:
        result = original(*arguments, **options)
        caller = sys._getframe(1)
        if caller.f_globals is _namespace and caller.f_code.co_filename != _FILE:
            with suppress(Exception):  # an unusual call goes unchecked, and still works
                check(result, original, *arguments, **options)
        return result

    setattr(owner, name, watched)


def _filtered(after: Any, _: Any, before: Any, /, *__: Any, **___: Any) -> None:
    if isinstance(after, pd.DataFrame | pd.Series):
        print(f"[rows] filter: {len(getattr(before, 'obj', before))} -> {len(after)}")


def _selected(after: Any, call: Any, before: Any, key: Any) -> None:
    mask = key[0] if isinstance(key, tuple) and key else key
    if getattr(getattr(mask, "dtype", None), "kind", "") == "b":
        _filtered(after, call, before)


def _joined(joined: Any, join: Any, /, *arguments: Any, **options: Any) -> None:
    """Join again with the rows numbered, to see which were repeated and which lost."""
    named = [options.pop(name) for name in ("left", "right", "other") if name in options]
    left, right = map(pd.DataFrame, [*arguments, *named][:2])
    print(f"[rows] join: {len(left)} and {len(right)} -> {len(joined)}")
    if "cross" in (options.get("how"), *arguments[2:3]):
        return
    sides = left.assign(_left=np.arange(len(left))), right.assign(_right=np.arange(len(right)))
    pairs = join(*sides, *arguments[2:], **options)[["_left", "_right"]]
    matched = pairs.dropna()
    # One customer to many orders is no fault, unless the customer's own amounts are used.
    amounts = (str(name) for name in left.select_dtypes("number") if name not in right)
    shared = [name for name in left if name in right]
    on = options.get("on") or options.get("left_on") or shared
    keys = " ".join(map(str, on)) if isinstance(on, list) else str(on)
    uses_amounts = any(name in _program and name not in keys for name in amounts)
    doubled = matched["_left"].duplicated(keep=False)
    doubled &= matched["_right"].duplicated(keep=False) | uses_amounts
    _report("repeated", keys, matched["_left"][doubled].nunique(), len(left))
    # A join with a part of a table is a filter, and a lookup table may have rows to spare.
    if len(right) in _sizes:
        _report("unmatched", keys, len(left) - pairs["_left"].nunique(), len(left))
    if len(left) in _sizes and len(right) > len(left):
        _report("unmatched", keys, len(right) - pairs["_right"].nunique(), len(right))


def _check_keys(keys: list[Any], drops_missing: bool, is_look: bool = False) -> None:
    for key in keys:
        _report("ungrouped", key.name, key.isna().sum() if drops_missing else 0, len(key), is_look)
        spellings = pd.Series(key.dropna().unique())
        if len(spellings) <= _MOST_SPELLINGS and pd.api.types.is_string_dtype(spellings):
            twins = spellings.str.casefold().str.split().str.join(" ").duplicated(keep=False)
            _report("split", key.name, twins.sum(), len(spellings), is_look)


def _keys(table: Any, *given: Any) -> list[Any]:
    """Return the columns behind a grouping's keys, which may be names, Series or Groupers."""
    keys = (key for each in given for key in (each if isinstance(each, list) else [each]))
    named = (key.key if isinstance(key, pd.Grouper) else key for key in keys)
    columns = getattr(table, "columns", ())
    found = (table[key] if isinstance(key, str) and key in columns else key for key in named)
    return [key for key in found if isinstance(key, pd.Series)]


def _grouped(groups: Any, _: Any, table: Any, /, by: Any = None, *__: Any, **___: Any) -> None:
    _check_keys(_keys(table, by), groups.dropna)


def _pivoted(
    _: Any, __: Any, /, data: Any, values: Any = None, index: Any = None, columns: Any = None,
    *___: Any, dropna: bool = True, **____: Any,
) -> None:  # fmt: skip
    _check_keys(_keys(data, index, columns), dropna)


def _crossed(_: Any, __: Any, /, index: Any, columns: Any, *___: Any, **options: Any) -> None:
    _check_keys(_keys(None, index, columns), options.get("dropna", True))


def _counted(_: Any, __: Any, table: Any, /, subset: Any = None, **options: Any) -> None:
    keys = [table] if isinstance(table, pd.Series) else _keys(table, subset or list(table))
    _check_keys(keys, options.get("dropna", True), is_look=True)


def _resampled(_: Any, __: Any, table: Any, /, *___: Any, **options: Any) -> None:
    _check_keys(_keys(table, options.get("on") or table.index.to_series()), True)


_namespace, _FILE = globals(), _load.__code__.co_filename
_BOTH = (pd.DataFrame, pd.Series)
for _owners, _names, _check in (
    ([pd.DataFrame], ["query", "dropna", "drop_duplicates"], _filtered),
    ([*_BOTH, type(pd.DataFrame().loc)], ["__getitem__"], _selected),
    ([pd, pd.DataFrame], ["merge"], _joined),
    ([pd.DataFrame], ["join"], _joined),
    (_BOTH, ["groupby"], _grouped),
    ([pd, pd.DataFrame], ["pivot_table"], _pivoted),
    ([pd], ["crosstab"], _crossed),
    (_BOTH, ["value_counts"], _counted),
    (_BOTH, ["resample"], _resampled),
):
    for _owner in _owners:
        for _name in _names:
            _watch(_owner, _name, _check)
