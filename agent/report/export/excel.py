"""A brief's tables as a workbook: a sheet for each, and one with the quotes behind their cells."""

import io
import re
import textwrap
from collections.abc import Sequence

from openpyxl import Workbook
from openpyxl.cell import Cell
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter, quote_sheetname
from openpyxl.worksheet.hyperlink import Hyperlink
from openpyxl.worksheet.worksheet import Worksheet

from twosource.agent.errors import UsageError
from twosource.agent.report.charts import read_value, uncited
from twosource.agent.report.document import (
    Heading,
    Items,
    Line,
    Paragraph,
    Table,
    line,
    lines_of,
    plain,
)
from twosource.agent.report.export.brief import Brief
from twosource.agent.report.export.proofs import key
from twosource.agent.report.trust import SIGNS
from twosource.agent.text import languages, words

HEADER_ROW = 3  # under the question and an empty row
LONGEST_NAME = 31  # Excel's limit for a sheet's name
LONGEST_LINK = 2000
FONT, LINE_POINTS, MOST_LINES = "Calibri", 15, 27

_NOT_IN_NAMES = re.compile(r"[\\/*?:\[\]']")
_ONE_NUMERAL = re.compile(r'([^\d"\\]*)(\d{1,3}(?:,\d{3})+|\d+)(\.\d+)?([^\d"\\]*)')


def render(brief: Brief) -> bytes:
    tables = _tables(brief)
    if not tables:
        raise UsageError("This report has no table to put in a spreadsheet: choose docx or html.")
    book = Workbook()
    book.properties.creator = "twosource"
    quotes = book.worksheets[0]
    quotes.title = brief.words["quotes"]
    _header(quotes, 1, ["", "", "", brief.words["quotes"], brief.words["sources"], "URL"])
    for position, (heading, table, notes) in enumerate(tables):
        name = " ".join(_NOT_IN_NAMES.sub(" ", f"{position + 1} {heading}").split())
        units = name.encode("utf-16-le")[: LONGEST_NAME * 2]  # as Excel counts
        sheet = book.create_sheet(units.decode("utf-16-le", "ignore").strip(), position)
        _fill(sheet, table, brief, quotes)
        for row, note in enumerate([*notes, (), *_sources(brief, table, notes)], sheet.max_row + 2):
            cell = _put(sheet, row, 1, plain(note))
            cell.alignment = Alignment(wrap_text=False)
            _link(cell, next((span.url for span in note if span.url and not span.source), ""))
    _fit(quotes, [18, 40, 22, 70, 40, 40])
    quotes.freeze_panes = "A2"
    for sheet in book.worksheets:
        sheet.sheet_view.rightToLeft = brief.is_rtl
        sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
        sheet.page_setup.fitToPage = True
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def _tables(brief: Brief) -> list[tuple[str, Table, list[Line]]]:
    """Return each table with its heading, and the notes on trust that apply to it."""
    blocks = [entry.block for entry in (*brief.summary, *brief.body)]
    everywhere = [line(" ".join(each)) for each in brief.legend]
    everywhere += [b.spans for b in blocks if isinstance(b, Paragraph) and b.role == "caveat"]
    found = []
    heading = ""
    notes: list[Line] = []
    for block in blocks:
        if isinstance(block, Heading):
            heading, notes = block.text, [] if block.role == "section" else notes
        elif isinstance(block, Table):
            found.append((heading, block, notes))
        elif isinstance(block, Paragraph) and block.role == "trust":
            notes.append(block.spans)
    return [
        (heading, table, [*(notes or _summary_notes(brief, table)), *everywhere])
        for heading, table, notes in found
    ]


def _summary_notes(brief: Brief, table: Table) -> list[Line]:
    """Return the summary's sentence on single sources, if it stands for a cell's mark."""
    signs = tuple(SIGNS.values())
    unmarked = (cell for cell in lines_of(table) if not set(signs) & set(plain(cell)))
    if all(brief.proofs[key(s)].is_confirmed for cell in unmarked for s in cell if s.source):
        return []
    blocks = (entry.block for entry in brief.summary)
    notes = (each.spans for each in blocks if isinstance(each, Paragraph) and each.role == "trust")
    keys = ("all_one_source", "mostly_one_source")
    warnings = {languages.phrase(brief.language, each) for each in keys}
    return [note for note in notes if plain(note) in warnings]


def _sources(brief: Brief, table: Table, notes: list[Line]) -> list[Line]:
    """Return the entries in the list of sources that a table and its notes cite."""
    cited = {span.source for spans in (*lines_of(table), *notes) for span in spans}
    lists = (entry.block for entry in brief.body if isinstance(entry.block, Items))
    numbered = (pair for each in lists for pair in zip(each.sources, each.items, strict=False))
    return [item for number, item in numbered if number in cited]


def _fill(sheet: Worksheet, table: Table, brief: Brief, quotes: Worksheet) -> None:
    title = _put(sheet, 1, 1, brief.title)
    title.font, title.alignment = Font(FONT, 13, bold=True), Alignment(wrap_text=False)
    _header(sheet, HEADER_ROW, [*map(uncited, table.header), brief.words["sources"]])
    for row, cells in enumerate(table.rows, HEADER_ROW + 1):
        for column, spans in enumerate(cells, 1):
            cell = _put(sheet, row, column, uncited(spans))
            _make_number(cell, spans, brief.language)
            for name in dict.fromkeys(key(span) for span in spans if span.source):
                _add_quotes(quotes, cell, brief, name)
        numbers = sorted({span.source for spans in cells for span in spans} - {0})
        _put(sheet, row, len(cells) + 1, " ".join(f"[{number}]" for number in numbers))
    columns = zip(table.header, *table.rows, strict=True)
    _fit(sheet, [*(min(45, 4 + max(8, *map(len, map(uncited, c)))) for c in columns), 20])
    sheet.freeze_panes = f"B{HEADER_ROW + 1}"


def _make_number(cell: Cell, spans: Line, language: str) -> None:
    """Store a cell like "$14† a month" as 14, in a format that shows the same words."""
    value, parts = read_value(spans, language), _ONE_NUMERAL.fullmatch(uncited(spans))
    if not (value and parts) or len(parts[0]) > 60:
        return
    before, whole, decimals, after = parts.groups("")
    if value.measure.basis & set(words.terms(before, language)):  # "Free to $15" is not 15
        return
    digits = whole.replace(",", "") + decimals
    if f"{abs(value.low):f}" != digits or len(digits) > 15:  # "$2 million", or a decimal comma
        return
    pattern = ("#,##0" if "," in whole else "0") + re.sub(r"\d", "0", decimals)
    is_percentage = after.startswith("%")
    shown = f'"{before}"{pattern}{"%" * is_percentage}"{after[is_percentage:]}"'.replace('""', "")
    cell.value = float(value.low / 100 if is_percentage else value.low)
    cell.number_format = f"General;{shown}" if value.low < 0 else shown  # `before` has the minus
    cell.alignment = Alignment(horizontal="left", vertical="top")


def _add_quotes(quotes: Worksheet, cell: Cell, brief: Brief, name: str) -> None:
    proof = brief.proofs[name]
    place = f"{quote_sheetname(cell.parent.title)}!{cell.coordinate}"
    for each in proof.quotes:
        row = quotes.max_row + 1
        source, url = f"{each.mark} {each.title}, {each.details}", each.url.partition("#")[0]
        texts = [place.replace("'", ""), proof.claim, proof.formula, each.text, source, url]
        first, *_, last = (_put(quotes, row, n, text) for n, text in enumerate(texts, 1))
        _link(first, Hyperlink(ref=first.coordinate, location=place))
        _link(last, each.url)


def _link(cell: Cell, target: str | Hyperlink) -> None:
    if isinstance(target, Hyperlink) or 0 < len(target) <= LONGEST_LINK:
        cell.hyperlink, cell.font = target, Font(FONT, 11, color="17558F", underline="single")


def _put(sheet: Worksheet, row: int, column: int, text: str) -> Cell:
    cell = sheet.cell(row, column, text)
    assert isinstance(cell, Cell)
    cell.data_type, cell.quotePrefix = "s", True  # never a formula, even when edited
    cell.alignment = Alignment(wrap_text=True, vertical="top")
    return cell


def _header(sheet: Worksheet, row: int, names: Sequence[str]) -> None:
    for column, name in enumerate(names, 1):
        cell = _put(sheet, row, column, name)
        cell.font, cell.fill = Font(FONT, 11, bold=True), PatternFill("solid", fgColor="E3EBF3")


def _fit(sheet: Worksheet, widths: Sequence[int]) -> None:
    """Set the columns' widths, and heights for wrapped rows, which not every program works out."""
    for column, width in enumerate(widths, 1):
        sheet.column_dimensions[get_column_letter(column)].width = width
    for number, row in enumerate(sheet.rows, 1):
        wrapped = (pair for pair in zip(row, widths, strict=False) if pair[0].alignment.wrap_text)
        lines = [len(textwrap.wrap(str(cell.value), width - 2)) for cell, width in wrapped]
        if max(lines, default=0) > 1:
            sheet.row_dimensions[number].height = min(max(lines), MOST_LINES) * LINE_POINTS
