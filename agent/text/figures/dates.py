"""Dates at their own precision, and times of day."""

import re
import threading
from collections.abc import Iterator
from decimal import Decimal

from cachetools import cached

from twosource.agent.text.figures.figure import Day, Figure
from twosource.agent.text.figures.lexicon import words

_LOCALES = words("en de de_AT fr es it pt nl pl ru uk tr sv da cs id")
_ENGLISH_SHORT = words("jan feb mar apr jun jul aug sep sept oct nov dec okt dez")
_ALSO_VERBS = words("may march mar")
_YEAR = r"(?:1\d|2[01])\d\d"
_DAY = r"(3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th|er|°)?"
_DAYS = rf"{_DAY}(?:\.? ?(?:[-–&]|to|and|bis|und|au|al) ?{_DAY})?"
_WORD = re.compile(r"[^\W\d_][^\W\d_A-Z]{2,}|[^\W\d_a-z]{3,}(?![a-z])")  # cuts "AiredMar" in two
_DAY_BEFORE = re.compile(
    rf"(?:(?<![\w:$€£])|(?<=[a-z]{{3}}))(?<!\d[.,]){_DAYS}(?:\. ?| of | de |[ -])?$"
)
_DAY_AFTER = re.compile(rf"\.? (?:the )?{_DAYS}(?!(?![A-Z][a-z]{{2}})[\w%]|[.:]\d|,\d{{3}}\b)")
_YEAR_AFTER = re.compile(rf"\.?(?: ?, ?| of | del? |[ -])?({_YEAR})(?!\d)")
_YEAR_FIRST = re.compile(
    rf"(?<![\d.])({_YEAR})(?:([-/.])(\d\d?)\2(\d\d?)(?!\d)(?:T(?=\d))?|-(0[1-9]|1[0-2])(?![\d-]))"
)
_YEAR_LAST = re.compile(rf"(?<![\w./])(\d\d?)([-/.]) ?(\d\d?)\2 ?({_YEAR}|(?<=/)\d\d)(?!\d)")
_MONTH_YEAR = re.compile(rf"(?<![\w./])(0?[1-9]|1[0-2])/({_YEAR})(?!\d)")
_EAST_ASIAN = re.compile(r"(?<!\d)(?:(\d{4}) ?[年년] ?)?(\d\d?) ?[月월](?: ?(\d\d?) ?[日일号])?")
_FISCAL = re.compile(
    r"(?:(?<![A-Za-z])|(?<=\d[QH]))"
    r"(?:(?:FYE?|CY|GJ)[ -]?|(?i:fiscal|financial(?= year))(?i: years?(?= (?:['’]|\d{4})))? )"
    rf"['’]?({_YEAR}|\d\d)(?: ?[-–/] ?(?:FY ?)?['’]?({_YEAR}|\d\d))?(?![\d%]|[.,]\d|[-/]\d)"
    r"(?:[AEF]\b)?"
)
_LONGEST_PLAN = 15  # years, as in FY24-30
FISCAL, FISCAL_START = "fiscal", "fiscal start"  # the labels of fiscal years
_TIME = re.compile(
    r"(?<![\d:.,])(\d\d?)(?:(?:[:h]|\.(?=\d\d ?(?:[ap]\.?m|uhr)))([0-5]\d)(?::([0-5]\d))?)?(?!\d)"
    r"(?: ?(?:([ap])\.?m\b|(uhr)\b))?",
    re.IGNORECASE,
)


@cached({}, condition=threading.Condition())
def _months() -> list[dict[str, int]]:
    """The full names, and the abbreviations."""
    from babel.dates import get_month_names

    return [
        {
            name.lower().rstrip("."): number
            for locale in sorted(_LOCALES)
            for context in ("format", "stand-alone")
            for number, name in get_month_names(width, context, locale).items()
        }
        for width in ("wide", "abbreviated")
    ]


def named_dates(text: str) -> Iterator[Figure]:
    wide, short = _months()
    taken = 0
    for match in _WORD.finditer(text):
        word = match[0].lower()
        if not (month := wide.get(word) or short.get(word)):
            continue
        before = _DAY_BEFORE.search(text, max(taken, match.start() - 20), match.start())
        after = _DAY_AFTER.match(text, match.end())
        days = after or before
        year = _YEAR_AFTER.match(text, after.end() if after else match.end())
        if before and after and not year:
            days, after = before, None
        familiar = (word in wide or word in _ENGLISH_SHORT) and match[0] not in _ALSO_VERBS
        beside = (
            text[max(0, match.start() - 1) : match.start()] + text[match.end() : match.end() + 1]
        )
        if any(map(str.isalpha, beside)) and not (year and days):
            continue  # "DeMar 5", "MayBank"
        if not familiar and not (year and (days or word in _ALSO_VERBS)):
            continue
        start = days.start() if days and not after else match.start()
        taken = (year or after or match).end()
        numbers = [int(day) for day in days.groups() if day] if days else [0]
        for number in numbers:
            day = Day(int(year[1]) if year else 0, month, number)
            yield Figure(
                "", start, taken, "date", days=(day,), implied=not (days or year),
                opens_range=number != numbers[-1],
            )  # fmt: skip


def fiscal_years(text: str) -> Iterator[Figure]:
    """FY24, fiscal 2024 and FY2023-24, each as the year in which it ends."""
    for match in _FISCAL.finditer(text):
        first = _full_year(int(match[1]))
        last, end = first, match.end()
        if match[2]:
            last = int(match[2]) if len(match[2]) == 4 else first + (int(match[2]) - first) % 100
        if not 0 <= last - first <= _LONGEST_PLAN:  # "FY24 - 12 stores opened"
            last, end = first, match.end(1)
        if last != first:
            is_one_year = last == first + 1 and match[0].count("FY") < 2
            yield Figure(
                "", match.start(), end, "date", days=(Day(first),), implied=is_one_year,
                label=FISCAL_START if is_one_year else FISCAL, opens_range=not is_one_year,
            )  # fmt: skip
        yield Figure("", match.start(), end, "date", days=(Day(last),), label=FISCAL)


def _full_year(year: int) -> int:
    return year if year >= 100 else year + (2000 if year < 50 else 1900)


def numeric_dates(text: str) -> Iterator[Figure]:
    for match in _YEAR_FIRST.finditer(text):
        year = int(match[1])
        if not (match[5] and int(match[5]) == (year + 1) % 100):  # 2010-11 is a season
            yield from _valid(match, Day(year, int(match[3] or match[5]), int(match[4] or 0)))
    for match in _YEAR_LAST.finditer(text):
        first, second, year = int(match[1]), int(match[3]), _full_year(int(match[4]))
        american = [] if match[2] == "." else [Day(year, first, second)]
        yield from _valid(match, Day(year, second, first), *american)
    for match in _MONTH_YEAR.finditer(text):
        yield from _valid(match, Day(int(match[2]), int(match[1])))
    for match in _EAST_ASIAN.finditer(text):
        yield from _valid(match, Day(*(int(part or 0) for part in match.groups())))


def _valid(match: re.Match[str], *readings: Day) -> Iterator[Figure]:
    if days := tuple(day for day in readings if 1 <= day.month <= 12 and day.day <= 31):
        yield Figure("", *match.span(), "date", days=days)


def times(text: str) -> Iterator[Figure]:
    """Times in seconds since midnight. A bare 3:30 may be in the afternoon."""
    for match in _TIME.finditer(text):
        hour, minute, second, half, clock = match.groups()
        if not (minute or half or clock):
            continue
        hours = [int(hour)]
        if half and int(hour) <= 12:
            hours = [int(hour) % 12 + (12 if half in "pP" else 0)]
        elif len(hour) == 1 and not clock:
            hours.append(int(hour) + 12)
        rest = 60 * int(minute or 0) + int(second or 0)
        yield Figure(
            "", *match.span(), "time", values=tuple(Decimal(3600 * h + rest) for h in hours)
        )
