"""Writes the lines of `Page.text`, from HTML, from trafilatura's tree or from plain text."""

import re
import unicodedata
from collections.abc import Iterator

from lxml.etree import _Element

# Zero-width, direction, control, filler and tag characters. The joiners stay between letters of
# scripts such as Persian, which need them.
_INVISIBLE = re.compile(
    r"[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u180e\u200b\u200e\u200f"
    r"\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\U000e0000-\U000e01ef]"
    r"|(?<![\u0600-\u0dff])[\u200c\u200d]"
)
# Each set has HTML's tags and trafilatura's names for them.
_INLINE = frozenset({
    "a", "abbr", "acronym", "b", "bdi", "bdo", "big", "cite", "data", "dfn", "em", "font", "hi",
    "i", "img", "ins", "kbd", "mark", "nobr", "q", "ref", "samp", "small", "span", "strong", "tt",
    "u", "var", "wbr",
})  # fmt: skip
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6", "head"})
_ITEMS = frozenset({"li", "item"})
_ROWS = frozenset({"tr", "row"})
_LAYOUT_CELL = 1000  # characters: a cell this long is a column of the page, not a value


def clean(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())


def from_tree(element: _Element) -> list[str]:
    if element.tag == "table":
        return list(_table(element))
    if element.tag in ("pre", "code"):
        return from_plain("".join(map(str, element.itertext())), wrapped=False)
    lines = list(_contents(element))
    if element.tag in _HEADINGS and lines:
        return [f"# {' '.join(lines)}"]
    if element.tag in _ITEMS and lines and not lines[0].startswith(("- ", "| ", "# ")):
        lines[0] = f"- {lines[0]}"
    return lines


def _contents(element: _Element) -> Iterator[str]:
    text = element.text or ""
    for child in element:
        if child.tag in _INLINE or (child.tag == "code" and element.tag != "body"):
            text += "".join(map(str, child.itertext()))
        else:
            yield from filter(None, [clean(text), *from_tree(child)])
            text = ""
        text += child.tail or ""
    yield from filter(None, [clean(text)])


def _table(table: _Element) -> Iterator[str]:
    for row in _rows(table):
        cells = [from_tree(cell) for cell in row] if row.tag in _ROWS else [from_tree(row)]
        if len(cells) == 1 or any(sum(map(len, lines)) > _LAYOUT_CELL for lines in cells):
            yield from (line for lines in cells for line in lines)
        elif any(cells):
            yield f"| {' | '.join(map(_cell, cells))} |"


def _rows(table: _Element) -> Iterator[_Element]:
    for child in sorted(table, key=lambda child: child.tag == "tfoot"):
        yield from child if child.tag in ("thead", "tbody", "tfoot") else [child]


def _cell(lines: list[str]) -> str:
    # A bar would shift the columns, and the format has no escapes.
    return " ".join(line.removeprefix("# ") for line in lines).replace("|", "¦")


def from_plain(text: str, wrapped: bool = True) -> list[str]:
    """With `wrapped`, a long line that stops in mid-sentence goes on in the next."""
    lines: list[str] = []
    goes_on = False
    for line in map(clean, text.splitlines()):
        if line and goes_on and not re.match(r"[-*#|] |\d+[.)] ", line):
            lines[-1] += f" {line}"
        elif line:
            lines.append(line)
        goes_on = wrapped and 50 < len(line) <= 100 and line[-1] not in ".!?:|" and line[0] != "#"
    return lines
