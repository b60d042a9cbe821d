"""Digits and separators, read by the conventions that the text shows."""

import re
import unicodedata
from collections import Counter
from decimal import Decimal
from typing import NamedTuple

from twosource.agent.text.figures.vocabulary import LANGUAGES

NUMERAL = re.compile(
    r"[1-9]\d{0,2}(?:[ '’]\d{3}(?!\d)){1,6}(?:[.,]\d+)?"
    r"|\d{1,3}(?:,\d{2}){1,5},\d{3}(?!\d)(?:\.\d+)?"
    r"|[1-9]\d{0,2}(?:,\d{3}(?!\d)){1,7}(?:\.\d+)?"
    r"|[1-9]\d{0,2}(?:\.\d{3}(?!\d)){1,7}(?:,\d+)?"
    r"|(?<!\d,)\d+,\d+(?!,?\d)(?<!\d{4},\d{4})"
    r"|\d+(?:\.\d+)?"
    r"|(?<![\w.,)\]\"”’%\0\1])\.\d+"
)
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_PLAIN = str.maketrans("\u00a0\u202f\u2009\u2007−‑‐％＄￥．٫٬⁄º", "    ---%$¥..,/°")
_FOREIGN_DIGIT = re.compile(r"[^\D0-9]")
_WORD = re.compile(r"[^\W\d_]+")


class Style(NamedTuple):
    language: str
    decimal_mark: str  # empty if the text does not show it


def plain(text: str) -> str:
    """The text with ASCII digits, spaces and signs, every character at its old position."""
    if text.isascii():
        return text
    return _FOREIGN_DIGIT.sub(lambda m: str(unicodedata.digit(m[0])), text.translate(_PLAIN))


def style_of(text: str) -> Style:
    votes = Counter(LANGUAGES[w] for w in _WORD.findall(text.lower()) if w in LANGUAGES)
    language = votes.most_common(1)[0][0] if votes else ""
    marks = {_shown_mark(numeral) for numeral in NUMERAL.findall(text)} - {""}
    # Spanish is written both ways, and a stray "2.5" in German is likelier a version than a style.
    if language and language != "es":
        usual = "." if language == "en" else ","
        return Style(language, usual if usual in marks or not marks else "")
    return Style(language, marks.pop() if len(marks) == 1 else "")


def readings(numeral: str, style: Style) -> tuple[Decimal, ...]:
    if not _AMBIGUOUS.fullmatch(numeral):
        return (_read(numeral, _shown_mark(numeral)),)
    if style.decimal_mark:
        return (_read(numeral, style.decimal_mark),)
    if "," in numeral:
        return (_read(numeral, "."),)
    if style.language == "es":
        return (_read(numeral, ","),)
    return _read(numeral, ","), _read(numeral, ".")


def _shown_mark(numeral: str) -> str:
    marks = [char for char in numeral if char in ".,"]
    if not marks or _AMBIGUOUS.fullmatch(numeral):
        return ""
    if marks.count(marks[-1]) == 1:
        return marks[-1]
    return "." if marks[-1] == "," else ","


def _read(numeral: str, mark: str) -> Decimal:
    return Decimal("".join("." if c == mark else c for c in numeral if c == mark or c.isdigit()))
