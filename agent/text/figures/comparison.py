"""Whether two sentences about one thing agree in their figures."""

import re
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache
from typing import Literal

from twosource.agent.text.figures.figure import Figure
from twosource.agent.text.figures.rounding import rounds_to, step
from twosource.agent.text.figures.scanner import find
from twosource.agent.text.figures.units import convert, convertible, same_unit
from twosource.agent.text.figures.vocabulary import PERIOD_ADVERBS

Verdict = Literal["same", "different", "unrelated"]
Relation = Literal["same", "close", "different", "unrelated"]
Pairs = list[tuple[Figure, Figure]]

_UNMARKED_ROUNDING = Decimal("0.05")
_CONVERSION_ERROR = Decimal("0.001")
_CLOSE = Decimal("0.05")


def compare(a: str, b: str) -> Verdict:
    return _judge(a, b)[0]


def differences(a: str, b: str) -> Pairs:
    """The pairs of figures behind a "different"; empty for any other verdict."""
    return list(_judge(a, b)[1])


@lru_cache(maxsize=256)
def _judge(a: str, b: str) -> tuple[Verdict, Pairs]:
    left, right = _figures(a), _figures(b)
    pairs = [(x, y) for x in left for y in right if _comparable(x, y)]
    agreed = [(x, y) for x, y in pairs if _agree(x, y) or _inside(x, y, left, right)]
    clashes = [
        (x, y)
        for x, y in pairs
        if same_unit(x.unit, y.unit)
        and (
            not any(_comparable(x, p) and _comparable(y, q) for p, q in agreed)
            # Beside a pair that agrees, only the same wording shows that two figures are rivals.
            or (all(x != p and y != q for p, q in agreed) and _sequel(a, x) == _sequel(b, y) != "")
        )
    ]
    if not any(_is_measure(figure) for figure in left + right):
        return ("different", clashes) if clashes else ("same" if agreed else "unrelated", [])
    # Beside a measure, a date says when it held and a name says of what.
    measures = [(x, y) for x, y in clashes if _is_measure(x)]
    dates = [(x, y) for x, y in clashes if not _is_measure(x)]
    if measures:
        return ("unrelated", []) if dates or _other_names(left, right) else ("different", measures)
    if any(_is_measure(x) for x, _ in agreed):
        return "same", []
    if any(map(_is_measure, left)) and any(map(_is_measure, right)):
        return "unrelated", []
    if events := [(x, y) for x, y in dates if all(f.days and f.days[0].day for f in (x, y))]:
        return "different", events
    return "same" if any(x.days and x.days[0].day for x, _ in agreed) else "unrelated", []


def _sequel(text: str, figure: Figure) -> str:
    """The "long" of "2,460 metres long"."""
    word = re.match(r" (\w{4,})", text[figure.end :])
    return word[1] if word and figure.unit else ""


@lru_cache(maxsize=1024)
def _figures(text: str) -> list[Figure]:
    periods = {PERIOD_ADVERBS[w] for w in re.findall(r"\w+", text.lower()) if w in PERIOD_ADVERBS}
    period = periods.pop() if len(periods) == 1 else ""
    return [_as_name(replace(f, period=f.period or period)) for f in find(text)]


def _as_name(figure: Figure) -> Figure:
    """The 11 of "Windows 11 is out" measures nothing."""
    bare = figure.kind == "number" and not figure.unit and not figure.noun.endswith("s")
    if bare and figure.label and len(figure.text) <= 4:
        return replace(figure, kind="name", label=figure.label + figure.text)
    return figure


def _other_names(left: list[Figure], right: list[Figure]) -> bool:
    ours, theirs = (
        {f.label or f.values for f in side if f.kind in ("name", "ordinal")}
        for side in (left, right)
    )
    return bool(ours - theirs and theirs - ours)


def _is_measure(figure: Figure) -> bool:
    return figure.kind in ("number", "percent", "money", "fraction")


def _comparable(a: Figure, b: Figure) -> bool:
    if a.kind != b.kind or a.kind == "name":
        return False
    if a.kind == "date":
        shared = any(x and y for x, y in zip(a.days[0], b.days[0], strict=True))
        return shared and a.unit == b.unit
    if a.period and b.period and a.period != b.period:
        return False
    if a.unit or b.unit:
        return convertible(a.unit, b.unit)
    return not a.noun or not b.noun or a.noun[:4] == b.noun[:4] or a.values == b.values


def _agree(a: Figure, b: Figure) -> bool:
    if a.kind == "date":
        return any(
            all(p == q or not p or not q for p, q in zip(x, y, strict=True))
            for x in a.days
            for y in b.days
        )
    if not _is_measure(a):
        return bool(set(a.values) & set(b.values))
    return _rounded(a, b) or _rounded(b, a)


def _rounded(exact: Figure, rough: Figure) -> bool:
    for value in (convert(value, exact.unit, rough.unit) for value in exact.values):
        for stated in rough.values:
            gap = abs(value - stated)
            # A price of $50 is not a rounded $49.
            listed = rough.kind == "money" and stated < 10_000 and value == value.to_integral()
            close = gap <= min(step(stated) / 2, abs(stated) * _UNMARKED_ROUNDING)
            small = abs(stated) < 100 and gap >= 1
            if (
                rounds_to(value, stated, rough.hedge)
                or (close and not listed and not small)
                or (rough.hedge == "over" and stated < value < 2 * stated)
                or (rough.hedge == "under" and stated / 2 < value < stated)
                or (exact.unit != rough.unit and gap <= abs(stated) * _CONVERSION_ERROR)
            ):
                return True
    return False


def _inside(a: Figure, b: Figure, left: list[Figure], right: list[Figure]) -> bool:
    """Whether one figure opens a range that holds the other."""
    for low, side, other in ((a, left, b), (b, right, a)):
        for high in side[side.index(low) + 1 :][:1] if low.opens_range else ():
            if low.days and high.days and other.days:
                if low.days[0] <= other.days[0] <= high.days[0]:
                    return True
            elif low.values and high.values and other.values:
                value = convert(other.values[0], other.unit, low.unit)
                if low.values[0] <= value <= high.values[0]:
                    return True
    return False


def relation(a: str, b: str) -> Relation:
    """Compare two values of one fact. What they count is settled, so their nouns are ignored.

    "close" is for amounts within 5% of each other. Dates are never close.
    """
    left, right = ([replace(f, noun="", label="") for f in find(text)] for text in (a, b))
    pairs = [(x, y) for x in left for y in right if _comparable(x, y)]
    if any(_is_measure(x) for x, _ in pairs):  # beside an amount, a date only says when it held
        pairs = [(x, y) for x, y in pairs if _is_measure(x)]
    if not pairs:
        return "unrelated"

    def covers(holds: Callable[[Figure, Figure], bool]) -> bool:
        matched = [(x, y) for x, y in pairs if holds(x, y)]
        return any({p[side] for p in matched} == {p[side] for p in pairs} for side in (0, 1))

    if covers(lambda x, y: x.values == y.values and _agree(x, y)):
        return "same"
    if covers(_within_five_percent):
        return "close"
    are_ranges = all(any(figure.opens_range for figure in side) for side in (left, right))
    fits = covers(lambda x, y: _agree(x, y) or (not are_ranges and _inside(x, y, left, right)))
    return "same" if fits else "different"


def _within_five_percent(a: Figure, b: Figure) -> bool:
    if not _is_measure(a) or ((a.hedge or b.hedge) and _agree(a, b)):
        return False  # a rounding is the same value, and no other end of a range
    ours, theirs = convert(a.values[0], a.unit, b.unit), b.values[0]
    is_converted = a.unit != b.unit and _agree(a, b)
    return not is_converted and abs(ours - theirs) <= min(abs(ours), abs(theirs)) * _CLOSE
