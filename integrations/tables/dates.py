"""Dates and times as they are written with the day or the month first."""

import datetime as dt
import re
from functools import cache, lru_cache
from typing import Literal, NamedTuple

LANGUAGES = ("en", "de", "fr", "es", "it", "nl", "pt", "ru")
_WIDTHS: tuple[Literal["wide", "abbreviated"], ...] = ("wide", "abbreviated")
CENTURY_TURN = 69  # as in POSIX: 68 is 2068, and 69 is 1969
SERIALS = range(10_000, 73_051)  # Excel's day numbers from 1927 to 2099
RECENT_SERIALS = range(42_005, 47_849)  # 2015 to 2030

_SERIAL = re.compile(r"\0?([0-9]{5})(?:[.,]([0-9]{1,17}))?")
_DATE_HEADING = re.compile(
    r"(?i:(?<![a-z])(?:dates?|datetime|timestamp|deadline|birthday|dob|fecha)(?![a-z])|datum"
    r"|дата|日付|日期|日時|날짜|일자|日$"
    r"|^(?:day|created|updated|modified|opened|closed)$|ed[ _]?(?:at|on)$)"
    r"|(?<=[a-z])Date(?![a-z])"
)
_NOT_DATE_HEADING = re.compile(r"(?i)(?:\b(?:to|per|a)|/)[ _-]?date|/日")  # "year to date"
_ERA = re.compile(r"(令和|平成|昭和)(\d\d?|元)(?=[年./])")
_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925}
_TIME = re.compile(
    r"(?:T|,? (?:at )?)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?"
    r" ?([ap]m)? ?(Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?$",
    re.IGNORECASE,
)
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.]|[年년] ?)(\d\d?)(?:[-/.]|[月월] ?)(\d\d?)[日일]?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
_WEEKDAY, _DAY = r"(?:[^\W\d]{2,10}\.?,? )??", r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_MONTH, _YEAR = r"(?P<month>[^\W\d]{3,10})\.?", r"(?P<year>\d{4}|\d\d)"
_NAMED = (
    re.compile(rf"{_WEEKDAY}{_DAY}(?: de |[-/ ])?{_MONTH}(?: de |, |[-/ ])?{_YEAR}"),
    re.compile(rf"{_WEEKDAY}{_MONTH}[-/ ]{_DAY}(?:, ?|[-/ ]){_YEAR}"),
)


class Moment(NamedTuple):
    """The ISO date with the day first and with the month first, where there is one."""

    day_first: str | None
    month_first: str | None
    time: str = ""
    in_utc: bool = False
    short_year: bool = False


def read(cell: str) -> Moment | None:
    return _read(cell) if 6 <= len(cell) <= 60 else None


@lru_cache(maxsize=20_000)
def _read(cell: str) -> Moment | None:
    if ":" not in cell or not (clock := _TIME.search(cell)):
        return _date(cell)
    if not (date := _date(cell[: clock.start()])):
        return None
    try:
        first, second = (day and _stamp(day, clock) for day in date[:2])
    except (ValueError, OverflowError):
        return None
    time = (first or second or "")[11:]
    return Moment(first and first[:10], second and second[:10], time, bool(clock[6]), date[4])


def from_serial(cell: str) -> Moment | None:
    """The moment that Excel stores as this number of days."""
    if not (found := _SERIAL.fullmatch(cell)) or int(found[1]) not in SERIALS:
        return None
    seconds = round(float(f"0.{found[2] or 0}") * 86_400)
    moment = dt.datetime(1899, 12, 30) + dt.timedelta(int(found[1]), seconds)
    day, _, time = moment.isoformat().partition("T")
    return Moment(day, day, time if seconds else "")


def is_date_heading(name: str) -> bool:
    return bool(_DATE_HEADING.search(name)) and not _NOT_DATE_HEADING.search(name.replace("_", " "))


def is_american(cell: str) -> bool:
    """Those who write "May 3, 2024" also write a decimal point."""
    return _NAMED[1].fullmatch(cell) is not None


def _date(text: str) -> Moment | None:
    if not text.isascii():
        text = text.removesuffix(" г.")
        if era := _ERA.match(text):
            text = f"{_ERAS[era[1]] + int(era[2].replace('元', '1'))}{text[era.end() :]}"
    if found := _YEAR_FIRST.fullmatch(text):
        year = found[1]
        first = second = _iso(year, int(found[2]), int(found[3]))
    elif found := _YEAR_LAST.fullmatch(text):
        left, mark, right, year = found.groups()
        if mark == "." and len(year) == 2 and len(left + right) < 4:
            return None  # a version, such as 1.2.10
        first, second = _iso(year, int(right), int(left)), _iso(year, int(left), int(right))
    elif found := _NAMED[0].fullmatch(text) or _NAMED[1].fullmatch(text):
        year = found["year"]
        first = second = _iso(year, _months().get(found["month"].lower(), 0), int(found["day"]))
    else:
        return None
    return Moment(first, second, short_year=len(year) == 2) if first or second else None


def _iso(year: str, month: int, day: int) -> str | None:
    century = 0 if len(year) == 4 else 2000 if int(year) < CENTURY_TURN else 1900
    try:
        return dt.date(century + int(year), month, day).isoformat()
    except ValueError:
        return None


def _stamp(day: str, clock: re.Match[str]) -> str:
    hour, minute, second, fraction, half, zone = clock.groups()
    hours = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour)
    offset = "" if not zone or zone.isalpha() else zone
    text = f"{day}T{hours:02}:{minute}:{second or '00'}.{fraction or 0}{offset}"
    moment = dt.datetime.fromisoformat(text)
    if offset:
        moment = moment.astimezone(dt.UTC).replace(tzinfo=None)
    return moment.isoformat(timespec="seconds")


@cache
def _months() -> dict[str, int]:
    from babel.dates import get_month_names

    names = {"sept": 9, "mrz": 3, "mär": 3}
    for language in reversed(LANGUAGES):
        for months in (get_month_names(width, locale=language) for width in _WIDTHS):
            names |= {name.lower().rstrip("."): number for number, name in months.items()}
    return names
