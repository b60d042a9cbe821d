import sys
from datetime import UTC, datetime

import lxml.html
import pypdfium2
import pytest

from tests.world import FACT
from twosource.agent import Report, UsageError
from twosource.agent.report.export import export, summary
from twosource.agent.report.markup import escape
from twosource.agent.schema import Claim, Evidence, Source

FOREIGN = '<img src=x> </aside> #read("/x") $a^2$ *b* @c \\ {{ 7 }} ![d](http://e.example/f)'
ONE, TWO = "[[1]](https://a.example/#:~:text=It)", "[[2, p. 12]](https://b.example/x.pdf#page=12)"
URLS = ["https://a.example/", "https://b.example/x.pdf", "upload:plan.docx"]
SOURCES = f"""**Sources**

- [1] [Spans]({URLS[0]}), a.example, 2024-09-05
- [2] [Survey]({URLS[1]}), b.example, 2023-01-02
- [3] plan.docx, read 2026-01-01"""
BILL = "4 s · pages read: 3 · $0.004"


def claim(text, *evidence, **more):
    found = [Evidence(source=source, quote=quote) for source, quote in evidence]
    return Claim(text=text, label="confirmed", evidence=found, **more)


def report(markdown, claims=(), title="Spans", **fields):
    read = datetime(2026, 1, 1, tzinfo=UTC)
    sources = [
        Source(number=n, url=url, title=title, published=None, read_at=read)
        for n, url in enumerate(URLS, 1)
    ]
    fields = {"run_id": "r1", "question": "How long is it?", "status": "complete"} | fields
    return Report(method="quick", markdown=markdown, claims=claims, sources=sources, **fields)


RICH = report(
    f"""It is 2,460 metres long. {ONE}{TWO} It opened in 2004. {ONE}
[unconfirmed] Work is due. \\[3\\]

**Comparison**

| Bridge | Toll | Lit |
|---|---|---|
| Tarn | €11 {ONE} | Yes {TWO} |
| Larkmouth | None | Yes {TWO} |

```python
print("<b>[1]</b>")
```

{SOURCES}

{BILL}""",
    [
        claim("It is 2,460 metres long.", (1, "Its length is 2,460 m."), (2, "2460 m in all")),
        claim("It opened in 2004.", (1, "Open since 2004")),
        claim("Work is due.", (3, "Repairs are planned")),
        claim("The Tarn toll is €11.", (1, "Cars pay €11")),
        claim("Yes", (2, "Tarn is lit")),
        claim("Yes", (2, "Larkmouth is lit")),
    ],
)


def page_of(report):
    return lxml.html.fromstring(export(report, "html"))


def taps(page):
    """For each citation, the quotes that it opens."""
    targets = page.xpath("//main//button/@popovertarget")
    return [page.get_element_by_id(id).xpath(".//blockquote/text()") for id in targets]


def pdf_text(report):
    pages = pypdfium2.PdfDocument(export(report, "pdf"))
    return " ".join(" ".join(page.get_textpage().get_text_range() for page in pages).split())


def test_each_citation_opens_its_own_claims_quotes():
    both = ["Its length is 2,460 m.", "2460 m in all"]
    rest = ["Open since 2004", "Repairs are planned", "Cars pay €11", "Tarn is lit"]
    page = page_of(RICH)
    assert taps(page) == [both, both, *([quote] for quote in rest), ["Larkmouth is lit"]]
    assert page.xpath("//h2/text()") == ["Comparison", "Sources"]
    assert page.xpath("//pre/text()") == ['print("<b>[1]</b>")\n']
    assert "https://b.example/x.pdf#page=12" in page.xpath("//aside//a/@href")
    assert all(url.startswith("https://") for url in page.xpath("//@href"))


def test_a_fact_checks_quote_leads_to_its_claim():
    checked = report(
        f"**Verified:** It is long.\n- “A long one” {ONE}\n\n"
        f"**Verified:** It is old.\n- “Old” {ONE}",
        [
            claim("It is long.", (1, "A long one"), verdict="verified"),
            claim("It is old.", (1, "Old"), verdict="verified"),
        ],
    )
    assert taps(page_of(checked)) == [["A long one"], ["Old"]]


def test_a_mark_that_fits_no_claim_is_not_pinned_on_one():
    page = page_of(report(f"Reworded. {ONE}", [claim("A", (1, "a")), claim("B", (1, "b"))]))
    assert (taps(page), page.xpath("//p[@class='claim']/text()")) == ([["a", "b"]], [])


def test_foreign_text_stays_text():
    markdown = f"{escape(FOREIGN)} {ONE}\n\n<script>x</script> [y](javascript:z) ![i]({URLS[0]})"
    hostile = report(markdown, [claim(FOREIGN, (1, FOREIGN))], title=FOREIGN, question=FOREIGN)
    page = page_of(hostile)
    assert page.xpath("//script | //img | //link | //@src") == []
    assert all(url.startswith(URLS[0]) for url in page.xpath("//@href"))
    assert page.body.text_content().count(FOREIGN) == 5
    assert pdf_text(hostile).replace(" ", "").count(FOREIGN.replace(" ", "")) == 5


def test_the_pdf_has_the_quotes_in_an_appendix():
    body, appendix = pdf_text(RICH).split("Quotes")
    assert "It opened in 2004. [1]" in body
    assert all(e.quote in appendix for claim in RICH.claims for e in claim.evidence)


def test_a_real_report_in_every_format(world):
    world.publish_many(FACT)
    real = world.ask()
    assert export(real, "md").decode() == f"{real}\n"
    assert FACT in taps(page_of(real))[0]
    assert FACT in pdf_text(real).split("Quotes")[1]
    assert summary(real) is None


def test_a_report_without_claims_can_be_exported():
    assert "Search failed." in pdf_text(report("Search failed.", status="failed"))


def test_a_missing_format_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "typst", None)
    with pytest.raises(UsageError, match=r"\[pdf\]"):
        export(RICH, "pdf")
    with pytest.raises(UsageError, match="md, html or pdf"):
        export(RICH, "docx")


def test_a_long_report_is_summed_up_by_its_answer_notices_and_their_sources():
    answer = f"It is long. {ONE}\n\nWork is due. \\[3\\]"
    findings = "**Key findings**\n\n" + f"- {'Another fact. ' * 10}{TWO}\n" * 20
    caveat = "Partial answer. The budget ran out."
    long = report(
        "\n\n".join([answer, findings, caveat, SOURCES, BILL]),
        status="partial",
        notices=["The budget ran out."],
    )
    kept = "\n".join(line for line in SOURCES.split("\n") if "Survey" not in line)
    assert summary(long) == "\n\n".join([answer, caveat, kept, BILL])


def test_only_visible_text_counts_and_an_opening_is_cut_between_paragraphs():
    assert summary(report(f"Short. [[1]]({URLS[0]}{'x' * 3000})\n\n{SOURCES}\n\n{BILL}")) is None
    paragraph = f"{'A fact. ' * 75}{ONE}\n\n"
    short = summary(report(f"**Answer**\n\n{paragraph * 9}{SOURCES}\n\n{BILL}"))
    assert short.startswith(f"{paragraph * 2}**Sources**")
