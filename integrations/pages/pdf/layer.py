"""Gathers the characters of a page into spans, by where PDFium says that they are.

Asking for a character's place is most of the cost. So a word is placed by its two ends, and so is
a whole stretch of words on a line that carries on a sentence.
"""

import math
import re
from collections.abc import Iterator
from ctypes import c_double
from typing import Any

from twosource.integrations.pages import raised
from twosource.integrations.pages.pdf import rtl
from twosource.integrations.pages.pdf.spans import Span

_LINE = re.compile(r"[^\s\x00][^\r\n\x02\ufffe]*[\x02\ufffe]?")  # those two end a line in a hyphen
_LEADER = re.compile(r"[.·…](?: ?[.·…]){4,}")
_PIECE = re.compile(r"[^\W\d]+[,.]?|[^\s\x00]")  # digits come singly: any of them may be raised
_RTL_PIECE = re.compile(rf"[{rtl.LETTERS}]+|[^\s\x00]")
_STRETCH = re.compile(r"(?<=\d)[^\W\d]+|[^\W\d](?:\D*[^\W\d])?[,.]?|[^\s\x00]")
_LONG_LINE = 25  # characters
_NOTE = re.compile(r"[\x0e(]?(\d\d)[\x0f.) ]")
_UP, _DOWN, _END = "\x0e", "\x10", "\x0f"  # enclose raised and lowered text until it is written
_SHIFTED = re.compile(f"([{_UP}{_DOWN}])([^{_END}]*){_END}")
_OUR_MARKS = re.compile(f"[{_UP}{_DOWN}{_END}\ud800-\udfff]")
_FIGURE = frozenset("0123456789$€£¥%")

# In line heights. A space is about a quarter.
_SPACE, _FIGURE_GAP, _WORD_GAP, _SENTENCE_GAP = 0.13, 0.5, 0.8, 1.5
_RISE, _DROP, _OTHER_LINE = 0.16, 0.07, 0.7
_FLOATING = 0.3  # an ordinary figure stands at about 0.2
_RAGGED = 4
_SMALLER = 0.92

_Box = tuple[float, float, float, float]  # left, right, bottom, top


class TextLayer:
    """A page's `spans`, turned upright, and the `sideways` lines that run another way."""

    def __init__(self, characters: Any) -> None:
        from pypdfium2 import raw

        self._raw, self._page, self._rect = raw, characters.raw, raw.FS_RECTF()
        self._x, self._y = c_double(), c_double()
        self._is_in_sentence = False  # the last line was one span, and stopped in mid-sentence
        self._edges = (c_double(), c_double(), c_double(), c_double())
        self.spans: list[Span] = []
        self.sideways: list[str] = []
        self._parts: list[str] = []  # of the last span
        self._box_end = (0.0, 0.0)  # the bottom and top of its ordinary characters
        self._last_width, self._shift, self._is_small_glyph = 0.0, "", False

        text = _LEADER.sub(lambda dots: " " * len(dots[0]), self._text(characters))
        lines = list(_LINE.finditer(text))
        turns = [self._turns_at(line.start()) for line in lines]
        self._turns = _commonest(turns, lines)
        is_rtl = rtl.is_mostly_rtl(text)
        for line, its_turns in zip(lines, turns, strict=True):
            if its_turns != self._turns:
                self.sideways.append(line[0])
            elif rtl.is_reordered(line[0], is_rtl):
                self._close()
                self.spans += rtl.spans_of(list(self._pieces(text, line)), is_rtl)
            else:
                self._add_line(text, line)
        self._close()
        self._finish(is_rtl)

    def _text(self, characters: Any) -> str:
        """Return the text with one character for each of PDFium's positions."""
        text, count = str(characters.get_text_range()), characters.count_chars()
        if len(text) != count:
            codes = (self._raw.FPDFText_GetUnicode(self._page, at) for at in range(count))
            text = "".join(chr(code) if code < 0x110000 else "\0" for code in codes)
            text = re.sub("[\ud800-\udbff][\udc00-\udfff]", _from_surrogates, text)
        return _OUR_MARKS.sub("\0", text)

    def _turns_at(self, index: int) -> int:
        """Return by how many quarter turns a character is rotated clockwise."""
        angle: float = self._raw.FPDFText_GetCharAngle(self._page, index)
        return round(angle / (math.pi / 2)) % 4 if angle > 0 else 0

    def _box(self, index: int) -> _Box:
        box = self._rect
        self._raw.FPDFText_GetLooseCharBox(self._page, index, box)
        if not self._turns:
            return box.left, box.right, box.bottom, box.top
        (x, y), (x2, y2) = self._upright(box.left, box.bottom), self._upright(box.right, box.top)
        return min(x, x2), max(x, x2), min(y, y2), max(y, y2)

    def _baseline(self, index: int) -> float:
        self._raw.FPDFText_GetCharOrigin(self._page, index, self._x, self._y)
        return self._upright(self._x.value, self._y.value)[1]

    def _upright(self, x: float, y: float) -> tuple[float, float]:
        return ((x, y), (-y, x), (-x, -y), (y, -x))[self._turns]

    def _pieces(self, text: str, line: re.Match[str]) -> Iterator[Span]:
        for piece in _RTL_PIECE.finditer(text, *line.span()):
            boxes = [self._box(index) for index in range(*piece.span())]
            word, first = rtl.word_of(piece[0], [box[0] for box in boxes]), boxes[0]
            left, right = min(box[0] for box in boxes), max(box[1] for box in boxes)
            yield Span(
                word, left, right, self._baseline(piece.start()), max(first[3] - first[2], 1)
            )

    def _add_line(self, text: str, line: re.Match[str]) -> None:
        pattern = _STRETCH if self._carries_on(line) else _PIECE
        known = len(self.spans)
        for piece in pattern.finditer(text, *line.span()):
            start, end = piece.span()
            left, right, bottom, top = self._box(start)
            width = right - left
            if end - start > 1:
                right = self._box(end - 1)[1]
            word, before = piece[0], text[start - 1]
            if not (word.isdecimal() or (before.isdecimal() and word.isalpha())):
                self._is_small_glyph = False
            elif abs(width - self._last_width) > 0.01 or not before.isdecimal():
                self._is_small_glyph = self._floats(start, bottom, top)
            if not self._extend(word, start, left, (bottom, top), before):
                self._close()
                height = max(top - bottom, 1)
                self.spans.append(Span("", left, right, self._baseline(start), height))
                self._shift = _UP if self._is_small_glyph else ""
                self._parts, self._box_end = [self._shift + word], (bottom, top)
            self.spans[-1].right, self._last_width = right, width
        is_whole = len(self.spans) == known + 1 and len(line[0]) > _LONG_LINE
        self._is_in_sentence = is_whole and line[0].rstrip()[-1] not in ".:?!"

    def _carries_on(self, line: re.Match[str]) -> bool:
        """Whether a line goes on with the sentence above it, within the same margins."""
        if not (self._is_in_sentence and line[0][0].islower()) or "  " in line[0]:
            return False
        above = self.spans[-1]
        right = self._box(line.start() + len(line[0].rstrip()) - 1)[1]
        return above.left < right < above.right + _RAGGED * above.height

    def _floats(self, index: int, bottom: float, top: float) -> bool:
        """Whether a glyph is drawn high in its box, as a font's own superscript figures are."""
        left, right, lower, upper = edges = self._edges
        self._raw.FPDFText_GetCharBox(self._page, index, *edges)
        corners = (self._upright(left.value, lower.value), self._upright(right.value, upper.value))
        low, high = sorted(y for _, y in corners)
        # The second test is for fonts that claim to reach far below their baseline.
        if not low - bottom > _FLOATING * (top - bottom):
            return False
        return low - self._baseline(index) > 0.3 * (high - low) > 0

    def _extend(
        self, word: str, index: int, left: float, ends: tuple[float, float], before: str
    ) -> bool:
        """Add a word to the open span, if it stands just after it."""
        if not self._parts:
            return False
        span = self.spans[-1]
        gap = (left - span.right) / span.height
        if gap < -_FIGURE_GAP or (gap > _FIGURE_GAP and self._is_wide(gap, word)):
            return False
        shift = "" if ends == self._box_end else self._shift_of(index, ends)
        if shift is None:
            return False
        shift = _UP if self._is_small_glyph else shift
        if shift != self._shift and self._shift:
            self._parts.append(_END)
        if before == " " or (before == "\n" and gap > _SPACE):
            self._parts.append(" ")
        if shift != self._shift:
            self._parts.append(shift)
            self._shift = shift
        self._parts.append(word)
        return True

    def _is_wide(self, gap: float, word: str) -> bool:
        last = self._parts[-1][-1]
        if gap * self.spans[-1].height <= 1.1 * self._last_width and last in _FIGURE:
            return False  # in a typewriter font a space is as wide as a digit
        if last in ".:?!" and word[0].isalpha():
            return gap > _SENTENCE_GAP
        return gap > _WORD_GAP or last in _FIGURE

    def _shift_of(self, index: int, ends: tuple[float, float]) -> str | None:
        """Return _UP, _DOWN or "" for a character on the span's line, and None for any other."""
        span, baseline, height = self.spans[-1], self._baseline(index), ends[1] - ends[0]
        rise = (baseline - span.baseline) / max(span.height, height)
        if abs(rise) > _OTHER_LINE:
            return None
        if rise > _RISE:
            return _UP
        if rise < -_DROP and height < _SMALLER * span.height:
            return _DOWN
        if rise < -_RISE and len(self._parts) <= 3 and not self._shift:
            # The span began with a raised mark, as a footnote does.
            self._parts = [_UP, *self._parts, _END]
            span.baseline, span.height = baseline, max(height, 1)
        self._box_end = ends
        return ""

    def _close(self) -> None:
        if self._parts:
            self.spans[-1].text = "".join(self._parts) + (_END if self._shift else "")
        self._parts, self._shift = [], ""

    def _finish(self, is_rtl: bool) -> None:
        notes = {note[1] for span in self.spans if (note := _NOTE.match(span.text))}
        for order, span in enumerate(self.spans):
            span.order = order
            span.text = _SHIFTED.sub(lambda found: _written(found, notes), span.text)
            if is_rtl:  # mirrored, so that columns and cells are taken from the right
                span.left, span.right = -span.right, -span.left


def _written(found: re.Match[str], notes: set[str]) -> str:
    """Return raised or lowered text as plain text. `notes` are the page's footnote numbers."""
    text, line = found[2], found.string
    before = line[max(found.start() - raised.CONTEXT, 0) : found.start()]
    after = line[found.end() : found.end() + raised.CONTEXT]
    may_be_cents = text not in notes and raised.has_currency(before, after)
    if found[1] == _DOWN:
        return raised.subscript(text, before, after, may_be_cents)
    if not before and text[:1].isdigit():
        return raised.note_mark(text, after).lstrip()
    return raised.superscript(text, before, after, may_be_cents)


def _commonest(turns: list[int], lines: list[re.Match[str]]) -> int:
    """Return the rotation that most characters have."""
    sizes = [0, 0, 0, 0]
    for its_turns, line in zip(turns, lines, strict=True):
        sizes[its_turns] += len(line[0])
    return sizes.index(max(sizes))


def _from_surrogates(pair: re.Match[str]) -> str:
    return pair[0].encode("utf-16", "surrogatepass").decode("utf-16") + "\0"
