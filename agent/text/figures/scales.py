"""Scale words, alone ("million") and in compounds ("lakh crore", "2조 4000억")."""

import re
from decimal import Decimal

from twosource.agent.text.figures.units import SUFFIXES
from twosource.agent.text.figures.vocabulary import COUNTERS, SCALES

_HAN = "\u3400-\u9fff"
_HANGUL = "\uac00-\ud7af"
EAST_ASIAN = re.compile(f"[\u3040-\u30ff{_HAN}{_HANGUL}]")
_KOREAN = re.compile(f"[{_HANGUL}]")
_PART = re.compile(r"( ?)([1-9]\d{0,2},\d{3}|\d{1,4}(?:\.\d{1,4})?)(?![.,]?\d|[年년%])")
_LONG_BILLION = {("de", "Billion"), ("fr", "billion"), ("fr", "billions")}
_MOST_WORDS = 3  # "hundred thousand million"
_MYRIAD = 10_000


def scale_after(text: str, position: int, language: str = "") -> tuple[Decimal, int]:
    """The product of the scale words at a position and their end, or 1 and `position`."""
    factors, end = _factors(text, position, language)
    product = Decimal(1)
    for factor in factors:
        product *= factor
    return product, end


def ends_word(text: str, position: int) -> bool:
    """Whether a scale that ends here is one: 千 is a thousand in 千円, and not in 千葉."""
    if not EAST_ASIAN.match(text, position):
        return True
    return bool(SUFFIXES.after(text, position)[0] or COUNTERS.after(text, position)[0])


def with_lower_parts(text: str, end: int, value: Decimal, scale: Decimal) -> tuple[Decimal, int]:
    """The whole of an amount that goes on after its first scale, as "2 crore 50 lakh" does.

    `value` is the first part, which ends at `end`. Returns the sum and where it ends.
    """
    parts = [(value, scale)]
    while parts[-1][1] > 1 and (part := _PART.match(text, end)):
        number = Decimal(part[2].replace(",", ""))
        factors, after = _factors(text, part.end(), "")
        is_asian = bool(EAST_ASIAN.match(text, end - 1))
        if not factors and not (is_asian and (not part[1] or _KOREAN.match(text, end - 1))):
            break
        higher, size = list(parts), Decimal(1)
        for factor in factors:
            # In 2천3백억 the 억 multiplies the 2천 as well.
            while is_asian and higher and higher[-1][1] < _MYRIAD <= factor:
                if number >= higher[-1][1]:
                    return sum((amount for amount, _ in parts), Decimal(0)), end
                number += higher.pop()[0]
            number, size = number * factor, factor if is_asian else size * factor
        if higher and (number >= higher[-1][1] or higher[-1][0] % higher[-1][1]):
            break
        parts, end = [*higher, (number, size)], after
    return sum((amount for amount, _ in parts), Decimal(0)), end


def _factors(text: str, end: int, language: str) -> tuple[list[Decimal], int]:
    """The scale words from a position, each at least as large as the one before it."""
    factors: list[Decimal] = []
    while len(factors) < _MOST_WORDS:
        meaning, after = SCALES.after(text, end)
        if not meaning:
            break
        is_long = (language, text[end:after].strip()) in _LONG_BILLION
        factor = Decimal("1e12" if is_long else meaning)
        if factors and (factor < factors[-1] or (text[end] == " " and not ends_word(text, after))):
            break
        factors.append(factor)
        end = after
    return factors, end
