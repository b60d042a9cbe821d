"""Puts a printed line of Hebrew or Arabic into reading order.

A PDF stores where letters are, and PDFium guesses their order badly round figures and stops.
"""

import re
import unicodedata
from itertools import groupby, pairwise

from twosource.integrations.pages import raised
from twosource.integrations.pages.pdf.spans import Span

# Without the Arabic digits and their signs, which run from left to right.
LETTERS = (
    "\u0590-\u05ff\u0610-\u061a\u0620-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
)
_LETTER = re.compile(f"[{LETTERS}]")
_OTHER_LETTER = re.compile(rf"[^\W\d_{LETTERS}]")
_SHAPED = re.compile("[\ufb1d-\ufdff\ufe70-\ufefc]+")
# Over a line's kinds: R and L are letters, N a digit, T a currency sign, S a separator.
_LEFT_TO_RIGHT = re.compile(r"L(?:[^RLN]{0,3}[LN])*[T%]?|(?:(?<![^ ])-)?T?N+(?:[S-]N+)*[T%]?L*|.")
_RIGHT_TO_LEFT = re.compile(r"R(?:[^RL]{0,20}R)*")
_KINDS = {"R": "R", "AL": "R", "L": "L", "EN": "N", "AN": "N", "ET": "T", "CS": "S", "ES": "-"}
_BRACKETS = re.compile(r"(?<!\S)([)\]])(?=\w)|(?<=\S)([(\[])(?![\w(\[])")
_MIRRORED = str.maketrans("()[]", ")(][")
_SPACE, _CELL_GAP, _RISE = 0.13, 0.8, 0.16  # in line heights


def is_mostly_rtl(text: str) -> bool:
    if not _LETTER.search(text):
        return False
    return len(_LETTER.findall(text)) > len(_OTHER_LETTER.findall(text))


def is_reordered(line: str, page_is_rtl: bool) -> bool:
    return page_is_rtl or bool(_LETTER.search(line))


def word_of(letters: str, lefts: list[float]) -> str:
    """Return a word in reading order. PDFium reverses it whole, with the letters of a ligature."""
    placed = groupby(zip(lefts, letters, strict=True), key=lambda letter: letter[0])
    glyphs = ["".join(letter for _, letter in glyph) for _, glyph in placed]
    if lefts[0] < lefts[-1]:
        return "".join(reversed(glyphs))
    return "".join(glyph[::-1] for glyph in glyphs)


def spans_of(pieces: list[Span], page_is_rtl: bool) -> list[Span]:
    """Join a line's words and single characters into spans, given in reading order."""
    pieces.sort(key=lambda piece: piece.left)
    groups = [pieces[:1]]
    for previous, piece in pairwise(pieces):
        height = max(previous.height, piece.height)
        is_apart = abs(piece.baseline - previous.baseline) > 0.7 * height
        if is_apart or piece.left - previous.right > _CELL_GAP * height:
            groups.append([])
        groups[-1].append(piece)
    spans = [_span(group, page_is_rtl) for group in groups if group]
    return spans[::-1] if page_is_rtl else spans


def _span(pieces: list[Span], page_is_rtl: bool) -> Span:
    main = max(pieces, key=lambda piece: piece.height)
    words, kinds, end = list[str](), list[str](), pieces[0].left
    for piece in pieces:
        is_raised = piece.baseline - main.baseline > _RISE * main.height and piece.text.isdigit()
        kind = "^" if is_raised else _kind(piece.text)
        if piece.left - end > _SPACE * main.height or (kinds and (kinds[-1] == "^") != is_raised):
            words.append(" ")
            kinds.append(" ")
        words.append(raised.note_mark(piece.text, "").strip() if is_raised else piece.text)
        kinds.append(kind)
        end = max(end, piece.right)
    text = "".join(_in_reading_order(words, "".join(kinds).replace("^", "N"), page_is_rtl))
    text = _BRACKETS.sub(lambda bracket: bracket[0].translate(_MIRRORED), text)
    text = _SHAPED.sub(lambda shaped: unicodedata.normalize("NFKC", shaped[0]), text)
    return Span(text, pieces[0].left, end, main.baseline, main.height)


def _kind(word: str) -> str:
    if word in "%٪":  # beside Arabic it is printed on the left of its figure
        return "%"
    return "R" if _LETTER.match(word) else _KINDS.get(unicodedata.bidirectional(word[0]), "O")


def _in_reading_order(words: list[str], kinds: str, page_is_rtl: bool) -> list[str]:
    letters = [kind for kind in kinds if kind in "RL"]
    ends = {*letters[:1], *letters[-1:]}
    if ends == {"R"} or (page_is_rtl and ends != {"L"}):
        return _from_the_right(words, kinds)
    for run in _RIGHT_TO_LEFT.finditer(kinds):
        words[run.start() : run.end()] = _from_the_right(words[run.start() : run.end()], run[0])
    return words


def _from_the_right(words: list[str], kinds: str) -> list[str]:
    """Reverse the words, but not the insides of figures and of Latin phrases."""
    runs = [words[run.start() : run.end()] for run in _LEFT_TO_RIGHT.finditer(kinds)]
    return [word for run in reversed(runs) for word in run]
