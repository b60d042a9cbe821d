"""Writes the lines of `Page.text`, from HTML or from plain text."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from lxml.html import HtmlElement

from twosource.integrations.pages.tree import length_of

# Zero-width, direction, control, filler and tag characters. The joiners stay between letters of
# scripts such as Persian, which need them.
_INVISIBLE = re.compile(
    r"[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u180e\u200b\u200e\u200f"
    r"\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\U000e0000-\U000e01ef]"
    r"|(?<![\u0600-\u0dff])[\u200c\u200d]"
)
_INLINE = frozenset({
    "a", "abbr", "acronym", "b", "bdi", "bdo", "big", "cite", "code", "data", "dfn", "em", "font",
    "i", "img", "ins", "kbd", "mark", "nobr", "q", "samp", "small", "span", "strong", "time", "tt",
    "u", "var", "wbr",
})  # fmt: skip
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_BOXES = ("p", "div", "table", "ul", "ol", "dl", "pre", "br", *_HEADINGS)
_PAIR_BOXES = frozenset({"div", "li", "span", "p", "figure", "section"})
_MARKERS = ("- ", "| ", "# ")
_LAYOUT_CELL = 1000  # characters: a cell this long is a column of the page, not a value
_CARD = 300  # characters: a link up to this long is one line, whatever boxes it holds
_LABEL = 60  # characters in a label or in its value

PRICE = re.compile(r"[$€£¥₹]\s?\d|\d\s?(?:[€£$]|USD|EUR|GBP|CHF|kr\b|zł|(?i:euros?|dollars?)\b)")


class Block(NamedTuple):
    text: str  # a line of `Page.text`
    element: HtmlElement  # the innermost one that holds all of it
    linked: int = 0  # how many of its characters are in links


def clean(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())


def from_tree(element: HtmlElement) -> list[str]:
    return [block.text for block in blocks_of(element)]


def blocks_of(element: HtmlElement) -> list[Block]:
    """Return an element's lines, each with where it came from."""
    if element.tag == "table":
        return list(_table(element))
    if element.tag == "pre":
        return [Block(line, element) for line in from_plain(element.text_content(), wrapped=False)]
    found = _contents(element)
    if not found:
        return found
    if element.tag in _HEADINGS:
        return [_joined(found, element, "# ")]
    if element.tag == "dl":
        found = list(_definitions(found, element))
    elif len(found) == 2 and element.tag in _PAIR_BOXES and _is_pair(*(b.text for b in found)):
        found = found if element.find("dt") is not None else [_joined(found, element)]
    if element.tag == "li" and not found[0].text.startswith(_MARKERS):
        found[0] = found[0]._replace(text=f"- {found[0].text}")
    return found


def _contents(element: HtmlElement) -> list[Block]:
    found: list[Block] = []
    parts, linked = [element.text or ""], 0
    for child in (*element, None):
        if child is not None and _is_inline(child):
            parts.append(child.text_content())
            linked += sum(map(length_of, child.iter("a")))
        else:
            if text := clean("".join(parts)):
                found.append(Block(text, element, len(text) if element.tag == "a" else linked))
            parts, linked = [], 0
            found += [] if child is None else blocks_of(child)
        parts.append("" if child is None else child.tail or "")
    return found


def _is_inline(element: HtmlElement) -> bool:
    if element.tag not in _INLINE:
        return False
    if next(element.iter(*_BOXES), None) is None:
        return True
    return element.tag == "a" and length_of(element) <= _CARD


def _joined(found: list[Block], element: HtmlElement, marker: str = "") -> Block:
    text = " ".join(block.text.removeprefix("# ") for block in found)
    return Block(marker + text, element, sum(block.linked for block in found))


def _is_pair(first: str, second: str) -> bool:
    """Whether the only two lines of a box are a label and its figure, in either order."""
    if max(len(first), len(second)) > _LABEL or first.startswith(_MARKERS):
        return False
    if second.startswith(_MARKERS) or first.endswith((".", "!", "?")):
        return False
    return any(map(str.isdigit, first)) != any(map(str.isdigit, second))


def _definitions(found: list[Block], element: HtmlElement) -> Iterator[Block]:
    """Put each term of a definition list on the line of its value."""
    term = None
    for block in found:
        boxes = (block.element, *islice(block.element.iterancestors(), 2))
        role = next((box.tag for box in boxes if box.tag in ("dt", "dd")), None)
        if term and role == "dd" and not block.text.startswith(("| ", "# ")):
            text = f"{term.text.rstrip(': ')}{'' if term.text[-1] == '?' else ':'} {block.text}"
            yield Block(text, element, term.linked + block.linked)
            term = None
            continue
        if term:
            yield term
        if not (term := block if role == "dt" and len(block.text) <= _LABEL else None):
            yield block
    if term:
        yield term


def _table(table: HtmlElement) -> Iterator[Block]:
    for row in _rows(table):
        cells = [blocks_of(cell) for cell in (row if row.tag == "tr" else [row])]
        sizes = [sum(len(block.text) for block in cell) for cell in cells]
        if len(cells) == 1 or max(sizes, default=0) > _LAYOUT_CELL:
            yield from (block for cell in cells for block in cell)
        elif any(cells):
            linked = sum(block.linked for cell in cells for block in cell)
            yield Block(f"| {' | '.join(map(_cell, cells))} |", row, linked)


def _rows(table: HtmlElement) -> Iterator[HtmlElement]:
    for child in sorted(table, key=lambda child: child.tag == "tfoot"):
        yield from child if child.tag in ("thead", "tbody", "tfoot") else [child]


def _cell(found: list[Block]) -> str:
    """Write a cell on one line, with semicolons between items: a dash would read as a minus."""
    parts: list[str] = []
    for block in found:
        if parts:
            parts.append("; " if block.text.startswith("- ") else " ")
        is_item = block.element.tag == "li" or block.element.getparent().tag == "li"
        parts.append(block.text.removeprefix("- " if is_item else "# "))
    return "".join(parts).replace("|", "¦")  # a bar would shift the columns


def from_plain(text: str, wrapped: bool = True) -> list[str]:
    """Return a text's lines. With `wrapped`, a long one that stops in mid-sentence goes on."""
    paragraphs: list[list[str]] = []
    goes_on = False
    for line in map(clean, text.splitlines()):
        if line and goes_on and not re.match(r"[-*#|] |\d+[.)] ", line):
            paragraphs[-1].append(line)
        elif line:
            paragraphs.append([line])
        goes_on = wrapped and 50 < len(line) <= 100 and line[-1] not in ".!?:|" and line[0] != "#"
    return [" ".join(lines) for lines in paragraphs]
