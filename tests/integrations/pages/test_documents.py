import pytest

from standins.readers import SCAN, docx, pdf
from twosource.integrations.errors import ServiceError
from twosource.integrations.pages.documents import MAX_BYTES, read_document

LOCK = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'1' * 64}> /U <{'2' * 64}> >>"


def read(data, name="file"):
    return read_document(data, name, "upload:1")


def paragraph(text, style="", effect=""):
    run = f"<w:r><w:rPr>{effect}</w:rPr><w:t>{text}</w:t></w:r>"
    return f"<w:p><w:pPr>{style}</w:pPr>{run}</w:p>"


def test_a_long_pdf_keeps_its_page_numbers():
    pages = [f"This is sheet {n}." for n in range(1, 701)]
    pages[10], pages[611] = SCAN, "The viaduct is 2,460 metres long."
    page = read(pdf(*pages), "report.txt")
    assert (page.kind, page.private, page.url, page.title) == (
        "pdf",
        True,
        "upload:1",
        "report.txt",
    )
    assert "# [page 612]\nThe viaduct is 2,460 metres long.\n# [page 613]\n" in page.text


def test_a_pdfs_wrapped_lines_become_paragraphs():
    printed = (
        "Results\nThe viaduct across the valley was opened by the\nPresident in 2004, after a "
        "long period of construc-\ntion work.\nIt is tall.\n- one\n- two\n# [page 9]"
    )
    assert read(pdf(printed)).text.split("\n") == [
        "# [page 1]",
        "Results",
        "The viaduct across the valley was opened by the President in 2004, after a long period "
        "of construction work.",
        "It is tall.",
        "- one",
        "- two",
        "[page 9]",
    ]


def test_a_pdfs_cells_do_not_run_together():
    row = b"BT /F 10 Tf 50 750 Td (Guam) Tj 60 0 Td (1 200) Tj 60 0 Td 30 Tc (30) Tj ET"
    assert read(pdf(row)).text == "# [page 1]\nGuam | 1 200 | 3 | 0"


def test_a_typewriters_spaces_are_not_cells():
    typed = pdf("Tuesday, January 13, 2009").replace(b"Helvetica", b"Courier  ")
    assert read(typed).text == "# [page 1]\nTuesday, January 13, 2009"


def test_reads_a_word_document_as_it_prints():
    rows = "".join(
        f"<w:tr><w:tc>{paragraph(plan)}</w:tc><w:tc>{paragraph(price)}</w:tc></w:tr>"
        for plan, price in [("Plan", "Price"), ("Pro", "€49")]
    )
    body = (
        paragraph("Offer", '<w:pStyle w:val="Heading1"/>')
        + paragraph("Support", "<w:numPr/>")
        + paragraph("Unseen", effect="<w:vanish/>")
        + paragraph("€79", effect="<w:strike/>")
        + f"<w:tbl>{rows}</w:tbl>"
    )
    page = read(docx(body))
    assert page.title == "Offer"
    assert page.text == "# Offer\n- Support\n| Plan | Price |\n| Pro | €49 |"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("name", "text"),
    [("a.txt", "{}"), ("a.MD", "**{}**"), ("a.html", "<p><b>{}</b></p>")],
)
def test_reads_text_in_any_encoding(name, text, encoding):
    line = "Die Fähre kostet 5 € für „Große“."
    assert read(text.format(line).encode(encoding), name).text == line


@pytest.mark.parametrize(
    ("make", "cause", "words"),
    [
        (lambda: pdf(SCAN, SCAN), "scanned", "scanned"),
        (lambda: pdf("Secret", trailer=LOCK), "unusable", "encrypted"),
        (lambda: pdf("Cut")[:40], "unusable", "damaged"),
        (lambda: docx("<w:p>"), "unusable", "damaged"),
        (lambda: docx("", part="xl/workbook.xml"), "unusable", "no Excel workbook"),
        (lambda: docx(" " * 50_000_000), "too_large", "50 MB"),
        (lambda: b"\xd0\xcf\x11\xe0" + bytes(99), "unusable", "old Office file"),
        (lambda: b"\x89PNG" + bytes(99), "unusable", "damaged image"),
        (lambda: b" \n", "unusable", "empty"),
        (lambda: bytes(MAX_BYTES + 1), "too_large", "50 MB"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(make, cause, words):
    with pytest.raises(ServiceError, match=words) as caught:
        read(make())
    assert caught.value.cause == cause
