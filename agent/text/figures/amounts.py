"""A number with what stands around it: sign, scale, unit, hedge and period."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from twosource.agent.text.figures import vocabulary as vocab
from twosource.agent.text.figures.figure import Day, Figure, Kind
from twosource.agent.text.figures.lexicon import LETTER
from twosource.agent.text.figures.numerals import NUMERAL, Style, readings
from twosource.agent.text.figures.scales import scale_after, with_lower_parts
from twosource.agent.text.figures.spelling import Spelled
from twosource.agent.text.figures.units import PREFIXES, SUFFIXES

_ORDINAL = re.compile(r"(?:st|nd|rd|th|er|ème|e|ª)\b")
_DECADE = re.compile(r"['’]?s\b|er\b")
_YEAR = re.compile(r"1\d{3}|20\d\d|2100")
_EXPONENT = re.compile(r"[eE]([-+]?\d\d?)\b| ?[x×] ?10\^([-+]?\d\d?)\b")
# A bare 10¹ or 10² is likelier a ten with a footnote.
_RAISED_POWER = re.compile(
    r"( ?[x×·] ?10|(?<=\b10)(?<![.,]10)(?![¹²](?![⁰¹²³⁴-⁹])))"
    r"([⁻⁺]?[⁰¹²³⁴-⁹]{1,2})(?![⁰¹²³⁴-⁹])"
)
_FOOTNOTE_MARK = re.compile(r"[\1⁰¹²³⁴-⁹]{1,12}")  # the scanner writes \1 over a mark such as [2]
_SCALE_LETTER = re.compile(r"( ?)(MM|mm|[kKmMbBT])(?![A-Za-z²³/\d])")
_FILLER = re.compile(r"[,.][-–](?= |$)|\+| (?:de|di|of)(?= )| d['’]")
_SIGN = re.compile(r"(?:(?<=[\s(\[:=|~≈])|^)[-–]$")
_RANGE_BEFORE = re.compile(r"[\d%°\0\1][A-Za-z]{0,2} ?$")
_AMOUNT_BEFORE = re.compile(r"\d(?<!\d{4}) ?$")
_WORD_BEFORE = re.compile(rf"({LETTER}+) $")
_WORD_AFTER = re.compile(rf"\+?[ -]?({LETTER}{{1,60}}|\w)")


def kind_of(unit: str) -> Kind:
    if unit in vocab.CURRENCIES:
        return "money"
    return "percent" if unit in vocab.PERCENTAGES else "number"


def in_digits(text: str, style: Style) -> Iterator[Figure]:
    position = 0
    while match := NUMERAL.search(text, position):
        start, end = match.span()
        figure = _amount(text, start, end, readings(match[0], style), style)
        if _YEAR.fullmatch(match[0]):
            figure = _year(text, match, figure)
        elif len(match[0]) == 2 and match[0][1] == "0" and _DECADE.match(text, end):
            figure = replace(figure, unit="decade")
        elif ordinal := _ORDINAL.match(text, end):
            figure = Figure("", start, ordinal.end(), "ordinal", values=figure.values)
        yield figure
        if style.language == "en" and " " in match[0]:  # as likely a row of separate cells
            for part in re.finditer(r"(?<!\S)[1-9]\S*", match[0]):
                span = start + part.start(), start + part.end()
                yield Figure("", *span, "number", values=readings(part[0], style), implied=True)
        position = max(end, figure.end)


def in_words(text: str, number: Spelled, style: Style) -> Figure:
    if number.kind == "ordinal":
        return Figure("", *number[:2], "ordinal", values=(number.value,), implied=number.doubtful)
    figure = _amount(text, number.start, number.end, (number.value,), style)
    if figure.scale != 1:
        return figure
    if figure.unit:  # "one year" counts, "a year" and "one day" seldom do
        counts = text[number.start : number.end].lower() == "one" and figure.unit != "days"
        return replace(figure, implied=number.doubtful and not counts)
    return replace(figure, kind=number.kind, implied=number.doubtful)


def _amount(text: str, start: int, end: int, values: tuple[Decimal, ...], style: Style) -> Figure:
    unit, signed = PREFIXES.before(text, start - (text[start - 1 : start] == "-"))
    if unit and _closes_amount(text, signed, start):
        unit = ""
    negative = bool(unit) and text[start - 1] == "-"
    start = signed if unit else start
    if (sign := _sign(text, start)) < start:
        negative, start = True, sign
    is_numbering = text[max(0, start - 1) : start] in ("제", "第")  # 제3조 is Article 3
    scale, end = (Decimal(1), end) if is_numbering else _scale(text, end, bool(unit), style)
    values = tuple(value * scale for value in values)
    if scale > 1 and text[end - 1] not in vocab.SCALE_LETTERS and not text[end - 1].isdigit():
        whole, after = with_lower_parts(text, end, values[0], scale)
        values, end = (values if after == end else (whole,)), after
    suffix, after = _suffix(text, end)
    if suffix and (not unit or suffix in vocab.SHARED_SIGNS.get(unit, ())):
        unit, end = suffix, after
    hedge = "over" if text[end : end + 1] == "+" else vocab.HEDGES.before(text, start)[0]
    before = _WORD_BEFORE.search(text, max(0, start - 24), start)
    label = before[1].lower() if before and before[1][0].isupper() and not hedge else ""
    following = _WORD_AFTER.match(text, end)
    noun = following[1].lower() if following and following[1].isalpha() else ""
    return Figure(
        "", start, end, kind_of(unit), unit,
        values=tuple(-value if negative else value for value in values),
        scale=scale,
        hedge=hedge,
        period=vocab.PERIODS.after(text, end)[0],
        label="" if unit or scale != 1 or label in vocab.FUNCTION_WORDS else label,
        noun="" if noun in vocab.FUNCTION_WORDS else noun,
    )  # fmt: skip


def _closes_amount(text: str, sign: int, start: int) -> bool:
    """Whether the sign belongs to the number before it, as in "5 € 10 €" and "5€-10€"."""
    return text[start - 1] in " -" and bool(_AMOUNT_BEFORE.search(text, max(0, sign - 6), sign))


def _sign(text: str, start: int) -> int:
    """Where a minus sign before this position starts."""
    if _SIGN.search(text, max(0, start - 1), start):
        return start if _RANGE_BEFORE.search(text, max(0, start - 6), start - 1) else start - 1
    return vocab.MINUS.before(text, start)[1]


def _scale(text: str, end: int, priced: bool, style: Style) -> tuple[Decimal, int]:
    if power := _EXPONENT.match(text, end):
        return Decimal(f"1e{power[1] or power[2]}"), power.end()
    if (power := _RAISED_POWER.match(text, end)) and (power[1] or not priced):
        exponent = int(unicodedata.normalize("NFKC", power[2]).replace("−", "-"))
        return Decimal(1).scaleb(exponent if power[1] else exponent - 1), power.end()
    mark = _FOOTNOTE_MARK.match(text, end)
    scale, after = scale_after(text, mark.end() if mark else end, style.language)
    # Without a currency, "Cr" is as likely chromium or a credit as a crore.
    is_doubtful = text[end:after].strip(" .-").lower() == "cr" and not priced
    if scale != 1 and not (is_doubtful and _suffix(text, after)[0] != "INR"):
        return scale, after
    if letter := _SCALE_LETTER.match(text, end):
        # 5m is five metres, unless it is money or counts something.
        priced = priced or _suffix(text, letter.end())[0] in vocab.CURRENCIES
        counted = _WORD_AFTER.match(text, letter.end())
        counts = letter[2] == "m" and counted and is_plural(counted[1])
        if priced or (not letter[1] and (letter[2] in "kKMB" or counts)):
            return Decimal(vocab.SCALE_LETTERS[letter[2]]), letter.end()
    return Decimal(1), end


def _suffix(text: str, end: int) -> tuple[str, int]:
    filler = _FILLER.match(text, end)
    unit, after = SUFFIXES.after(text, filler.end() if filler else end)
    opens_next = unit in vocab.CURRENCIES and text[end] == " " and text[after : after + 1].isdigit()
    return ("", end) if opens_next or not unit else (unit, after)


def is_plural(word: str) -> bool:
    return word == "people" or (len(word) > 3 and word.endswith("s") and not word.endswith("ss"))


def _year(text: str, match: re.Match[str], amount: Figure) -> Figure:
    """Four digits are a year unless their neighbours say otherwise; in doubt they are both."""
    start, end = match.span()
    days = (Day(int(match[0])),)
    if match[0].endswith("0") and (decade := _DECADE.match(text, end)):
        return Figure("", start, decade.end(), "date", "decade", days=days)
    before = _WORD_BEFORE.search(text, max(0, start - 24), start)
    cue = before[1].lower() if before else ""
    if (cue in vocab.YEAR_CUES and amount.scale == 1) or text[end : end + 1] in ("年", "년"):
        return Figure("", start, end, "date", days=days)
    counts = is_plural(amount.noun) and (amount.hedge or cue in vocab.COUNT_CUES)
    if counts or amount.unit or amount.scale != 1:
        return amount
    return Figure("", start, end, "date", values=(Decimal(match[0]),), days=days, noun=amount.noun)
