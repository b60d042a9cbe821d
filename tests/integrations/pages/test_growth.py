"""Any page or PDF is read or refused, at a cost that grows as the input does."""

import json
import time
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from standins.readers import pdf
from twosource.integrations.errors import ServiceError
from twosource.integrations.pages import pdf as pdf_reader
from twosource.integrations.pages.extract import extract, extract_all
from twosource.integrations.pages.pool import Job
from twosource.integrations.structured import parts

SEEDED = settings(derandomize=True, max_examples=60, deadline=None, database=None)
WORDS = "The harbour grew, and its ferries run late in all weathers"
FLIGHT = json.dumps([1, '1:["$","p",null,{"children":["$1","$1","x"]}]\n'])

# What comes before, what is repeated and what comes after. "@" is the repeat's number.
PAGES = {
    "dots": ("<p>", "." * 40, ""),
    "digits": ("<p>", "1," * 20, "<sup>2</sup>"),
    "paragraphs": ("<article>", f"<p>{WORDS} @.</p>", ""),
    "rows": ("<table>", "<tr><td>Row @<td><i class=fa-check></i>", ""),
    "cells": ("<table><tr>", "<td colspan=2>@", ""),
    "marks": ("<p>", f"{WORDS} @<sup>1</sup> ", ""),
    "hidden": ("<p>", f"<b hidden>x</b>{WORDS * 9}", ""),
    "comments": ("<p>", f"<!-- x -->{WORDS * 9}", ""),
    "spans": ("<p>", "<span>@</span>", ""),
    "terms": ("<dl>", "<dt>Term<dd>@", ""),
    "rules": ("<style>", "div .a@ b{color:red}", "</style><p>Text."),
    "media": ("<p>Text.<style>@media ", " " * 40, "x{"),
    "tabs": ("", "<button role=tab aria-controls=p@>Tab</button><p id=p@ hidden>$@</p>", ""),
    "switches": ("<div>$5", "<input type=checkbox checked>", ""),
    "titles": ("", "<h1>Title @</h1><time pubdate datetime=2020-01-02></time>", ""),
    "segments": ("", "<!--$?--><template id=B:@></template><div hidden id=S:@>Part</div>", ""),
    "flight": ("<p>Text.", f"<script>self.__next_f.push({FLIGHT})</script>", ""),
}
PDFS = {
    "lines": "BT /F 1 Tf 9 -@ Td (words that run on and on and on and on) Tj ET ",
    "rows": "BT /F 1 Tf 9 -@0 Td (Row) Tj 40 0 Td (@) Tj 40 0 Td (7) Tj ET ",
    "cells": "BT /F 1 Tf @0 9 Td (@) Tj 0 -2 Td (7) Tj ET ",
    "marks": "BT /F 2 Tf @0 9 Td (4444444) Tj /F 1 Tf 1 Ts (1) Tj 0 Ts ET ",
    "dots": "BT /F 1 Tf 9 -@ Td (. . . . . . . . . . . . . . . . . . x) Tj ET ",
}


def repeated(unit, count):
    return "".join(unit.replace("@", str(n)) for n in range(count))


def cost(read, body):
    """The least CPU time of two tries."""
    times = []
    for _ in range(2):
        start = time.process_time()
        with suppress(ServiceError):
            read(body)
        times.append(time.process_time() - start)
    return min(times)


def assert_linear(read, make, count):
    # Quadratic work costs 100 times as much. The constant covers the clock's own noise.
    assert cost(read, make(count * 10)) < 30 * cost(read, make(count)) + 0.02


@pytest.mark.parametrize("name", PAGES)
def test_ten_times_the_page_costs_about_ten_times_as_much(name):
    before, unit, after = PAGES[name]
    assert_linear(extract, lambda n: f"<body>{before}{repeated(unit, n)}{after}".encode(), 200)


@pytest.mark.parametrize("kind", ["text/plain", "text/markdown"])
def test_ten_times_the_text_costs_about_ten_times_as_much(kind):
    assert_linear(lambda body: extract(body, kind), lambda n: f"{WORDS}\n".encode() * n, 500)


@pytest.mark.parametrize("name", PDFS)
def test_ten_times_the_pdf_page_costs_about_ten_times_as_much(name):
    assert_linear(pdf_reader.read, lambda n: pdf(repeated(PDFS[name], n).encode()), 200)


TAGS = "div p table tr td th ul li dl dt dd a span sup sub h1 h2 button label svg img time main"
TAGS += " nav template style script input noscript article header pre br"
ATTRIBUTES = [
    "", "hidden", "id=a", "id=S:1 hidden", "id=B:1", "aria-controls=a", "role=row", "role=cell",
    "role=switch", "type=checkbox checked", "colspan=3", "rowspan=0", "class=check", "href=//[",
    "aria-label=No", "style='color:#fff;font:0/0 a'", "itemprop=datePublished", "for=a",
    "type=application/ld+json",
]  # fmt: skip
TEXTS = [
    "$49",
    "12",
    WORDS * 3,
    "<!--$?-->",
    "<!--/$-->",
    "|",
    "…",
    "{",
    '{"url": "//["}',
    "a{b:c}",
]
MARKUP = st.lists(
    st.one_of(
        st.builds("<{} {}>".format, st.sampled_from(TAGS.split()), st.sampled_from(ATTRIBUTES)),
        st.sampled_from(TAGS.split()).map("</{}>".format),
        st.sampled_from(TEXTS),
        st.text(max_size=4),
    ),
    max_size=60,
).map("".join)


@SEEDED
@given(MARKUP)
def test_any_markup_gives_clean_lines_or_a_refusal(markup):
    body = markup.encode()
    for read in (extract, extract_all):
        with suppress(ServiceError):
            lines = read(body, "text/html", "https://a.example/").text.split("\n")
            assert all(line and line == line.strip() for line in lines)
    with suppress(ServiceError):
        assert all(parts.parse(Job("https://a.example/", "", "", data_headers={}), body).lines)


@SEEDED
@given(
    st.lists(
        st.tuples(
            st.integers(1, 9), st.integers(0, 25), st.sampled_from(["", "$", "cost is ", WORDS])
        ),
        min_size=1,
        max_size=40,
        unique_by=lambda cell: cell[:2],
    )
)
def test_no_layout_loses_a_figure(cells):
    drawn = (
        f"BT /F 2 Tf {column * 60} {700 - row * 3} Td ({text} {1000 + n}) Tj ET"
        for n, (column, row, text) in enumerate(cells)
    )
    text = pdf_reader.read(pdf(" ".join(drawn).encode()))[1]
    assert [n for n in range(1000, 1000 + len(cells)) if str(n) not in text] == []
