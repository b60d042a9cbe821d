"""A Word document's text as it prints: without deleted, struck-out or hidden runs."""

import re
import zipfile
from collections.abc import Iterator

from lxml import etree

from twosource.integrations.documents import MAX_COLUMNS, Block, equations, raised, symbols
from twosource.integrations.documents.archive import (
    Element,
    attribute,
    count,
    opened,
    tag,
    xml_part,
)

_CHARACTERS = {"tab": " ", "ptab": " ", "br": " ", "cr": " ", "noBreakHyphen": "-"}
_OFF = ("0", "false", "off")


def read(data: bytes) -> list[Block]:
    """The page headers, the body, the footnotes and endnotes, and the page footers."""
    with opened(data, "Word document") as archive:
        reader = _Reader(xml_part(archive, "word/styles.xml"))
        body = [block for part in _parts(archive, "document") for block in reader.blocks(part)]
        notes = [b for part in _parts(archive, "(?:foot|end)notes") for b in reader.notes(part)]
        return [*reader.margin(archive, "header"), *body, *notes, *reader.margin(archive, "footer")]


def _parts(archive: zipfile.ZipFile, name: str) -> Iterator[Element]:
    for path in archive.namelist():
        if re.fullmatch(rf"word/{name}\d*\.xml", path):
            root = xml_part(archive, path)
            # "rt" is the reading printed above Japanese characters.
            etree.strip_elements(root, "{*}del", "{*}moveFrom", "{*}Fallback", "{*}rt")
            for control in root.findall(".//{*}sdt"):
                if _is_on(control.find("{*}sdtPr/{*}showingPlcHdr")):  # "Click to enter text"
                    etree.strip_elements(control, "{*}t")
            yield root


class _Reader:
    def __init__(self, styles: Element) -> None:
        self._styles = {attribute(style, "styleId"): style for style in styles}
        self._marks: dict[tuple[str, str], int] = {}  # by a note's kind and id

    def blocks(self, parent: Element) -> Iterator[Block]:
        for element in parent.iterchildren("{*}*"):
            if tag(element) == "tbl":
                yield self._table(element)
                continue
            if tag(element) == "p" and (text := self._text(element).strip()):
                yield self._marker(element) + text
            yield from self.blocks(element)  # a paragraph may hold text boxes

    def notes(self, part: Element) -> Iterator[str]:
        """The notes that the body refers to, each after its mark."""
        for note in part:
            if number := self._marks.get((tag(note), attribute(note, "id"))):
                yield f"[{number}] {self._all_text(note)}"

    def margin(self, archive: zipfile.ZipFile, name: str) -> list[str]:
        """The lines of all page headers or footers, once each, and any watermark."""
        lines: list[str] = []
        for part in _parts(archive, name):
            lines += [str(mark.get("string", "")) for mark in part.iter("{*}textpath")]
            for paragraph in part.iter("{*}p"):
                fields = [field.text or "" for field in paragraph.iter("{*}instrText")]
                fields += [attribute(field, "instr") for field in paragraph.iter("{*}fldSimple")]
                text = self._text(paragraph).strip()
                if not (any("PAGE" in field for field in fields) and _is_page_number(text)):
                    lines.append(text)
        return list(dict.fromkeys(lines))

    def _table(self, table: Element) -> list[list[str]]:
        """A merged cell's text stands in every row and column that it covers."""
        rows: list[list[str]] = []
        for row in _within(table, "tr"):
            cells = [""] * count(row.find("{*}trPr/{*}gridBefore"), "val", MAX_COLUMNS, 0)
            for cell in _within(row, "tc"):
                text = self._all_text(cell)
                if _continues(cell, "vMerge") and rows and len(cells) < len(rows[-1]):
                    text = rows[-1][len(cells)]
                elif _continues(cell, "hMerge") and cells:
                    text = cells[-1]
                cells += [text] * count(cell.find("{*}tcPr/{*}gridSpan"), "val", MAX_COLUMNS)
            cells += [""] * count(row.find("{*}trPr/{*}gridAfter"), "val", MAX_COLUMNS, 0)
            rows.append(cells)
        return rows

    def _marker(self, paragraph: Element) -> str:
        style = attribute(paragraph.find("{*}pPr/{*}pStyle"))
        # Ids are translated, and names are not.
        name = attribute(self._styles[style].find("{*}name")) if style in self._styles else style
        if re.match("heading|title", name, re.I):
            return "# "
        numbering = paragraph.find("{*}pPr/{*}numPr")
        return "- " if numbering is not None or re.match("list [bn]", name, re.I) else ""

    def _all_text(self, parent: Element) -> str:
        return " ".join(map(self._text, parent.iter("{*}p")))

    def _text(self, parent: Element) -> str:
        """A paragraph's own text, also that in links, fields and content controls."""
        parts = []
        for child in parent.iterchildren("{*}*"):
            if tag(child) == "r":
                parts.append(self._run(child))
            elif tag(child) == "oMath":
                parts.append(equations.linear(child))
            elif tag(child) not in ("p", "pPr"):
                parts.append(self._text(child))
        return "".join(parts)

    def _run(self, run: Element) -> str:
        if any(_is_on(self._effect(run, name)) for name in ("vanish", "strike", "dstrike")):
            return ""
        is_raised = attribute(self._effect(run, "vertAlign")) == "superscript"
        font = attribute(self._effect(run, "rFonts"), "ascii")
        text = ""
        for part in run.iterchildren("{*}*"):
            kind = tag(part)
            if kind in ("footnoteReference", "endnoteReference"):
                note = kind.removesuffix("Reference"), attribute(part, "id")
                return f"{text}[{self._marks.setdefault(note, len(self._marks) + 1)}]"
            if kind == "t":
                piece = symbols.drawn(part.text or "", font)
            elif kind == "sym" and re.fullmatch(
                "[0-9A-Fa-f]{1,4}", code := attribute(part, "char")
            ):
                piece = symbols.drawn(chr(int(code, 16)), attribute(part, "font"))
            else:
                piece = self._text(part) if kind == "ruby" else _CHARACTERS.get(kind, "")
            text += raised(piece) if is_raised else piece
        return text

    def _effect(self, run: Element, name: str) -> Element | None:
        """A run's own setting, or else that of its character style."""
        if (settings := run.find("{*}rPr")) is None:
            return None
        if (own := settings.find(f"{{*}}{name}")) is not None:
            return own
        style = attribute(settings.find("{*}rStyle"))
        known = style and style in self._styles
        return self._styles[style].find(f"{{*}}rPr/{{*}}{name}") if known else None


def _within(parent: Element, name: str) -> Iterator[Element]:
    """A table's rows or a row's cells, also those that a content control wraps."""
    for child in parent.iterchildren("{*}*"):
        yield from [child] if tag(child) == name else _within(child, name)


def _continues(cell: Element, merge: str) -> bool:
    setting = cell.find(f"{{*}}tcPr/{{*}}{merge}")
    return setting is not None and attribute(setting) != "restart"


def _is_on(switch: Element | None) -> bool:
    return switch is not None and attribute(switch) not in _OFF


def _is_page_number(text: str) -> bool:
    """True for "3" and "Page 3 of 9", and false for a line that says more."""
    return bool(re.fullmatch(r"\W*(?:\w{1,7}\.? )?\d*(?: ?(?:/|\w{1,3}) ?\d+)?\W*", text[:60]))
