"""A company's size, compared by code: models are poor at ranges."""

import math
import re
from typing import Literal, NamedTuple

Size = Literal["fits", "too small", "too large"]

_NUMBER = r"\d{1,3}(?:[.,'’ ]\d{3})+|\d+"
_STAFF = (
    r"(?:staff|employees?|people|persons|colleagues|team members|FTEs?|mitarbeite\w+"
    r"|beschäftigte\w*|angestellte\w*|kolleg\w+|personen|salariés|empleados|dipendenti)\b"
)
_AMOUNT = (
    r"(?:(?P<under>up to|under|(?:fewer|less|no more|not more) than|at most|max\.?|bis(?: zu)?"
    r"|unter|<) ?|(?P<over>over|more than|at least|min\.?|über|mehr als|mindestens|>) ?)?"
    rf"(?<![\d.,])(?P<low>{_NUMBER})(?: ?(?:[-–]|to|and|bis) ?(?P<high>{_NUMBER}))?(?P<plus>\+)?"
)
_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_AMOUNT}[ -](?:(?:full-time|permanent|dedicated|feste\w*) )?{_STAFF}"
        r"(?P<more> or more)?",
        rf"(?:\b(?:team|staff|workforce|headcount) (?:of|von|aus)|(?:{_STAFF}|headcount) ?[:|]) "
        rf"(?:about |around |rund )?{_AMOUNT}(?P<more> or more)?",
    )
]


class Range(NamedTuple):
    low: float
    high: float


def ranges(text: str) -> list[Range]:
    return [_range(match) for pattern in _PATTERNS for match in pattern.finditer(text)]


def asked(criterion: str) -> Range | None:
    """The sizes that a criterion allows, if it names a range."""
    return next((each for each in ranges(criterion) if each.low < each.high), None)


def is_all_of(criterion: str) -> bool:
    """Whether a criterion asks for a size and for nothing else."""
    rest = re.sub(r"(?i)\b(?:between|with|has|mit)\b", "", criterion)
    return bool(asked(criterion)) and any(each.fullmatch(rest.strip()) for each in _PATTERNS)


def compare(allowed: Range, quote: str) -> Size | None:
    """None unless every headcount in the quote says the same."""
    sizes = {_size(allowed, stated) for stated in ranges(quote)}
    return sizes.pop() if len(sizes) == 1 else None


def _size(allowed: Range, stated: Range) -> Size | None:
    if stated.low > allowed.high:
        return "too large"
    if stated.high < allowed.low:
        return "too small"
    high = min(stated.high, stated.low * 2) if stated.high == math.inf else stated.high
    return "fits" if allowed.low <= stated.low and high <= allowed.high else None  # "over 50": <100


def _range(match: re.Match[str]) -> Range:
    low, high = (
        int(re.sub(r"\D", "", n)[:12]) for n in (match["low"], match["high"] or match["low"])
    )
    if match["under"]:
        return Range(0, high)
    return Range(low, math.inf if match["over"] or match["plus"] or match["more"] else high)
