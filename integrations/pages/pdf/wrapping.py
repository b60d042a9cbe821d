"""Joins the printed lines of a page into paragraphs."""

import re
from itertools import pairwise

_BREAK_HYPHEN = re.compile("[\x02\ufffe\xad]")  # PDFium's mark for a hyphen at the end of a line
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\uffff]")
BULLET = re.compile(r"[•◦▪■●‣\uf0b7\uf0a7]\s*")
_ITEM = re.compile(r"- |\(?(\d{1,2}|[a-z]|[ivx]+)[.)] |[⁰¹²³⁴-⁹]+ ")
_DIGIT = re.compile(r"\d")
_MARKUP = re.compile(r"^([#|] )+")
_NUMBER = re.compile(r"[-−+(]?[$€£¥₹]?\(?\d(?:[\d.,]| (?=\d))* ?[%€]?\)?(?: [⁰¹²³⁴-⁹]+)?")
_SENTENCE_END = re.compile(r"[.!?:。！？][\"'”’)]*$")
_UNSPACED = re.compile("[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]")
_NARROWEST = 30  # characters in a column of prose
_NEARBY = 3  # lines on each side that show a column's width
_FULL, _FULL_AFTER_SENTENCE = 0.7, 0.95  # of that width


def is_figure(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def is_row(line: str) -> bool:
    """Whether a line is mostly figures, as in a table."""
    if not _DIGIT.search(line):
        return False
    words = line.replace("|", " ").split()
    figures = sum(map(is_figure, words))
    return figures >= 2 and figures * 2 >= len(words)


def paragraphs(printed: list[str]) -> list[str]:
    lines = [line for raw in printed if (line := _as_block(_clean(raw)))]
    widths = [len(line) + len(_UNSPACED.findall(line)) for line in lines]
    blocks: list[list[str]] = []
    for index, line in enumerate(lines):
        column = max(_NARROWEST, *widths[max(0, index - _NEARBY) : index + _NEARBY])
        if not (index and _continues(lines[index - 1], line, widths[index - 1] / column)):
            blocks.append([])
        blocks[-1].append(line)
    return list(map(_joined, blocks))


def cell_text(printed: list[str]) -> str:
    """Return a cell's lines as one. A bar would shift the columns."""
    return _joined([line for raw in printed if (line := _clean(raw))]).replace("|", "¦")


def _clean(line: str) -> str:
    return " ".join(_CONTROL.sub("", _BREAK_HYPHEN.sub("-", line)).split())


def _as_block(line: str) -> str:
    if bullet := BULLET.match(line):
        line = f"- {line[bullet.end() :]}".strip()
    return _MARKUP.sub("", line)  # print must not pass for a page's marker


def _joined(lines: list[str]) -> str:
    parts = []
    for line, following in pairwise(lines):
        # Between lower-case letters a hyphen only breaks a word. In "COVID-19" it belongs.
        if line[-1] == "-" and line[-2:-1].islower() and following[0].islower():
            parts.append(line[:-1])
        else:
            parts.append(line + _joint(line, following))
    return "".join([*parts, *lines[-1:]])


def _continues(previous: str, line: str, fullness: float) -> bool:
    if " | " in previous + line or _ITEM.match(line) or (is_row(previous) and is_row(line)):
        return False
    if _SENTENCE_END.search(previous[-8:]):
        return line[0].islower() or fullness >= _FULL_AFTER_SENTENCE
    return line[0].islower() or fullness >= _FULL or previous[-1] == "-"


def _joint(previous: str, line: str) -> str:
    unspaced = _UNSPACED.match(previous[-1]) and _UNSPACED.match(line)
    return "" if unspaced or re.fullmatch(r"\w[-–]", previous[-2:]) else " "
