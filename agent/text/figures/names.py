"""Names that hold digits. They are matched as text."""

import re
from collections.abc import Iterator

from twosource.agent.text.figures.figure import Figure
from twosource.agent.text.figures.lexicon import words
from twosource.agent.text.figures.numerals import NUMERAL
from twosource.agent.text.figures.units import PREFIXES, SUFFIXES

_NAME = re.compile(
    r"(?<![A-Za-z\d])(?:"
    r"(?P<word>[A-Za-z]{1,20})(?P<joint>[- ]?)\d{1,12}(?:\.\d{1,6}){0,3}(?:[A-Za-z][A-Za-z\d]*)?"
    r"|(?<![.,])(?:\d{1,6}(?:\.\d{1,6}){2,3}|\d{1,4}[GD]|[48]K|\d{3,4}p|\d{25,})(?![A-Za-z\d]|[.,]\d)"
    r")"
)
_CAMEL_CASE = re.compile(r"[a-z]{1,5}[A-Z]\w+")
_YEAR = re.compile(r"(?:AD)?[- ]?(?:19|20)\d\d")
_NOT_NAMES = words("top mid pre post under over sub early late minus no x")
_QUARTER = re.compile(r"\b(first|second|third|fourth|1st|2nd|3rd|4th)[ -]quarter\b", re.IGNORECASE)
_QUARTERS = {"fi": "1", "se": "2", "th": "3", "fo": "4"}


def names(text: str) -> Iterator[Figure]:
    for match in _QUARTER.finditer(text):
        number = _QUARTERS.get(match[1][:2].lower(), match[1][0])
        yield Figure("", *match.span(), "name", label=f"q{number}")
    position = 0
    while found := _NAME.search(text, position):
        if _is_name(found, text):
            label = re.sub(r"[- ]|^v(?=\d)", "", found[0].lower())
            yield Figure("", *found.span(), "name", label=label)
            position = found.end()
        else:
            position = found.end("word") if found["word"] else found.end()


def _is_name(match: re.Match[str], text: str) -> bool:
    word, joint = match["word"], match["joint"]
    if not word:
        if len(match[0]) >= 25:
            return True
        grouped = "." in match[0] and NUMERAL.fullmatch(match[0])
        return not grouped and not PREFIXES.before(text, match.start())[0]
    if (word.lower() in _NOT_NAMES and joint) or word in PREFIXES.meanings:
        return False
    if re.match(r",\d{3}|%", text[match.end() : match.end() + 4]):
        return False
    if not joint:
        return not (word.islower() and len(word) > 3 and _YEAR.match(text, match.end("word")))
    if _YEAR.fullmatch(text, match.end("word"), match.end()):
        return False
    if joint == "-":
        return not word.islower() or word in ("gpt", "covid")
    return bool(_CAMEL_CASE.fullmatch(word)) and not SUFFIXES.after(text, match.end())[0]


def mentions(text: str, name: Figure) -> bool:
    """Whether the text has the name, with or without its hyphens and spaces."""
    if len(name.label) > 60:
        return name.label in text.lower()
    parts = re.findall(r"[a-z]+|[\d.]+", name.label)
    spelling = "[- ]?".join(map(re.escape, parts))
    left = r"(?<![\d.])" if name.label[0].isdigit() else "(?<![a-z])"
    return bool(re.search(rf"{left}{spelling}(?![a-z\d]|\.\d)", text, re.IGNORECASE))
