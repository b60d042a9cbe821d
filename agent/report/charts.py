"""Choosing the charts for a table. Every value and label is taken from its cited cells."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Literal, NamedTuple

from twosource.agent.report.document import Line, Table, plain
from twosource.agent.report.trust import SIGNS
from twosource.agent.text import figures, words
from twosource.agent.text.figures import Figure
from twosource.agent.text.figures.vocabulary import FUNCTION_WORDS, HEDGES, PERIODS

MOST_CHARTS, MOST_SERIES, MOST_BARS, MOST_ROWS = 2, 4, 24, 60
LONGEST_LABEL = 40
WIDEST_RATIO = 10  # between the largest values of columns that share a scale

_ASIDE = re.compile(r"\s*[(（]([^()（）]*)[)）]")
_WORD = re.compile(r"\w+")
_THREE_DIGITS = re.compile(r"(?<![\d.,])(\d{1,3})([.,])(\d{3})(?![.,]?\d)")
_NO_SIGNS = dict.fromkeys(map(ord, SIGNS.values()))


class Measure(NamedTuple):
    """What a value is an amount of. Values are comparable only if this is the same."""

    unit: str
    basis: frozenset[str]  # the "month" and "user" of "$5 per user a month"


@dataclass(frozen=True)
class Value:
    label: str  # the cell's own words, with its marks
    low: Decimal
    high: Decimal  # above `low` for a range
    measure: Measure


@dataclass(frozen=True)
class Series:
    name: str
    values: tuple[Value | None, ...]  # one a row; None where the cell is empty


@dataclass(frozen=True)
class Chart:
    kind: Literal["bar", "line"]
    rows: tuple[str, ...]
    series: tuple[Series, ...]
    days: tuple[date, ...] = ()  # for a line, each row's date


def charts(table: Table, language: str) -> list[Chart]:
    """Return a chart for each set of columns with comparable figures. A doubt leaves one out."""
    names = tuple(uncited(row[0]) for row in table.rows if row)
    is_regular = all(len(row) == len(table.header) for row in table.rows)
    if not (is_regular and all(names) and 2 <= len(set(names)) == len(names) <= MOST_ROWS):
        return []
    found = (_chart(names, group) for group in _groups(_columns(table, language)))
    return [chart for chart in found if chart][:MOST_CHARTS]


def uncited(cell: Line) -> str:
    """Return a cell's text without its citation marks."""
    return " ".join(plain(tuple(span for span in cell if not span.source)).split())


def read_value(cell: Line, language: str) -> Value | None:
    """Return the one amount or range that a cited cell states outside its brackets, if any."""
    whole = uncited(cell)
    label = _ASIDE.sub("", whole).strip()
    text = label.translate(_NO_SIGNS)
    found = figures.find(text)
    if not found or len(found) != 1 + found[0].opens_range or len(label) > LONGEST_LABEL:
        return None
    first, last = found[0], found[-1]
    low, high = _amount(first, language), _amount(last, language)
    if low is None or high is None or low > high or first.unit != last.unit:
        return None
    if not any(span.source for span in cell):
        return None
    _, period_end = PERIODS.after(text, last.end)
    basis = {
        last.period,
        *words.terms(text[: HEDGES.before(text, first.start)[1]], language),
        *set(_WORD.findall(text[last.end : period_end].lower())[:-1]) - FUNCTION_WORDS,
        *(words.stem(word.lower(), language) for word in _WORD.findall(text[period_end:])),
        *(_rate(aside, 0) for aside in _ASIDE.findall(whole)),
    }
    return Value(label, low, high, Measure(last.unit, frozenset(basis - {""})))


def _amount(figure: Figure, language: str) -> Decimal | None:
    """Return a figure's value, unless it is a name, a date or open to two readings."""
    if figure.kind not in ("number", "money", "percent") or (figure.label and not figure.unit):
        return None
    if digits := _THREE_DIGITS.search(figure.text):  # 1.200 and 1,200 depend on the language
        point = "." if digits[2] == _decimal_sign(language) else ""
        size = Decimal(digits[1] + point + digits[3]) * figure.scale
        return next((value for value in figure.values if abs(value) == size), None)
    return figure.values[0] if len(figure.values) == 1 else None


def _decimal_sign(language: str) -> str:
    from babel import localedata, numbers

    return numbers.get_decimal_symbol(language) if localedata.exists(language) else "."


def _rate(text: str, position: int) -> str:
    """Return the "year" of "a year" or the "mile" of "per mile", if such words start here."""
    per = re.match(r"per (\w+)", text[position:], re.IGNORECASE)
    return PERIODS.after(text, position)[0] or (per[1].lower() if per else "")


def _rates(text: str) -> frozenset[str]:
    return frozenset(_rate(text, each.start()) for each in re.finditer(r"/|\w+", text)) - {""}


def _row_rates(row: Sequence[Line]) -> frozenset[str]:
    """Return the periods that a row's name holds, or a cell such as "Yearly" opens with."""
    name, *cells = map(uncited, row)
    return (_rates(name) | {_rate(cell, 0) for cell in cells}) - {""}


def _columns(table: Table, language: str) -> Iterator[Series]:
    """Yield the columns in which every cell is empty or an amount of the same thing."""
    rows_differ = len(set(map(_row_rates, table.rows))) > 1  # "Price" above "Fuel per year"
    for position, header in enumerate(table.header[1:], 1):
        cells = [row[position] for row in table.rows]
        series = Series(uncited(header), tuple(read_value(cell, language) for cell in cells))
        stated = _stated(series)
        if len(stated) != sum(bool(_WORD.search(uncited(cell))) for cell in cells):
            continue
        if len({each.measure for each in stated}) != 1:
            continue
        unit, basis = stated[0].measure
        is_count = unit or basis or any(re.search(r"\d\D\d{3}\b", each.label) for each in stated)
        has_rate = _rates(series.name) or all(_rates(each.label) for each in stated)
        if is_count and len(stated) > 1 and (has_rate or not rows_differ):  # not ranks or codes
            yield series


def _stated(series: Series) -> list[Value]:
    return [value for value in series.values if value]


def _groups(columns: Iterator[Series]) -> list[list[Series]]:
    groups: list[list[Series]] = []
    for column in columns:
        fitting = (g for g in groups if len(g) < MOST_SERIES and _share_scale(g[0], column))
        if group := next(fitting, None):
            group.append(column)
        else:
            groups.append([column])
    return groups


def _share_scale(a: Series, b: Series) -> bool:
    ours, theirs = _stated(a)[0].measure, _stated(b)[0].measure
    small, large = sorted(max(max(-v.low, v.high) for v in _stated(each)) for each in (a, b))
    is_alike = ours == theirs and any(ours) and _rates(a.name) == _rates(b.name)
    return is_alike and large <= small * WIDEST_RATIO


def _chart(names: tuple[str, ...], series: list[Series]) -> Chart | None:
    values = [value for each in series for value in _stated(each)]
    if len({(value.low, value.high) for value in values}) < 2:
        return None
    days = tuple(day for name in names if (day := _day(name)))
    has_range = any(value.low != value.high for value in values)
    if len(set(days)) == len(names) > 2 and not has_range:
        return Chart("line", names, tuple(series), days)
    return Chart("bar", names, tuple(series)) if len(names) * len(series) <= MOST_BARS else None


def _day(name: str) -> date | None:
    """Return the first day of the year, month or day that is a row's whole name."""
    text = _ASIDE.sub("", name).strip()
    found = figures.find(text)
    if len(found) != 1 or found[0].text != text or len(found[0].days) != 1:
        return None
    year, month, day = found[0].days[0]
    try:
        return date(year, month or 1, day or 1)
    except ValueError:
        return None
