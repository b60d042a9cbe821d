"""A writer asks for arithmetic as {= 14 * 12}. Code does it, from quoted and given figures."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from twosource.agent.evidence.quotes import Quote
from twosource.agent.text import figures
from twosource.agent.text.spans import Span

REQUEST = re.compile(r"\{\s*=([^{}]*)\}")
ROUGH_DIGITS = 2


class Sum(NamedTuple):
    place: Span  # of its result
    formula: str
    inputs: tuple[Decimal, ...]  # those that are quoted


class Worked(NamedTuple):
    text: str  # with the results in place
    rest: str  # as long, but with them blanked: what is left to check against the quotes
    sums: tuple[Sum, ...]


def work_out(text: str, quotes: Sequence[Quote], given: str) -> Worked:
    """Put each result in place. Raises ValueError, with the reason, for a sum not allowed."""
    evidence = "\n".join(quote.framed for quote in quotes)
    exact = _worked(text, evidence, given)
    rough = [n for n, each in enumerate(exact.sums) if _is_estimate(exact.text, each.place)]
    return _worked(text, evidence, given, rough) if rough else exact


def _is_estimate(text: str, place: Span) -> bool:
    """Tell whether a result, or its range, follows "about". A small price keeps its cents."""
    found = figures.find(text)
    at = next(n for n, f in enumerate(found) if f.start < place.end and place.start < f.end)
    first = found[at - 1] if at and found[at - 1].opens_range else found[at]
    is_small_price = found[at].kind == "money" and abs(found[at].values[0]) < 100
    return first.hedge == "about" and not is_small_price


def _worked(text: str, evidence: str, given: str, rough: Sequence[int] = ()) -> Worked:
    plain, *parts = REQUEST.split(text)
    finished, rest = plain, plain
    done: list[tuple[Span, figures.Calculation]] = []
    for expression, after in zip(parts[::2], parts[1::2], strict=True):
        result = figures.calculate(expression, evidence, given, ROUGH_DIGITS * (len(done) in rough))
        done.append((Span(len(finished), len(finished) + len(result.text)), result))
        finished += result.text + after
        rest += "…" * len(result.text) + after
    if re.search(r"\{\s*=", rest):
        raise ValueError("A sum lacks its closing brace, or stands inside another.")
    for place, result in done:
        _check_reading(finished, place, result)
    sums = (Sum(place, f"{r.formula} = {r.text}", r.inputs) for place, r in done)
    return Worked(finished, rest, tuple(sums))


def _check_reading(text: str, place: Span, result: figures.Calculation) -> None:
    """The writer adds the unit. With it, the result must still be the value that was computed."""
    found = (f for f in figures.find(text) if f.start < place.end and place.start < f.end)
    figure = next(found, None)
    if figure is None or abs(result.value) not in map(abs, figure.values):
        raise ValueError(f"The words around the result {result.text} change its value.")
    if not result.allows(figure):
        raise ValueError(f"{figure.text} has a unit that the sum does not give.")
