"""A company's size or revenue against a range, compared by code: models are poor at ranges."""

import math
from typing import Literal

from twosource.agent.leads.criteria import Criterion
from twosource.agent.text import figures

Size = Literal["fits", "too small", "too large"]


def compare(criterion: Criterion, amount: str) -> Size | None:
    """Place an amount such as "45", "51-200" or "over 50". None if that does not settle it."""
    if not (stated := bounds(amount)):
        return None
    low, high = stated
    least, most = criterion.low or 0, math.inf if criterion.high is None else criterion.high
    if low > most:
        return "too large"
    if high < least:
        return "too small"
    high = low * 2 if high == math.inf else high  # whoever has 100 does not write "over 50"
    return "fits" if least <= low and high <= most else None


def bounds(amount: str) -> tuple[float, float] | None:
    """Return the least and the most that an amount can be, if it is one figure or one range."""
    match [figure for figure in figures.find(amount) if figure.values]:
        case [first, second] if first.opens_range:
            return float(first.values[0]), float(second.values[0])
        case [only]:
            value = float(only.values[0])
            if only.hedge == "over" or "+" in amount[only.start : only.end + 1]:
                return value, math.inf
            return (0 if only.hedge == "under" else value), value
    return None
