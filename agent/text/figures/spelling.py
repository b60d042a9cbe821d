"""Numbers written as words."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from text_to_num import text2num  # type: ignore[import-untyped]

from twosource.agent.text.figures.figure import Kind
from twosource.agent.text.figures.lexicon import LETTER, words
from twosource.agent.text.figures.vocabulary import SCALES


def _count(text: str, start: int, step: int = 1) -> dict[str, int]:
    return {w: start + step * i for i, w in enumerate(text.split()) if w != "_"}


_ENGLISH = _count(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
    " fifteen sixteen seventeen eighteen nineteen", 0,
) | _count("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)  # fmt: skip
_ORDINALS = _count(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth"
    " fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth", 1,
) | _count(
    "twentieth thirtieth fortieth fiftieth sixtieth seventieth eightieth ninetieth hundredth",
    20, 10,
)  # fmt: skip
_LANGUAGES = ("de", "fr", "es", "it", "pt", "nl")  # read by text2num
# What text2num lacks: Russian, and the inflected forms of "one".
_CARDINALS = (
    _ENGLISH
    | _count("один два три четыре пять шесть семь восемь девять десять", 1)
    | dict.fromkeys(words("eine einer einem einen une una uma"), 1)
    | {"две": 2}
)
_LOOSE = {"a": 1, "an": 1, "single": 1, "both": 2, "twice": 2, "pair": 2, "double": 2, "triple": 3}
_LOOSE |= {"hundred": 100, "thousand": 1000, "dozen": 12}
# Number words that as often mean something else.
_DOUBTFUL = words(
    "zero first second elf sept neuf dos once due tre sei otto nove sette acht dix cent cents cento"
    " mil mille seize doze venti"
)
_LONGEST_NUMBER = 12  # words
_HAN_DIGITS = _count("零 一 二 三 四 五 六 七 八 九", 0) | {"〇": 0, "两": 2, "兩": 2}
_HAN_SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "萬": 10**4, "億": 10**8, "亿": 10**8}
_HAN_SCALES |= {"兆": 10**12}
_HAN_NUMBER = (
    rf"[十{''.join(_HAN_DIGITS)}](?<![〇零])[{''.join(_HAN_DIGITS | _HAN_SCALES)}]{{0,30}}"
)
_MULTIPLIERS = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_PARTS = {"half": 2, "quarter": 4, "drittel": 3, "viertel": 4, "tiers": 3, "tercios": 3}
_PARTS |= {word: value for word, value in _ORDINALS.items() if 3 <= value <= 10}
_HALVES = words("half hälfte moitié mitad")
_WORD = re.compile(rf"(?P<han>{_HAN_NUMBER})|{LETTER}+")
_FOLLOWING = re.compile(r"[ -]([^\W\d_]{1,60})\b")
_NEXT = re.compile(r"[ -](?:(and|y|et) )?([^\W\d_]+)")
_AND_A_HALF = re.compile(r"[ -]and[ -]a[ -]half\b")
_HALF_A = re.compile(r" an?\b")
_OF = re.compile(r" of\b")
_DECIMALS = re.compile(rf" point((?: (?:{'|'.join(list(_ENGLISH)[:10])})\b){{1,6}})")
_FRACTION = re.compile(
    r"(?<![\d.,/])(?:(\d{1,4})[ -]?)??"
    r"(?:([¼-¾⅐-⅞])|(?<!\d)([1-7])/([2348]|16)(?![\d/]))"
)


class Spelled(NamedTuple):
    start: int
    end: int
    value: Decimal
    kind: Kind = "number"
    doubtful: bool = False


def fractions(text: str) -> Iterator[Spelled]:
    """2½ and 3/4, but not 24/7 or a rating of 4/5."""
    for match in _FRACTION.finditer(text):
        whole, sign, above, below = match.groups()
        if sign:
            above, below = unicodedata.normalize("NFKC", sign).split("⁄")
        if int(above) < int(below):
            value = int(whole or 0) + Decimal(above) / Decimal(below)
            yield Spelled(*match.span(), value, "number" if whole else "fraction")


def spelled(text: str, language: str) -> Iterator[Spelled]:
    """The numbers in words. In an English text, a lone foreign one is doubtful."""
    end = 0
    for match in _WORD.finditer(text):
        if match.start() < end:
            continue
        if match["han"]:
            number = _in_han(match)
        else:
            number = _read(text, match[0].lower(), *match.span()) or _foreign(match, language)
        if number:
            end = number.end
            yield number


def _in_han(match: re.Match[str]) -> Spelled | None:
    """三万五千. Short ones are parts of many words and names, so they claim nothing."""
    parts: list[int] = []
    digit = 0
    for character in match[0]:
        if scale := _HAN_SCALES.get(character):
            while parts and parts[-1] < scale:
                digit += parts.pop()
            parts.append((digit or 1) * scale)
            digit = 0
        elif digit:
            return None  # digit by digit, as in a year or "two or three"
        else:
            digit = _HAN_DIGITS[character]
    value = sum(parts) + digit
    return Spelled(*match.span(), Decimal(value), doubtful=value < 10_000)


def _foreign(first: re.Match[str], language: str) -> Spelled | None:
    """The longest run of words from here that text2num reads as one number."""
    text, word = first.string, first[0].lower()
    if not (readings := _readings(word)) or float(SCALES.meanings.get(word, 0)) > 1000:
        return None
    value, end = next(iter(readings.values())), first.end()
    position, misses = end, 0
    for _ in range(_LONGEST_NUMBER):
        if misses == 2 or not (following := _FOLLOWING.match(text, position)):
            break
        position, misses = following.end(), misses + 1  # one miss may be the "y" of "treinta y dos"
        longer = _readings(text[first.start() : position].lower())
        if longer and value not in longer.values():
            value, end, misses = next(iter(longer.values())), position, 0
    if end > first.end():
        return Spelled(first.start(), end, Decimal(value))
    if share := _share(text, word, value, *first.span()):
        return share
    before = text[max(0, first.start() - 2) : first.start()]
    is_name = first[0].istitle() and before[:1].isalpha() and before[1:] == " "  # Tres Cantos
    doubtful = value <= 1 or word in _DOUBTFUL or language == "en" or is_name
    return Spelled(*first.span(), Decimal(value), doubtful=doubtful)


@lru_cache(maxsize=20_000)
def _readings(phrase: str) -> dict[str, int]:
    """The phrase's value in each language in which it is a number."""
    found = {}
    for language in _LANGUAGES if len(phrase) < 200 else ():
        with suppress(ValueError):
            found[language] = text2num(phrase, language)
    return found


def _share(text: str, word: str, value: int, start: int, end: int) -> Spelled | None:
    """The fraction that a number opens, as in "two thirds"."""
    if value < 10 and (part := _NEXT.match(text, end)) and not part[1]:
        name = part[2].lower() if part[2].endswith("tel") else part[2]
        parts = _PARTS.get(name) or _PARTS.get(name.removesuffix("s"), 0)
        if value < parts and (word not in _LOOSE or _OF.match(text, part.end())):
            return Spelled(start, part.end(), Decimal(value) / parts, "fraction")
    return None


def _read(text: str, word: str, start: int, end: int) -> Spelled | None:
    if word in _HALVES:
        article = _HALF_A.match(text, end)
        doubtful = not _OF.match(text, end)
        return Spelled(
            start, article.end() if article else end, Decimal("0.5"), "fraction", doubtful
        )
    if word in _ORDINALS:
        return Spelled(start, end, Decimal(_ORDINALS[word]), "ordinal", word in _DOUBTFUL)
    if word not in _CARDINALS and word not in _LOOSE:
        return None
    value = _CARDINALS[word] if word in _CARDINALS else _LOOSE[word]
    if share := _share(text, word, value, start, end):
        return share
    number = _compound(text, start, end, value)
    doubtful = number.end == end and (value == 1 or word in _DOUBTFUL or word in _LOOSE)
    return number._replace(doubtful=doubtful)


def _compound(text: str, start: int, end: int, group: int) -> Spelled:
    """Read on through "two hundred and forty-first" while each word fits below the last."""
    total, ceiling = 0, 10**12
    room = 10 if group in range(20, 100, 10) else 0
    while match := _NEXT.match(text, end):
        word = match[2].lower()
        # The size of a "Billion" depends on the language, so it is left to be read as a scale.
        factor = 0 if match[1] or match[2] == "Billion" else _MULTIPLIERS.get(word, 0)
        addend = _CARDINALS.get(word) or _ORDINALS.get(word, 0)
        if group and 1000 <= factor < ceiling:
            total, group, room, ceiling = total + group * factor, 0, 1000, factor
        elif 0 < factor < 1000 and 0 < group < 100:
            group, room = group * factor, 100
        elif 0 < addend < room and (match[1] != "and" or room > 10):
            group, room = group + addend, 10 if addend in range(20, 100, 10) else 0
            if word in _ORDINALS:
                return Spelled(start, match.end(), Decimal(total + group), "ordinal")
        else:
            break
        end = match.end()
    value = Decimal(total + group)
    if half := _AND_A_HALF.match(text, end):
        return Spelled(start, half.end(), value + Decimal("0.5"))
    if point := _DECIMALS.match(text, end):
        digits = "".join(str(_ENGLISH[word]) for word in point[1].split())
        return Spelled(start, point.end(), Decimal(f"{value}.{digits}"))
    return Spelled(start, end, value)
