import io
import sys

import docx
import lxml.html
import openpyxl
import pypdfium2
import pytest

from standins.world import FACT
from tests.agent.report.samples import BILL, URLS, Sample, note, section
from twosource.agent import UsageError, engine
from twosource.agent.report.document import Code, Heading, Items, Quotation, line, paragraph
from twosource.agent.report.export import FORMATS, export
from twosource.agent.schema import Claim
from twosource.bots.cli import saving

FOREIGN = '=<img src=x> </aside> #read("/x") $a^2$ *b* @c \\ {{ 7 }} ![d](http://e.example/f)'
LEGEND = "† unconfirmed: one source · ‡ sources disagree"


def bridges(filler=200):
    sample = Sample()
    return sample.finish(
        sample.paragraph("It is 2,460 m long.", (1, "Its length is 2,460 m."), (2, "2460 m")),
        note("✓ 2,460 m: two independent sources."),
        section("Tolls"),
        sample.paragraph("A return is €22.", (1, "Cars pay €11"), formula="11 × 2 = 22"),
        sample.table(
            ["Toll", "Lit", "Share"],
            ["Tarn", "€11†", "Yes", "12.5%"],
            ["Larkmouth", "€4–6‡", "No", "-3%"],
        ),
        section("Traffic"),
        sample.table(["Cars"], ["2020", "1,200"], ["2021", "$2 million"], ["2024", "–"]),
        Items(items=(line("Pay."), line("Drive.")), ordered=True),
        section("Repairs"),
        Items(items=(sample.cited("Work is due.", (3, "Repairs are planned")),), ordered=True),
        paragraph("More is known. " * filler),
        Code(text='print("<b>[1]</b>")'),
        note(LEGEND),
        note("Partial answer.", "caveat"),
        *sample.sources(1, 2, 3),
        BILL,
    )


def page_of(made):
    return lxml.html.fromstring(export(*made, "html"))


def texts(page, path):
    return [" ".join(each.text_content().split()) for each in page.xpath(path)]


def taps(page):
    """For each citation, the quotes that it opens."""
    targets = page.xpath("//main//button/@popovertarget")
    return [page.get_element_by_id(id).xpath(".//blockquote/text()") for id in targets]


def pdf_text(made):
    pages = pypdfium2.PdfDocument(export(*made, "pdf"))
    return " ".join(" ".join(page.get_textpage().get_text_range() for page in pages).split())


def word_of(made):
    return docx.Document(io.BytesIO(export(*made, "docx")))


def book_of(made):
    return openpyxl.load_workbook(io.BytesIO(export(*made, "xlsx")))


def test_each_citation_opens_its_own_claims_quotes_and_sum():
    page = page_of(bridges())
    both = ["Its length is 2,460 m.", "2460 m"]
    assert taps(page)[:4] == [both, both, ["Cars pay €11"], ["A page says: €11†"]]
    assert taps(page)[-1] == ["Repairs are planned"]
    assert texts(page, "//aside[.//blockquote='Cars pay €11']//code") == ["11 × 2 = 22"]
    assert f"{URLS[2]}#page=12" in page.xpath("//aside//a/@href")
    assert all(url.startswith(("https://", "#")) for url in page.xpath("//@href"))


def test_a_sum_of_the_users_own_figures_shows_its_formula_without_a_mark():
    sample = Sample()
    sample.claims.append(Claim(text="It is 60.", label="calculated", evidence=[], formula="5 × 12"))
    made = sample.finish(paragraph("It is 60."))
    assert texts(page_of(made), "//aside[not(@popover)]//code") == ["5 × 12"]
    assert "5 × 12" in pdf_text(made)


def test_a_report_has_a_summary_box_one_legend_and_contents():
    page = page_of(bridges())
    summary = ["It is 2,460 m long. [1][2, p. 12]", "✓ 2,460 m: two independent sources."]
    assert texts(page, "//*[@class='summary']/*") == summary
    legend = ["✓ two independent sources", *LEGEND.split(" · ")]
    assert texts(page, "//*[@class='legend']/*") == legend
    assert page.body.text_content().count("sources disagree") == 1
    targets = [page.get_element_by_id(href[1:]).text for href in page.xpath("//nav//@href")]
    assert targets == texts(page, "//nav//a") == ["Tolls", "Traffic", "Repairs", "Sources"]
    assert page_of(bridges(filler=1)).xpath("//nav") == []


def test_a_short_answer_keeps_its_own_layout():
    sample = Sample()
    page = page_of(sample.finish(sample.paragraph("In 1987†."), Heading(text="Why"), note(LEGEND)))
    assert page.xpath("//*[@class='summary' or @class='legend'] | //nav") == []
    assert texts(page, "//main/*") == ["In 1987†. [1]", "Why", LEGEND]


def test_a_tick_in_the_text_is_not_explained_as_a_mark():
    sample = Sample()
    made = sample.finish(section("Plans"), sample.table(["Free"], ["A", "✓"]))
    assert page_of(made).xpath("//*[@class='legend']") == []


def test_charts_repeat_the_tables_own_words():
    page = page_of(bridges())
    assert texts(page, "//figure[@class='chart']") == [
        "Toll Tarn €11† Larkmouth €4–6‡",
        "Share Tarn 12.5% Larkmouth -3%",
    ]
    assert page.xpath("//i[@class='range']/@style") == ["inset-inline-start: 36.36%; width: 18.18%"]
    assert "Toll Tarn €11† Larkmouth €4–6‡" in pdf_text(bridges())


def test_years_are_drawn_as_a_line():
    sample = Sample()
    made = sample.finish(sample.table(["Sold"], ["2020", "2%"], ["2021", "4%"], ["2024", "8%"]))
    assert page_of(made).xpath("//svg//circle/@cy") == ["75.00%", "50.00%", "0.00%"]
    assert pdf_text(made).split("Quotes")[0].count("2021") == 2


def test_the_pdf_has_contents_and_the_quotes_in_an_appendix():
    made = bridges()
    outline = [each.get_title() for each in pypdfium2.PdfDocument(export(*made, "pdf")).get_toc()]
    assert outline == ["Tolls", "Traffic", "Repairs", "Sources", "Quotes"]
    *body, appendix = pdf_text(made).split("Quotes")
    assert "CONTENTS" in body[0].replace(" ", "")
    assert "A return is €22. [1]" in "".join(body)
    assert "11 × 2 = 22" in appendix
    assert all(each.quote in appendix for claim in made[0].claims for each in claim.evidence)


def test_word_has_real_headings_lists_tables_and_links():
    file = word_of(bridges())
    styled = [(each.style.name, each.text) for each in file.paragraphs]
    headings = [text for style, text in styled if style == "Heading 1"]
    assert headings == ["Tolls", "Traffic", "Repairs", "Sources", "Quotes"]
    assert ("Summary", "It is 2,460 m long. [1][2, p. 12]") in styled
    assert styled[styled.index(("Code", "11 × 2 = 22")) + 1] == ("Quote", "Cars pay €11")
    assert [cell.text for cell in file.tables[0].rows[1].cells[:2]] == ["Tarn", "€11† [1]"]
    pay, drive, work = file.element.xpath("//w:numId/@w:val")
    assert pay == drive != work  # each list counts from 1
    (mark,) = next(p for p in file.paragraphs if p.text.startswith("A return")).hyperlinks
    target = file.element.xpath(f"//w:p[w:bookmarkStart/@w:name='{mark.fragment}']")
    assert [each.text for each in target] == ["A return is €22."]
    anchors = set(file.element.xpath("//w:hyperlink/@w:anchor"))
    assert anchors <= set(file.element.xpath("//w:bookmarkStart/@w:name"))
    addresses = {link.address for each in file.paragraphs for link in each.hyperlinks}
    assert addresses == {"", URLS[1], URLS[2], f"{URLS[2]}#page=12"}


def test_excel_has_each_table_with_its_sources_and_each_cells_quotes():
    tolls, traffic, quotes = book = book_of(bridges())
    assert book.sheetnames == ["1 Tolls", "2 Traffic", "Quotes"]
    assert list(tolls.values)[2:5] == [
        (None, "Toll", "Lit", "Share", "Sources"),
        ("Tarn", 11, "Yes", 0.125, "[1]"),
        ("Larkmouth", "€4–6‡", "No", -0.03, "[1]"),
    ]
    shown = [tolls[cell].number_format for cell in ("B4", "D4", "D5")]
    assert shown == ['"€"0"†"', "0.0%", 'General;"-"0%']
    assert {"† unconfirmed: one source", "Partial answer."} <= {cell.value for cell in tolls["A"]}
    assert [cell.value for cell in traffic["B"][3:6]] == [1200, "$2 million", "–"]
    listed = [(cell.value, cell.hyperlink.target) for cell in tolls["A"] if cell.hyperlink]
    assert listed == [("[1] Spans", URLS[1])]
    place, _, _, quote, _, url = quotes[2]
    assert (place.hyperlink.location, quote.value) == ("'1 Tolls'!B4", "A page says: €11†")
    assert url.hyperlink.target == URLS[1]


def test_a_sheet_repeats_the_summarys_warning_that_stands_for_its_cells_marks():
    sample, dispute = Sample(), "Sources disagree."
    warning = "Take the figures and names here as unconfirmed: most rest on one source."
    tables = [sample.table(["Toll"], [name, "€11"]) for name in ("Tarn", "Larkmouth")]
    sample.claims[0] = sample.claims[0].model_copy(update={"label": "unconfirmed"})
    made = sample.finish(
        note(dispute), note(warning), section("A"), tables[0], section("B"), tables[1]
    )
    lone, confirmed, _ = ([cell.value for cell in sheet["A"]] for sheet in book_of(made))
    assert (warning in lone, dispute in lone, warning in confirmed) == (True, False, False)


def test_a_cell_is_a_number_only_if_its_amount_is_all_that_it_says():
    sample = Sample()
    cells = ["About $1,300 a year", "Free to $15", "Immediate to about 10 years", "Not $5"]
    sheet = book_of(sample.finish(sample.table("ABCD", ["Row", *cells]))).worksheets[0]
    assert [cell.value for cell in sheet[4][1:5]] == [1300, *cells[1:]]


def test_excel_needs_a_table():
    with pytest.raises(UsageError, match="no table"):
        export(*Sample().finish(paragraph("Yes.")), "xlsx")


def everywhere(text):
    """A report with this text wherever a user's or a page's words can stand."""
    sample = Sample(title=text)
    return sample.finish(
        sample.paragraph(text, (1, text), formula=text),
        section(text),
        sample.table([text, "Note"], [text, "$5", text], [f"{text}2", "$7", "–"]),
        Items(items=(line(text),)),
        Quotation(spans=line(text)),
        Code(text=text),
        *sample.sources(1),
        question=text,
    )


def test_foreign_text_stays_text():
    made = everywhere(FOREIGN)
    page = page_of(made)
    assert page.xpath("//script | //img | //link | //@src") == []
    assert set(page.xpath("//@href")) == {URLS[1]}
    assert texts(page, "//h1 | //pre | //aside//code | //figcaption/span") == [FOREIGN] * 4
    assert pdf_text(made).replace(" ", "").count(FOREIGN.replace(" ", "")) >= 16
    assert [each.text for each in word_of(made).paragraphs].count(FOREIGN) == 9
    cells = [cell for sheet in book_of(made) for row in sheet for cell in row]
    assert [cell.data_type for cell in cells if cell.value == FOREIGN] == ["s"] * 5
    assert "f" not in {cell.data_type for cell in cells}


def test_characters_that_xml_forbids_become_spaces():
    made = everywhere("a\x00b\x0bc\x1bd\uffffe")
    assert texts(page_of(made), "//h1") == ["a b c d e"]
    assert pdf_text(made).startswith("a b c d e")
    assert word_of(made).paragraphs[0].text == "a b c d e"
    assert book_of(made).worksheets[0]["A1"].value == "a b c d e"


def test_a_long_heading_makes_a_name_that_excel_accepts():
    name = book_of(everywhere("'Costs/risks: [2026]?' " + "😀" * 300)).sheetnames[0]
    assert name == "1 Costs risks 2026 " + "😀" * 6


def test_right_to_left_text_runs_right_to_left():
    made = everywhere("BMW היא הבחירה הזולה")
    page = page_of(made)
    assert (page.get("dir"), page.xpath("//h1/@dir")) == ("rtl", ["rtl"])
    assert page.xpath("//aside//figure[contains(., '$5')]/@dir") == ["ltr"]
    assert word_of(made).paragraphs[0]._p.xpath("w:pPr/w:bidi | .//w:rtl")[1:]
    assert book_of(made).worksheets[0].sheet_view.rightToLeft
    first = pypdfium2.PdfDocument(export(*made, "pdf"))[0]
    text = first.get_textpage()
    left, *_ = text.get_charbox(text.search("BMW").get_next()[0])
    assert left > first.get_width() * 0.75


def test_a_real_report_is_saved_in_the_format_of_its_name(world, tmp_path):
    world.publish_many(FACT)
    report = world.ask()
    made = report, engine.document_of(world.config(), report)
    assert FACT in taps(page_of(made))[0]
    assert FACT in pdf_text(made).split("Quotes")[1]
    saving.save(*made, tmp_path / "a.md")
    saving.save(*made, tmp_path / "a.DOCX")
    assert (tmp_path / "a.md").read_text("utf-8") == f"{report}\n"
    assert any(FACT in each.text for each in docx.Document(tmp_path / "a.DOCX").paragraphs)
    with pytest.raises(UsageError, match="no table"):
        saving.save(*made, tmp_path / "a.xlsx")
    assert not (tmp_path / "a.xlsx").exists()


def test_every_format_has_a_suffix():
    assert set(saving.SUFFIXES.values()) == set(FORMATS)


def test_a_report_without_claims_can_be_exported():
    made = Sample().finish(paragraph("Search failed."))
    assert "Search failed." in pdf_text(made)
    assert word_of(made).paragraphs[-1].text == "Search failed."


def test_a_missing_format_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "typst", None)
    with pytest.raises(UsageError, match=r"\[pdf\]"):
        export(*bridges(), "pdf")
    with pytest.raises(UsageError, match="md, html, pdf, docx or xlsx"):
        export(*bridges(), "odt")
