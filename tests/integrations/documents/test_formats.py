import io
import zipfile
from datetime import date
from email.message import EmailMessage

import pytest
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from standins.readers import docx
from twosource.integrations.errors import ServiceError
from twosource.integrations.pages.documents import read_document

OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def read(data, name="file"):
    return read_document(data, name, "upload:1")


def zipped(parts):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return data.getvalue()


def word(body, **others):
    parts = {"document": body, **others}
    return zipped({f"word/{n}.xml": f'<w:d xmlns:w="w">{xml}</w:d>' for n, xml in parts.items()})


def run(text, settings=""):
    return f"<w:r><w:rPr>{settings}</w:rPr><w:t>{text}</w:t></w:r>"


def cell(text, settings=""):
    return f"<w:tc><w:tcPr>{settings}</w:tcPr><w:p>{run(text)}</w:p></w:tc>"


def symbol(code, font="Symbol"):
    return f'<w:r><w:sym w:font="{font}" w:char="{code}"/></w:r>'


def math(kind, **parts):
    inner = "".join(f"<w:{name}>{run(text)}</w:{name}>" for name, text in parts.items())
    return f"<w:oMath><w:{kind}>{inner}</w:{kind}></w:oMath>"


@pytest.mark.parametrize(
    ("xml", "text"),
    [
        (symbol("F02D") + run("20 °C, 5 ") + symbol("F06D") + run("g"), "−20 °C, 5 µg"),
        (symbol("F0B3") + run("5 ") + run("W", '<w:rFonts w:ascii="Symbol"/>'), "≥5 Ω"),
        (symbol("F0FC", "Wingdings") + symbol("F0FB", "Wingdings"), "✓✗"),
        (run("1") + math("f", num="3", den="4") + run(" cups"), "1 3/4 cups"),
        (math("f", num="a+b", den="2"), "(a+b)/2"),
        (math("sSup", e="10", sup="6") + math("rad", e="2"), "10⁶√2"),
        (f"<w:sdt><w:sdtPr/><w:sdtContent>{run('€49')}</w:sdtContent></w:sdt>", "€49"),
        (run("Fee:") + f"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr>{run('0')}</w:sdt>", "Fee:"),
    ],
)
def test_word_symbols_equations_and_content_controls(xml, text):
    assert read(word(f"<w:p>{xml}</w:p>")).text == text


def test_word_footnotes_headers_and_footers():
    mark = '<w:r><w:footnoteReference w:id="7"/></w:r>'
    page = word(
        f"<w:p>{run('It was 48')}{mark}{run(' million.')}</w:p>",
        footnotes=f'<w:footnote w:id="7"><w:p>{run("Unaudited.")}</w:p></w:footnote>',
        header1=f"<w:p>{run('DRAFT')}</w:p>",
        header2=f"<w:p>{run('DRAFT')}</w:p>",
        footer1=f'<w:p>{run("Page ")}<w:fldSimple w:instr="PAGE">{run("3")}</w:fldSimple></w:p>',
    )
    assert read(page).text == "DRAFT\nIt was 48[1] million.\n[1] Unaudited."


def test_word_cells_stay_in_place_and_tables_apart():
    down, below = '<w:vMerge w:val="restart"/>', "<w:vMerge/>"
    rows = [
        '<w:trPr><w:gridBefore w:val="1"/></w:trPr>' + cell("Rate") + cell("Seats"),
        cell("Mon") + cell("£80", down) + cell("40"),
        cell("Tue") + cell("", below) + f"<w:sdt><w:sdtContent>{cell('20')}</w:sdtContent></w:sdt>",
    ]
    first = "".join(f"<w:tr>{row}</w:tr>" for row in rows)
    body = f"<w:tbl>{first}</w:tbl><w:p/><w:tbl><w:tr>{cell('a')}{cell('b')}</w:tr></w:tbl>"
    assert read(word(body)).text == (
        "|  | Rate | Seats |\n| Mon | £80 | 40 |\n| Tue | £80 | 20 |\n\n| a | b |"
    )


def test_a_presentation():
    deck = Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Plans"
    table = slide.shapes.add_table(2, 2, 0, 10, 99, 99).table
    for place, text in {(0, 0): "Pro", (0, 1): "€49", (1, 0): "Team"}.items():
        table.cell(*place).text = text
    table.cell(0, 1).merge(table.cell(1, 1))
    values = CategoryChartData()
    values.categories = ["Q1", "Q2"]
    values.add_series("Sales", (4.3, 12))
    slide.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 30, 99, 99, values)
    line = slide.shapes.add_group_shape().shapes.add_textbox(0, 20, 9, 9).text_frame.paragraphs[0]
    line.add_run().text = "From $49"
    mark = line.add_run()
    mark.text = "1"
    mark.font._element.set("baseline", "30000")
    slide.notes_slide.notes_text_frame.text = "Net of tax."
    deck.save(data := io.BytesIO())
    page = read(data.getvalue())
    assert page.title == "Plans"
    assert page.text.split("\n") == [
        *("# [page 1]", "# Plans", "| Pro | €49 |", "| Team | €49 |", "From $49¹"),
        *("|  | Sales |", "| Q1 | 4.3 |", "| Q2 | 12 |", "Notes: Net of tax."),
    ]


def test_an_opendocument_text():
    content = """<o:d xmlns:o="o"><o:automatic-styles><o:style o:name="up">
    <o:text-properties o:text-position="super 58%"/></o:style></o:automatic-styles>
    <o:tracked-changes><o:p>900</o:p></o:tracked-changes><o:h>Offer</o:h>
    <o:p>It is<o:s/>40 m<o:span o:style-name="up">2</o:span><o:note><o:note-citation>1
    </o:note-citation><o:note-body><o:p>Net.</o:p></o:note-body></o:note>.</o:p>
    <o:list><o:list-item><o:p>Keys</o:p></o:list-item></o:list><o:table><o:table-row>
    <o:table-cell><o:p>Mon</o:p></o:table-cell>
    <o:table-cell o:number-rows-spanned="2"><o:p>£80</o:p></o:table-cell></o:table-row>
    <o:table-row><o:table-cell><o:p>Tue</o:p></o:table-cell><o:covered-table-cell/></o:table-row>
    </o:table></o:d>"""
    kind = "application/vnd.oasis.opendocument.text"
    assert read(zipped({"mimetype": kind, "content.xml": content})).text == (
        "# Offer\nIt is 40 m²[1].\n- Keys\n| Mon | £80 |\n| Tue | £80 |\n[1] Net."
    )


@pytest.mark.parametrize("transfer", ["quoted-printable", "base64", "8bit"])
@pytest.mark.parametrize("subtype", ["plain", "html"])
def test_a_mail_with_attachments(transfer, subtype):
    said = (
        "Dear Ms Müller, as we discussed on the phone, the total price comes to 1250000 € in all."
    )
    mail = EmailMessage()
    mail["Subject"], mail["From"] = "Für Müller", "jo@a.example"
    mail["Date"] = "Tue, 05 Mar 2024 10:00:00 +0100"
    mail.set_content(said, subtype, "iso-8859-15", transfer)
    terms = docx(f"<w:p>{run('Net 30.')}</w:p>")
    mail.add_attachment(terms, "application", "octet-stream", filename="terms.docx")
    mail.add_attachment(b"a,b\n1,2", "text", "csv", filename="rows.csv")
    page = read(mail.as_bytes())
    assert (page.title, page.published) == ("Für Müller", date(2024, 3, 5))
    assert f"\n{said}\n# Attachment: terms.docx\nNet 30.\n# Attachment: rows.csv\n(Not" in page.text


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (rb"{\rtf1\ansi Online shops\par}", "RTF"),
        (OLD_OFFICE + "WordDocument\0".encode("utf-16-le"), "DOC"),
        (OLD_OFFICE + "__substg1.0_".encode("utf-16-le"), "Outlook"),
        (zipped({"mimetype": "application/epub+zip"}), "EPUB"),
        (zipped({"mimetype": "application/vnd.oasis.opendocument.presentation"}), "ODP"),
        (zipped({"Index/Document.iwa": ""}), "Apple Pages"),
        (zipped({"xl/workbook.bin": ""}), "XLSB"),
        (zipped({"a.txt": "text"}), "ZIP archive"),
        (b"\x1f\x8b\x08" + bytes(50), "GZ"),
        (b"SQLite format 3\0" + bytes(50), "SQLITE"),
        (b"BEGIN:VCARD\nFN:Jo\nEND:VCARD", "vCard"),
        (b'<?xml version="1.0"?><svg></svg>', "SVG"),
        (b'<?xml version="1.0"?><rows></rows>', "XML"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_format_is_refused_by_its_name(data, name):
    with pytest.raises(ServiceError, match=f"{name}.*not read: save it as"):
        read(data, "notes.txt")


@pytest.mark.parametrize("text", ["BMW sales rose.", "From: Vienna\nTo: Graz", "GIFs are big."])
def test_text_that_opens_like_another_format_is_text(text):
    assert read(text.encode(), "notes.txt").text.split() == text.split()
