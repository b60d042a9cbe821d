"""Numbers written as words."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from twosource.agent.text.figures.figure import Kind
from twosource.agent.text.figures.lexicon import words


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
_GERMAN_ONES = _count("ein zwei drei vier fünf sechs sieben acht neun", 1)
_GERMAN_TENS = _count("zwanzig dreißig vierzig fünfzig sechzig siebzig achtzig neunzig", 20, 10)
_FOREIGN = (
    _GERMAN_ONES | _GERMAN_TENS
    | {f"{a}und{b}": x + y for a, x in _GERMAN_ONES.items() for b, y in _GERMAN_TENS.items()}
    | {f"{a}hundert": 100 * x for a, x in _GERMAN_ONES.items()}
    | {f"{a}tausend": 1000 * x for a, x in _GERMAN_ONES.items()}
    | _count("zehn elf zwölf dreizehn vierzehn fünfzehn sechzehn siebzehn achtzehn neunzehn", 10)
    | _count("deux trois quatre cinq _ sept huit neuf dix onze douze treize quatorze quinze", 2)
    | _count("vingt trente quarante cinquante soixante", 20, 10)
    | _count("dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince", 2)
    | _count("veinte treinta cuarenta cincuenta sesenta setenta ochenta noventa cien", 20, 10)
    | _count("due tre quattro cinque sei sette otto nove dieci", 2)
    | _count("dois três quatro _ _ sete oito _ dez", 2)
    | _count("twee drie _ vijf zes zeven _ negen tien", 2)
    | _count("два три четыре пять шесть семь восемь девять десять", 2)
    | dict.fromkeys(words("eine einer einem einen un une una uno um uma один"), 1)
    | {"две": 2, "hundert": 100, "tausend": 1000}
)  # fmt: skip
_CARDINALS = _FOREIGN | _ENGLISH
_LOOSE = {"a": 1, "an": 1, "single": 1, "both": 2, "twice": 2, "pair": 2, "double": 2, "triple": 3}
_LOOSE |= {"hundred": 100, "thousand": 1000, "dozen": 12}
# Number words that as often mean something else.
_DOUBTFUL = words("zero first second elf sept neuf dos once due tre sei otto nove sette acht dix")
_MULTIPLIERS = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_PARTS = {"half": 2, "quarter": 4, "drittel": 3, "viertel": 4, "tiers": 3, "tercios": 3}
_PARTS |= {word: value for word, value in _ORDINALS.items() if 3 <= value <= 10}
_HALVES = words("half hälfte moitié mitad")
_WORD = re.compile(r"[^\W\d_]+")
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


def spelled(text: str) -> Iterator[Spelled]:
    end = 0
    for match in _WORD.finditer(text):
        if match.start() >= end and (number := _read(text, match[0].lower(), *match.span())):
            end = number.end
            yield number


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
    if value < 10 and (part := _NEXT.match(text, end)) and not part[1]:
        parts = _PARTS.get(part[2]) or _PARTS.get(part[2].removesuffix("s"), 0)
        if value < parts and (word not in _LOOSE or _OF.match(text, part.end())):
            return Spelled(start, part.end(), Decimal(value) / parts, "fraction")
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
