"""Runs in the sandbox before the model's code, in the same namespace. It is never imported.

It loads the tables, and reports every filter and join that the model's code makes.
"""

import functools
import math
import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np  # noqa: F401 - for the model's code
import pandas as pd

warnings.simplefilter("ignore")  # their numbers are not results
pd.set_option("display.width", 160, "display.max_columns", 30, "display.max_rows", 60)
pd.set_option("display.float_format", lambda value: f"{value:.12g}")


def reconcile(label: str, computed: float, raw: float) -> None:
    agree = math.isclose(float(computed), float(raw), rel_tol=1e-9, abs_tol=1e-9)
    print(f"[check] {label}: {computed} against {raw}: {'agree' if agree else 'DIFFER'}")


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
    print(f"[rows] {name}: {len(table)}")


def _watch(owner: Any, name: str, report: Callable[[Any, Any, Any], None]) -> None:
    original = getattr(owner, name)

    @functools.wraps(original)
    def watched(*arguments: Any, **options: Any) -> Any:
        result = original(*arguments, **options)
        if sys._getframe(1).f_globals is globals():  # not pandas calling itself
            given = [*arguments, options.get("left"), options.get("right"), options.get("other")]
            first, second, *_ = [each for each in given if each is not None] + [None]
            report(getattr(first, "obj", first), second, result)
        return result

    setattr(owner, name, watched)


def _filtered(before: Any, _: Any, after: Any) -> None:
    if isinstance(after, pd.DataFrame | pd.Series):
        print(f"[rows] filter: {len(before)} -> {len(after)}")


def _selected(before: Any, key: Any, after: Any) -> None:
    mask = key[0] if isinstance(key, tuple) and key else key
    if getattr(getattr(mask, "dtype", None), "kind", "") == "b":
        _filtered(before, key, after)


def _joined(left: Any, right: Any, joined: Any) -> None:
    print(f"[rows] join: {len(left)} and {len(right)} -> {len(joined)}")
    if len(joined) > len(left):
        print("[warning] the join gave more rows than its left table has: keys may repeat")


for _name in ("query", "dropna", "drop_duplicates"):
    _watch(pd.DataFrame, _name, _filtered)
for _owner in (pd.DataFrame, pd.Series, type(pd.DataFrame().loc)):
    _watch(_owner, "__getitem__", _selected)
for _owner, _name in ((pd, "merge"), (pd.DataFrame, "merge"), (pd.DataFrame, "join")):
    _watch(_owner, _name, _joined)
