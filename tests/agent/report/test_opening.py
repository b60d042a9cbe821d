from tests.agent.report.samples import BILL, Sample, note, section
from twosource.agent.report.document import Document, Heading, Items, line, link, paragraph
from twosource.agent.report.opening import opening

FILLER = paragraph("Another fact. " * 200)


def test_a_long_report_opens_with_its_answer_its_notices_and_the_sources_that_it_cites():
    sample = Sample()
    answer = [sample.paragraph("It is long."), sample.paragraph("Work is due.", (3, "Repairs"))]
    findings = [section("Findings"), sample.paragraph("It is lit.", (2, "Lit")), FILLER]
    caveat = note("Partial answer.", "caveat")
    whole = Document.of(*answer, *findings, caveat, *sample.sources(1, 2, 3), BILL, language="de")
    assert opening(whole) == Document.of(
        *answer, caveat, *sample.sources(1, 3), BILL, language="de"
    )


def test_an_answer_without_sections_may_be_longer_than_a_report():
    first = paragraph("Yes.")
    assert opening(Document.of(first, Heading(text="Why"), FILLER)) is None
    assert opening(Document.of(first, section("Why"), FILLER)).blocks == (first,)


def test_only_visible_text_counts():
    long_link = paragraph(link("Short", f"https://a.example/{'x' * 9000}"))
    assert opening(Document.of(long_link, *Sample("Title " * 900).sources(1, 2), BILL)) is None


def test_an_opening_is_cut_between_blocks_and_lists_no_source_that_it_does_not_cite():
    each = paragraph("A fact. " * 75)
    whole = Document.of(*[each] * 12, *Sample().sources(1), BILL)
    assert opening(whole).blocks == (each, each, BILL)


def test_an_opening_does_not_end_on_the_words_that_lead_into_a_list():
    answer, steps = paragraph("It takes a week."), Items(items=(line("Do this. " * 90),) * 9)
    assert opening(Document.of(answer, paragraph("The steps:"), steps)).blocks == (answer,)
