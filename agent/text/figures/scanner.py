"""Finding every figure in a text."""

import re
from collections.abc import Iterable
from dataclasses import replace

from twosource.agent.text import memo
from twosource.agent.text.figures import amounts, dates, ids, names, spelling
from twosource.agent.text.figures.figure import Day, Figure
from twosource.agent.text.figures.numerals import plain, style_of
from twosource.agent.text.figures.vocabulary import RANGE_WORDS

_FOOTNOTE_MARK = re.compile(r"\[\^?\d{1,3}(?: ?[,–-] ?\d{1,3}){0,20}\]")
_LINK = re.compile(r"https?://(?!(?:dx\.|www\.)?doi\.org/10\.)\S+")
_LIST_MARK = re.compile(r"^ {0,8}\d\d?[.)](?= +[^\s\d])", re.MULTILINE)
_BETWEEN = re.compile(r"(?:between|zwischen|entre|tra) $", re.IGNORECASE)
_JOINS = ("and", "und", "et", "y", "e")
_BEFORE_AMOUNTS = (
    dates.fiscal_years, ids.identifiers, dates.numeric_dates, dates.named_dates, dates.times,
    names.names,
)  # fmt: skip


def find(text: str) -> list[Figure]:
    """The figures that the text states, in order."""
    return [figure for figure in scan(text) if not figure.implied]


@memo.for_quotes
def scan(text: str) -> tuple[Figure, ...]:
    """The stated and the implied figures. Each pass blanks out what it has read."""
    rest = _FOOTNOTE_MARK.sub(lambda mark: "\1" * len(mark[0]), _LINK.sub(_blank, plain(text)))
    found: list[Figure] = []
    for read in _BEFORE_AMOUNTS:
        rest = _take(rest, read(rest), found)
    rest = _LIST_MARK.sub(_blank, rest)  # after dates, since "5. März" may open a line
    style = style_of(rest)
    rest = _take(rest, (amounts.in_words(rest, n, style) for n in spelling.fractions(rest)), found)
    rest = _take(rest, amounts.in_digits(rest, style), found)
    end = 0
    for number in spelling.spelled(rest, style.language):
        if number.start >= end:  # else it is the "cent" of "five per cent"
            found.append(amounts.in_words(rest, number, style))
            end = found[-1].end
    found.sort(key=lambda figure: figure.start)
    joined = _join(plain(text), found)
    return tuple(replace(figure, text=text[figure.start : figure.end]) for figure in joined)


def _blank(match: re.Match[str]) -> str:
    return "\0" * len(match[0])


def _take(text: str, figures: Iterable[Figure], found: list[Figure]) -> str:
    if not (taken := list(figures)):
        return text
    found += taken
    characters = list(text)
    for figure in taken:
        characters[figure.start : figure.end] = "\0" * (figure.end - figure.start)
    return "".join(characters)


def _join(text: str, figures: list[Figure]) -> list[Figure]:
    """Let neighbours complete each other: the two ends of a range share their unit and scale."""
    joined = figures[:1]
    for high in figures[1:]:
        low = joined[-1]
        gap = text[low.end : high.start]
        if gap in ("-", "–", "/") and (year := _short_year(text, low, high)):
            joined[-1:] = replace(low, opens_range=True), year
        elif (gap.strip(" ") in RANGE_WORDS or gap == "-to-") and not _is_restated(low, gap, high):
            between = _BETWEEN.search(text, max(0, low.start - 9), low.start)
            joined[-1:] = _range(low, high, bool(between) or gap.strip() not in _JOINS)
        else:
            joined.append(high)
    return joined


def _is_restated(count: Figure, gap: str, share: Figure) -> bool:
    """Whether a count is followed by its percentage, as in "fell by 1,250 or 2.5%"."""
    if share.kind != "percent" or count.unit or not count.values:
        return False
    first, second = count.values[0], share.values[0]
    if gap.strip() == "or":
        return count.scale != 1 or first * second < 0 or abs(first) > abs(second)
    return gap.strip().isalpha() and abs(first) > 100 and abs(first) > 10 * abs(second)


def _short_year(text: str, low: Figure, high: Figure) -> Figure | None:
    """The 2020 of 2019–20."""
    digits = text[high.start : high.start + 3].rstrip(" -")
    if not (low.days and not low.days[0].month and len(digits) == 2 and digits.isdigit()):
        return None
    years = (int(digits) - low.days[0].year) % 100
    return Figure("", high.start, high.start + 2, "date", days=(Day(low.days[0].year + years),))


def _range(low: Figure, high: Figure, is_range: bool) -> tuple[Figure, Figure]:
    if low.days and high.days:
        if not low.days[0].year and low.days[0][1:] <= high.days[0][1:]:
            low = replace(low, days=tuple(d._replace(year=high.days[0].year) for d in low.days))
        return replace(low, opens_range=is_range), high
    if not (low.values and high.values) or {low.kind, high.kind} & {"time", "ordinal"}:
        return low, high
    if low.days and not (high.unit and high.scale == 1 and low.values[0] < high.values[0]):
        return low, high  # "from 5 in 2019 to $7"
    if low.unit and high.unit and low.unit != high.unit:
        return low, high
    if low.scale == 1 and is_range and low.values[0] * high.scale <= high.values[0]:
        low = replace(low, values=tuple(v * high.scale for v in low.values), scale=high.scale)
    if high.unit and not low.unit:
        low = replace(low, unit=high.unit, kind=high.kind, days=(), label="")
    elif low.kind == "money" and not high.unit and is_range and low.values[0] < high.values[0]:
        high = replace(high, unit=low.unit, kind=low.kind, days=())
    noun, period = low.noun if low.noun not in RANGE_WORDS else "", low.period or high.period
    return replace(low, opens_range=is_range, noun=noun or high.noun, period=period), high
