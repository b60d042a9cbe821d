import io

import docx
import lxml.html
import openpyxl

from tests.agent.report.samples import URLS, Sample
from twosource.agent.report import legacy
from twosource.agent.report.document import lines_of, plain
from twosource.agent.report.export import export
from twosource.agent.report.opening import opening

ONE, TWO = f"[[1]]({URLS[1]}#:~:text=It)", f"[[2, p. 12]]({URLS[2]}#page=12)"
CLOSING = f"""**Sources**

- [1] [Spans]({URLS[1]}), a.example, 2024-09-05
- [2] [Survey]({URLS[2]}), b.example, 2023-01-02

4 s · pages read: 3 · $0.004"""
STORED = f"""It is 2,460 metres long. {ONE}{TWO}
[unconfirmed] It costs \\*a lot\\*.

**Comparison**

| Bridge | Toll |
|---|---|
| Tarn | €11 {ONE} |
| Larkmouth | €4 {TWO} |

1. Pay.

> Drive on.

```python
print("[1]")
```

{CLOSING}"""


def stored(markdown):
    """A report as release 0.1.0 kept it, and the document that is read from it."""
    sample = Sample()
    sample.cited("It is 2,460 metres long.", (1, "Its length is 2,460 m."), (2, "2460 m in all"))
    sample.cited("The Tarn toll is €11.", (1, "Cars pay €11"))
    report = sample.finish()[0].model_copy(update={"markdown": markdown})
    return report, legacy.parse(report)


def test_stored_markdown_becomes_typed_blocks():
    blocks = stored(STORED)[1].blocks
    kinds = "paragraph heading table items quotation code heading items paragraph"
    assert [block.kind for block in blocks] == kinds.split()
    said = "It is 2,460 metres long. [1][2, p. 12] [unconfirmed] It costs *a lot*."
    assert plain(blocks[0].spans) == said
    assert [span.source for span in blocks[0].spans if span.source] == [1, 2]
    assert (blocks[-3].role, blocks[-2].sources, blocks[-1].role) == ("sources", (1, 2), "bill")


def test_only_web_links_stay_links_and_only_known_sources_are_marks():
    _, document = stored(f"<b>x</b> [y](javascript:z) [f](ftp://a.example) [[9]]({URLS[1]})")
    spans = [span for block in document.blocks for line in lines_of(block) for span in line]
    assert [(s.text, s.source) for s in spans if s.url] == [("[9]", 0)]
    assert plain(spans).startswith("<b>x</b>")


def test_a_stored_report_is_exported_and_a_mark_opens_all_that_its_source_was_quoted_for():
    old = stored(STORED)
    assert export(*old, "md").decode() == f"{STORED}\n"
    page = lxml.html.fromstring(export(*old, "html"))
    opened = page.get_element_by_id(page.xpath("//main//button/@popovertarget")[0])
    assert opened.xpath(".//blockquote/text()") == ["Its length is 2,460 m.", "Cars pay €11"]
    assert page.xpath("//*[@class='claim']") == []
    assert export(*old, "pdf").startswith(b"%PDF")
    assert docx.Document(io.BytesIO(export(*old, "docx"))).tables[0].cell(1, 0).text == "Tarn"
    assert openpyxl.load_workbook(io.BytesIO(export(*old, "xlsx"))).worksheets[0]["B4"].value == 11


def test_a_long_stored_report_has_an_opening():
    findings = f"- {'Another fact. ' * 30}{TWO}\n" * 20
    _, document = stored(f"It is long. {ONE}\n\n**Key findings**\n\n{findings}\n{CLOSING}")
    first, _, sources, _ = opening(document).blocks
    assert (plain(first.spans), sources.sources) == ("It is long. [1]", (1,))
