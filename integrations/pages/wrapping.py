"""Joins the printed lines of a page into paragraphs."""

import re

_BREAK_HYPHEN = re.compile("[\x02\ufffe\xad]")  # PDFium's mark for a hyphen at the end of a line
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\uffff]")
_BULLET = re.compile(r"[•◦▪■●‣\uf0b7\uf0a7]\s*")
_ITEM = re.compile(r"- |\(?(\d{1,2}|[a-z]|[ivx]+)[.)] ")
_MARKUP = re.compile(r"^([#|] )+")
_NUMBER = re.compile(r"[-−+(]?[$€£¥]?\d[\d.,]*%?\)?")
_SENTENCE_END = re.compile(r"[.!?:。！？][\"'”’)]*$")
_UNSPACED = re.compile("[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]")
_NARROWEST = 30  # characters in a column of prose
_NEARBY = 3  # lines on each side that show a column's width
_FULL, _FULL_AFTER_SENTENCE = 0.7, 0.95  # of that width


def is_row(line: str) -> bool:
    """Whether a line is mostly figures, as in a table."""
    words = line.replace("|", " ").split()
    figures = sum(bool(_NUMBER.fullmatch(word)) for word in words)
    return figures >= 2 and figures * 2 >= len(words)


def paragraphs(printed: list[str]) -> list[str]:
    cleaned = [(line, _width(raw)) for raw in printed if (line := _clean(raw))]
    lines, widths = [line for line, _ in cleaned], [width for _, width in cleaned]
    blocks: list[str] = []
    for index, line in enumerate(lines):
        column = max(_NARROWEST, *widths[max(0, index - _NEARBY) : index + _NEARBY])
        if index and _continues(lines[index - 1], line, widths[index - 1] / column):
            blocks[-1] += _joint(lines[index - 1], line) + line
        else:
            blocks.append(line)
    return blocks


def _clean(line: str) -> str:
    line = " ".join(_CONTROL.sub("", _BREAK_HYPHEN.sub("\xad", line)).split())
    if bullet := _BULLET.match(line):
        line = f"- {line[bullet.end() :]}"
    # Between lower-case letters it only breaks a word; in "COVID-19" or "10-15" it belongs.
    line = re.sub(r"(?<=(.))\xad ?(?=(.))", lambda m: "" if _one_word(m[1], m[2]) else "-", line)
    return _MARKUP.sub("", line.replace("\xad", "-"))  # print must not pass for a page's marker


def _one_word(before: str, after: str) -> bool:
    return before.islower() and after.islower()


def _width(line: str) -> int:
    last = _BREAK_HYPHEN.split(line.strip())[-1]  # PDFium gives hyphenated lines as one
    return len(last) + len(_UNSPACED.findall(last))


def _continues(previous: str, line: str, fullness: float) -> bool:
    if " | " in previous + line or _ITEM.match(line) or (is_row(previous) and is_row(line)):
        return False
    if _SENTENCE_END.search(previous):
        return line[0].islower() or fullness >= _FULL_AFTER_SENTENCE
    return line[0].islower() or fullness >= _FULL


def _joint(previous: str, line: str) -> str:
    unspaced = _UNSPACED.match(previous[-1]) and _UNSPACED.match(line)
    return "" if unspaced or re.search(r"\w[-–]$", previous) else " "
