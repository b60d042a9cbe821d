"""Which of a claim's figures its evidence does not hold."""

from itertools import pairwise

from twosource.agent.text.figures.amounts import is_plural
from twosource.agent.text.figures.dates import FISCAL, FISCAL_START
from twosource.agent.text.figures.figure import Day, Figure
from twosource.agent.text.figures.headers import framed
from twosource.agent.text.figures.ids import stands_whole
from twosource.agent.text.figures.names import mentions
from twosource.agent.text.figures.numerals import plain
from twosource.agent.text.figures.rounding import rounds_to
from twosource.agent.text.figures.scanner import find
from twosource.agent.text.figures.units import convert, convertible, dimension

_DIRECTIONS = {"over": 1, "under": -1, "nearly": -1}


def missing(claim: str, evidence: str) -> list[Figure]:
    """The claim's figures that the evidence (a quote and its frame, a part a line) lacks."""
    if not (figures := find(claim)):
        return []
    held = list(framed(evidence))
    absent = [figure for figure in figures if not _is_held(figure, held, evidence)]
    if absent or not (tied := _ties(figures)):
        return absent
    ties = _ties(held) + _ties(find(evidence))
    return [tie for tie in tied if not _is_held(tie, ties, evidence)]


def lacks(evidence: str, figure: Figure, claim: str) -> bool:
    """Whether `missing` has this figure of the claim, without trying the others if it can."""
    figures = find(claim)
    if figure in _ties(figures):
        return figure in missing(claim, evidence)
    return figure in figures and not _is_held(figure, list(framed(evidence)), evidence)


def _ties(figures: list[Figure]) -> list[Figure]:
    """The second ends of pairs such as 4-4. One 4 in the evidence does not vouch for both."""
    return [
        b
        for a, b in pairwise(figures)
        if (a.opens_range or a.start == b.start) and (a.values, a.days) == (b.values, b.days)
    ]


def _is_held(figure: Figure, held: list[Figure], evidence: str) -> bool:
    if figure.is_id:
        return stands_whole(figure, plain(evidence))
    if figure.kind == "name":
        named = any(other.kind == "name" and other.label == figure.label for other in held)
        return named or mentions(plain(evidence), figure)
    if figure.kind == "time":
        return any(o.kind == "time" and set(o.values) & set(figure.values) for o in held)
    if figure.kind == "date":
        if figure.label == FISCAL:  # FY2023-24 is FY24, and not FY23
            held = [other for other in held if other.label != FISCAL_START]
        if any(_has_day(day, figure.unit == "decade", held) for day in figure.days):
            return True
        held = [other for other in held if other.noun == figure.noun or not other.days]
    # "Python 3.1" is not in "Python 3.10", nor "Windows 11" in "Windows 10 has 11 editions".
    namesakes = [other for other in held if figure.label and other.label == figure.label]
    if namesakes and not figure.noun.endswith("s") and len(figure.text) <= 5:
        listed = [o for o in held if not o.noun and not o.label and not o.implied]
        held = [
            other
            for other in namesakes + listed + [o for o in held if o.noun == figure.noun != ""]
            if "." not in other.text or "." not in figure.text or other.text == figure.text
        ]
    return any(_vouches(other, figure) for other in held) or _has_short_decade(figure, held)


def _has_day(day: Day, decade: bool, held: list[Figure]) -> bool:
    if decade:
        return any(d.year // 10 == day.year // 10 for o in held for d in o.days) or any(
            o.unit == "decade" and day.year % 100 in o.values for o in held
        )
    days = [d for other in held if other.unit != "decade" for d in other.days]
    # "On 5 March" takes its year from elsewhere in the evidence, such as the page's date.
    has_year = any(other.year == day.year for other in days)
    return any(
        (day.year in (0, other.year) or (has_year and not other.year))
        and day.month in (0, other.month)
        and day.day in (0, other.day)
        for other in days
    )


def _has_short_decade(figure: Figure, held: list[Figure]) -> bool:
    if figure.unit == "decade" and figure.values:  # "the 90s"
        return any(d.year % 100 // 10 * 10 in figure.values for o in held for d in o.days if d.year)
    return False


def _vouches(source: Figure, figure: Figure) -> bool:
    if source.kind == "time" or not _units_fit(source, figure):
        return False
    if _DIRECTIONS.get(source.hedge, 0) * _DIRECTIONS.get(figure.hedge, 0) < 0:
        return False
    hedge = "" if source.kind == "date" else figure.hedge
    values = [convert(value, source.unit, figure.unit) for value in source.values]
    if source.kind == "fraction" and figure.unit == "%":
        values = [value * 100 for value in values]
    if figure.kind == "fraction" and source.unit == "%":
        return any(
            abs(value - 100 * share) <= (4 if hedge else 0.5)
            and (value - 100 * share) * _DIRECTIONS.get(hedge, 0) >= 0
            for value in values
            for share in figure.values
        )
    return any(rounds_to(value, stated, hedge) for value in values for stated in figure.values)


def _units_fit(a: Figure, b: Figure) -> bool:
    if a.unit and b.unit:
        return convertible(a.unit, b.unit)
    if not a.unit and not b.unit:
        return True
    measured, bare = (a, b) if a.unit else (b, a)
    if measured.kind == "percent":
        return bare.kind == "fraction"
    if bare.kind == "ordinal":  # "its 50th anniversary"
        return dimension(measured.unit) == "time"
    if measured.kind == "money" and bare is a:
        return False
    # "Aged 20" is "20 years" and "20 people" is not; a word of another script may be the unit.
    if dimension(measured.unit) == "time":
        return not is_plural(bare.noun)
    return not bare.noun or not bare.noun.isascii()
