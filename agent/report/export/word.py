"""A brief as a Word file that can be edited: real styles, lists, tables and links."""

import io
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Pt, RGBColor
from docx.text.paragraph import Paragraph as WordParagraph

from twosource.agent.report.document import (
    Code,
    Heading,
    Items,
    Line,
    Paragraph,
    Quotation,
    Span,
    Table,
    line,
    plain,
    shorten,
)
from twosource.agent.report.export.brief import Brief, Entry, is_rtl
from twosource.agent.report.export.proofs import Proof, key

INK, ACCENT, DIM, TINT = "1C2430", "17558F", "59636F", "F1F5F9"
# name: type, size in points, colour
STYLES = {
    "Normal": (WD_STYLE_TYPE.PARAGRAPH, 11, INK),
    "Title": (WD_STYLE_TYPE.PARAGRAPH, 22, INK),
    "Heading 1": (WD_STYLE_TYPE.PARAGRAPH, 15, ACCENT),
    "Heading 2": (WD_STYLE_TYPE.PARAGRAPH, 12, INK),
    "Quote": (WD_STYLE_TYPE.PARAGRAPH, 10, INK),
    "Footer": (WD_STYLE_TYPE.PARAGRAPH, 8, DIM),
    "Summary": (WD_STYLE_TYPE.PARAGRAPH, 11, INK),
    "Note": (WD_STYLE_TYPE.PARAGRAPH, 9, DIM),
    "Contents": (WD_STYLE_TYPE.PARAGRAPH, 10, INK),
    "Cell": (WD_STYLE_TYPE.PARAGRAPH, 9.5, INK),
    "Claim": (WD_STYLE_TYPE.PARAGRAPH, 10, INK),
    "Code": (WD_STYLE_TYPE.PARAGRAPH, 9, INK),
    "Citation": (WD_STYLE_TYPE.CHARACTER, 8, ACCENT),
    "Hyperlink": (WD_STYLE_TYPE.CHARACTER, 0, ACCENT),
}


def render(brief: Brief) -> bytes:
    writer = _Writer(brief)
    writer.add(line(brief.title), "Claim" if brief.has_long_title else "Title")
    writer.add(line(brief.byline), "Note")
    for entry in brief.summary:
        writer.entry(entry, "Summary")
    if brief.legend:
        writer.add(line(" · ".join(map(" ".join, brief.legend))), "Note")
    if brief.contents:
        writer.add(line(brief.words["contents"]), "Claim")
    for text, anchor in brief.contents:
        writer.add(line(text), "Contents", leads_to=anchor)
    for entry in brief.body:
        writer.entry(entry, "Normal")
    if brief.proofs:
        writer.add(line(brief.words["quotes"]), "Heading 1")
    for name, proof in brief.proofs.items():
        writer.proof(name, proof)
    data = io.BytesIO()
    writer.file.save(data)
    return data.getvalue()


class _Writer:
    def __init__(self, brief: Brief) -> None:
        self.file = docx.Document()
        self._is_rtl = brief.is_rtl
        self._bookmarks = 0
        about = self.file.core_properties
        about.title, about.author, about.comments = shorten(brief.title, 255), "twosource", ""
        about.created = about.modified = datetime.now(UTC)
        page = self.file.sections[0]
        page.page_width, page.page_height = Cm(21), Cm(29.7)
        page.left_margin = page.right_margin = Cm(2.2)
        page.footer.paragraphs[0].text = brief.footer
        _define_styles(self.file.styles, brief.language)
        # The library searches all styles each time that one is set by name.
        self._style_ids = {style.name: style.style_id for style in self.file.styles}

    def add(self, spans: Line, style: str, anchor: str = "", leads_to: str = "") -> WordParagraph:
        """Append a paragraph, which may be the target of links or itself a link."""
        paragraph = self.file.add_paragraph()
        paragraph._p.style = self._style_ids[style]
        if anchor:
            self._bookmarks += 1
            number = str(self._bookmarks)
            paragraph._p.append(_element("bookmarkStart", id=number, name=_bookmark(anchor)))
            paragraph._p.append(_element("bookmarkEnd", id=number))
        self._fill(paragraph, spans, leads_to)
        return paragraph

    def entry(self, entry: Entry, text_style: str) -> None:
        match block := entry.block:
            case Heading():
                level = 2 if block.role == "label" else 1
                self.add(line(block.text), f"Heading {level}", entry.anchor)
            case Paragraph():
                is_note = block.role == "trust" and text_style == "Normal"
                self.add(block.spans, "Note" if is_note else text_style)
            case Items():
                self._items(block)
            case Table():
                self._table(block)
            case Quotation():
                self.add(block.spans, "Quote")
            case Code():
                self.file.add_paragraph(block.text, "Code")

    def proof(self, name: str, proof: Proof) -> None:
        self.add(line(proof.claim), "Claim", name)
        if proof.formula:
            self.file.add_paragraph(proof.formula, "Code")
        for each in proof.quotes:
            self.add(line(each.text), "Quote").paragraph_format.keep_with_next = True
            source = line(f"{each.mark} ", Span(text=each.title, url=each.url), f", {each.details}")
            self.add(source, "Note").paragraph_format.left_indent = Cm(0.6)

    def _items(self, block: Items) -> None:
        style = "Note" if block.sources else "List Number" if block.ordered else "List Bullet"
        paragraphs = [self.add(item, style) for item in block.items]
        if style == "List Number":  # Word would go on counting from the list before
            numbering = self.file.part.numbering_part.element
            shared = self.file.styles[style].element.pPr.numPr.numId.val
            own = numbering.add_num(numbering.num_having_numId(shared).abstractNumId.val)
            own.add_lvlOverride(0).add_startOverride(1)
            for paragraph in paragraphs:
                properties: Any = paragraph._p.get_or_add_pPr()
                properties.get_or_add_numPr().get_or_add_numId().val = own.numId

    def _table(self, block: Table) -> None:
        table = self.file.add_table(0, len(block.header), "Light List Accent 1")
        if self._is_rtl:
            table._tbl.tblPr.get_or_add_bidiVisual()
        rows: Sequence[Sequence[Line]] = (block.header, *block.rows)
        for position, cells in enumerate(rows):
            row = table.add_row()
            row._tr.get_or_add_trPr().append(_element("cantSplit" if position else "tblHeader"))
            for cell, spans in zip(row.cells, cells, strict=True):
                cell.paragraphs[0]._p.style = self._style_ids["Cell"]
                self._fill(cell.paragraphs[0], spans)
        self.file.add_paragraph(style="Cell")  # or two tables in a row would join

    def _fill(self, paragraph: WordParagraph, spans: Line, leads_to: str = "") -> None:
        is_leftward = is_rtl(plain(spans), self._is_rtl)
        if is_leftward:
            paragraph._p.get_or_add_pPr().append(_element("bidi"))
        for span in spans:
            keeps_order = span.source and is_leftward  # or "[2, p. 12]" would be shuffled
            run = paragraph.add_run(f"\u200e{span.text}\u200e" if keeps_order else span.text)
            run.bold, run.italic = span.bold or None, span.italic or None
            if is_rtl(span.text, is_leftward) and not span.source:
                run.font.rtl, run.font.cs_bold, run.font.cs_italic = True, run.bold, run.italic
            if anchor := key(span) if span.source else leads_to:
                link = _element("hyperlink", anchor=_bookmark(anchor))
            elif span.url:
                target = run.part.relate_to(span.url, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
                link = _element("hyperlink")
                link.set(qn("r:id"), target)
            else:
                continue
            run._r.style = self._style_ids["Citation" if span.source else "Hyperlink"]
            paragraph._p.append(link)
            link.append(run._r)


def _define_styles(styles: Any, language: str) -> None:
    for name, (kind, size, colour) in STYLES.items():
        if name not in styles:
            added = styles.add_style(name, kind)
            added.base_style = styles["Normal"] if kind == WD_STYLE_TYPE.PARAGRAPH else None
        styles[name].font.size = Pt(size) if size else None
        if colour != INK or name == "Title":
            styles[name].font.color.rgb = RGBColor.from_string(colour)
    styles["Normal"].font.name, styles["Code"].font.name = "Calibri", "Consolas"
    styles["Normal"].element.rPr.append(_element("lang", val=language))
    styles["Hyperlink"].font.underline = styles["Claim"].font.bold = True
    styles["Claim"].font.cs_bold = True
    padding = _element("pBdr")
    for side in ("top", "left", "bottom", "right"):
        padding.append(_element(side, val="single", sz="4", space="6", color=TINT))
    styles["Summary"].element.get_or_add_pPr().append(padding)
    for name in ("Summary", "Code"):
        shading = _element("shd", val="clear", color="auto", fill=TINT)
        styles[name].element.get_or_add_pPr().append(shading)
    spacing = {
        "Normal": (0, 8), "Title": (0, 6), "Heading 1": (16, 5), "Note": (2, 4), "Cell": (3, 3),
        "Contents": (0, 1), "Claim": (10, 3), "Quote": (2, 2), "Code": (2, 4), "Summary": (8, 8),
    }  # fmt: skip
    for name, (before, after) in spacing.items():
        layout = styles[name].paragraph_format
        layout.space_before, layout.space_after = Pt(before), Pt(after)
    styles["Claim"].paragraph_format.keep_with_next = True
    styles["Quote"].paragraph_format.left_indent = Cm(0.6)


def _bookmark(anchor: str) -> str:
    return anchor.replace("-", "_")


def _element(tag: str, /, **attributes: str) -> Any:
    return OxmlElement(f"w:{tag}", {qn(f"w:{name}"): value for name, value in attributes.items()})
