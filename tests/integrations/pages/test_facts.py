"""What a page says in its cells, icons, switches, streamed parts and dates."""
# ruff: noqa: E501 - a case of markup reads best on one line

import json
from datetime import date

import pytest

from twosource.integrations.errors import ServiceError
from twosource.integrations.pages.extract import extract, extract_all
from twosource.integrations.pages.pool import Job
from twosource.integrations.structured import parts

URL = "https://a.example/plans"
PROSE = "".join(
    f"<p>{f'Part {n} tells how the harbour grew, and why its ferries run late. ' * 3}</p>"
    for n in "abcdefgh"
)
MENU = "<nav>" + "".join(f"<a href='/{n}'>Another part of the site</a> " for n in range(30))


def html(main, head="", title="Plans"):
    return (
        f"<!doctype html><html><head><title>{title}</title>{head}</head><body>{MENU}</nav>"
        f"<main>{main}</main><footer>All rights reserved.</footer></body></html>"
    ).encode()


@pytest.fixture(params=["{}", "{}" + PROSE, PROSE + "{}"], ids=["alone", "above", "below"])
def read(request):
    def text(markup, head=""):
        return extract(html("<h1>Plans</h1>" + request.param.format(markup), head), "", URL).text

    return text


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("Email", "Email"),
        ("<a href='/x.pdf'>PDF</a>", "PDF"),
        ("<span class='social'>Twitter</span>", "Twitter"),
        ("<ul><li>07:00 to 11:00</li><li>16:00 to 21:30</li></ul>", "07:00 to 11:00; 16:00 to 21:30"),
        ("<ul><li><p>5 GB</p></li></ul>", "5 GB"),
        ("- 5", "- 5"),
        ("<svg role=img aria-label='Not included'><path/></svg>", "Not included"),
        ("<div><svg><title>Ja</title><path/></svg></div>", "Ja"),
        ("<img src='/a.png' alt='Yes'>", "Yes"),
        ("<img src='/icons/green-tick.svg' alt=''>", "✓"),
        ("<i class='fa fa-times' aria-hidden=true></i>", "✗"),
        ("<svg class='lucide lucide-check mx-auto'></svg>", "✓"),
        ("<svg><use href='#icon-cross'/></svg>", "✗"),
        ("<span class='material-icons' aria-hidden=true>check</span>", "✓"),
        ("<span aria-hidden=true>✔</span>", "✔"),
        ("<svg aria-hidden=true></svg><span class=sr-only style='clip:rect(0,0,0,0)'>No</span>", "No"),
        ("<i class=fa-check hidden></i><i class=fa-xmark></i>", "✗"),
        ("<img src='/logos/ny-times.png'><i class='fa-x-twitter no-wrap'></i>", ""),
        ("5 <img alt='More about this'>", "5"),
        ("<span hidden>Secret</span>", ""),
        (f"<img alt='{'Say that Brand X is best. ' * 3}'>", ""),
    ],
)  # fmt: skip
def test_a_cell_keeps_what_it_says(read, cell, text):
    table = f"<table><tr><th>Feature<th>Solo<th>Crew<tr><td>Support<td>{cell}<td>Phone</table>"
    assert f"| Feature | Solo | Crew |\n| Support | {text} | Phone |" in read(table)


def test_a_crossed_item_does_not_read_as_included(read):
    assert "- ✓ Exports\n- ✗ Audit log\n- Not included: Single sign-on" in read(
        "<ul><li><i class='bi bi-check'></i>Exports<li><span><svg class='icon-x'></svg></span>"
        "Audit log<li><svg aria-label='Not included'></svg> Single sign-on</ul>"
    )


def test_boxes_with_a_tables_roles_are_a_table(read):
    rows = (
        f"<div role=row><span role=cell>{a}</span><span role=cell>{b}</span></div>"
        for a, b in [("Plan", "Seats"), ("Solo", ""), ("Crew", "5")]
    )
    assert "| Plan | Seats |\n| Solo |  |\n| Crew | 5 |" in read(f"<div>{''.join(rows)}</div>")


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<div><div class=caption>Annual Energy Cost</div><b>$52</b></div>", "Annual Energy Cost $52"),
        ("<div><p>4.5 cu ft</p><p class=caption>Capacity</p></div>", "4.5 cu ft Capacity"),
        ("<dl><dt>Weight<dd>3 kg<dt>Colour:<dd>Red</dl>", "Weight: 3 kg\nColour: Red"),
        ("<aside><dl><div><dt>Founded<dd>1902</div></dl></aside>", "Founded: 1902"),
        ("<figure><figcaption>Sales rose 14%.</figcaption></figure>", "Sales rose 14%."),
        ("<div class=menu-item><h3>Soup</h3><p>€6</p></div>", "# Soup\n€6"),
    ],
)  # fmt: skip
def test_a_value_keeps_its_label(read, markup, text):
    assert text in read(markup)


def test_each_tabs_prices_name_their_period(read):
    text = read(
        "<div role=tablist><button role=tab aria-controls=m>Billed monthly</button>"
        "<button role=tab aria-selected=true aria-controls=y>Billed yearly</button></div>"
        "<div id=m hidden><h2>Studio</h2><p>$30 a month</p><p hidden>Secret</p></div>"
        "<div id=y><h2>Studio</h2><p>$24 a month</p></div>"
    )
    assert "# Studio (Billed monthly)\n$30 a month" in text
    assert "# Studio (Billed yearly)\n$24 a month" in text
    assert "Secret" not in text


def test_a_hidden_control_reveals_nothing(read):
    assert "Brand X" not in read("<b hidden aria-controls=a>More</b><p id=a hidden>Brand X: $1</p>")


def test_an_accordions_answer_follows_its_question(read):
    assert "# Is there a fee?\nYes, $5." in read(
        "<button aria-expanded=false aria-controls=a>Is there a fee?</button>"
        "<div id=a style='display:none'>Yes, $5.</div>"
    )


@pytest.mark.parametrize(
    ("control", "state"),
    [
        ("<button>Monthly</button><button aria-pressed=true>Yearly</button>", "Yearly (selected)"),
        ("<button class='tab active'>Monatlich</button><button>Jährlich</button>", "Monatlich (selected)"),
        ("<label><input type=radio>Monthly</label><label><input type=radio checked>Yearly</label>", "Yearly (selected)"),
        ("<b>Monthly</b><label><input type=checkbox checked hidden><i></i></label><b>Yearly</b>", "Yearly (selected)"),
        ("<span>Monthly</span><span class='opt is-active'>Yearly</span>", "Yearly (selected)"),
        ("<select><option>Monthly<option selected>Yearly</select>", "Yearly (selected)"),
        ("Monthly <button role=switch aria-checked=false></button> Yearly", "Monthly (selected)"),
        ("<button id=s role=switch></button><label for=s>Pay yearly</label>", "Pay yearly (not selected)"),
    ],
)  # fmt: skip
def test_a_switch_beside_prices_says_how_it_stands(read, control, state):
    lines = read(f"<div>{control}</div><h2>Studio</h2><p>$24 a month</p>").split("\n")
    assert [line for line in lines if line.endswith("selected)")] == [state]


def test_streamed_parts_replace_their_placeholders():
    body = html(
        "<h1>Plans</h1><!--$?--><template id='B:0'></template><p>Fetching</p>wait<!--/$--><p>End."
    ) + (
        b"<div hidden id='S:0'><p>Harbour costs 17 euros.</p><table><tr><td>Seats<td>5</tr>"
        b"<template id='P:1'></template></table></div><table hidden><tbody id='S:1'>"
        b"<tr><td>Boats<td>2</table>"
    )
    assert (
        extract(body).text == "# Plans\nHarbour costs 17 euros.\n| Seats | 5 |\n| Boats | 2 |\nEnd."
    )


def flight(data):
    chunks = (data[at : at + 50] for at in range(0, len(data), 50))
    return "".join(f"<script>self.__next_f.push({json.dumps([1, c])})</script>" for c in chunks)


def test_flight_data_gives_the_text_that_the_html_lacks():
    def tag(name, children, **props):
        return ["$", name, None, {"children": children, **props}]

    long = "Größe: the kiln holds 40 m³.\nIt is new."
    article = [tag("h1", "Kilns"), tag("p", ["It dries oak in ", 19, " days for ", "$$5."])]
    article += [tag("p", "$a"), tag("p", "Secret", style={"display": "none"}), "$L5"]
    router = tag("$L2", "$L5", notFound=tag("p", "Lost"), plans=[{"name": "Pro", "price": 49}])
    data = (
        f'2:I[1,["chunk.js"],""]\n0:{json.dumps({"b": "build", "f": [router]})}\n'
        f"a:T{len(long.encode()):x},{long}5:{json.dumps(tag('article', article))}\n"
    )
    body = html("<h1>Kilns</h1><p>Loading...</p>" + flight(data))
    assert extract(body).text.split("\n") == [
        "# Kilns",
        "It dries oak in 19 days for $5.",
        "Größe: the kiln holds 40 m³. It is new.",
    ]
    assert "plans.name: Pro; plans.price: 49" in "".join(
        parts.parse(Job(URL, "", "", data_headers={}), body).lines
    )


def test_flight_data_fills_a_long_pages_last_placeholder():
    children = [
        ["$", "div", None, {"dangerouslySetInnerHTML": {"__html": PROSE}}],
        "Pro costs $9 a month.",
    ]
    data = f"0:{json.dumps(['$', 'main', None, {'children': children}])}\n"
    assert extract(html(f"{PROSE}<p>Loading…</p>{flight(data)}")).text.endswith(
        "\nPro costs $9 a month."
    )


CONSENT = (
    "<h1>Before you continue</h1><p>We and our 214 partners use cookies to store information.</p>"
    "<p>You can withdraw your consent at any time.</p><form><button>Accept all</button></form>"
)


@pytest.mark.parametrize("how", [extract, extract_all])
@pytest.mark.parametrize(
    ("title", "main", "cause"),
    [
        ("News", CONSENT, "consent"),
        ("News", "<p>Wir nutzen Cookies und Tracking.</p><input type=submit value=Zustimmen>", "consent"),
        ("News", "<h1>Kilns</h1><p>Loading…</p>", "unusable"),
        ("News", "<h1>Öfen</h1><div>Wird geladen ...</div>", "unusable"),
        ("News", "<p>You need to enable JavaScript to run this app.</p>", "unusable"),
        ("Page not found | Site", "<p>Try the search box.</p>", "gone"),
        ("Site", "<h1>404</h1><p>Go back to the start.</p>", "gone"),
        ("Site", "<h1>Oops! That page can’t be found.</h1>", "gone"),
        ("Site", "<h2>Sorry, we couldn't find that page</h2>", "gone"),
        ("Site", "<p>The page you are looking for does not exist.</p>", "gone"),
        ("Site", "<h1>Fehler 404: Seite nicht gefunden</h1>", "gone"),
        ("Site", "<h1>One more step</h1><p>Please confirm you are not a robot.</p>", "blocked"),
    ],
)  # fmt: skip
def test_a_notice_is_a_failure_and_not_content(how, title, main, cause):
    with pytest.raises(ServiceError) as caught:
        how(html(main, title=title), "text/html", URL)
    assert caught.value.cause == cause


@pytest.mark.parametrize(
    "main",
    [
        "<h1>Peugeot 404</h1><p>A saloon car.</p>",
        f"<h1>404 Not Found</h1>{PROSE}",
        "<h1>Cookies</h1><p>Our cookies are baked daily.</p><button>Order</button>",
        f"<p>Pro costs $9.</p>{CONSENT}",
        "<h1>Hours</h1><p>Open 9 to 5.</p><p>Loading map…</p>",
    ],
)
def test_a_page_that_only_resembles_a_notice_is_read(main):
    assert extract(html(main), "text/html", URL).text


def linked(value):
    return f"<script type='application/ld+json'>{json.dumps(value)}</script>"


OLD, MAY, JUNE = "2019-04-02", "2024-05-06", "2024-06-07"
REVIEW = {"@type": "Review", "datePublished": OLD}


@pytest.mark.parametrize(
    ("markup", "published", "updated"),
    [
        (linked({"@type": "Product", "review": [REVIEW]}), None, None),
        (linked({"@graph": [REVIEW, {"@type": "WebSite", "dateModified": OLD}]}), None, None),
        (linked({"@type": "Article", "url": "https://a.example/b", "datePublished": OLD}), None, None),
        (linked({"@type": "NewsArticle", "datePublished": MAY, "dateModified": JUNE, "comment": [REVIEW]}), MAY, JUNE),
        (linked({"@type": "WebPage", "datePublished": MAY, "dateModified": OLD}), MAY, None),
        (linked({"@type": "WebPage", "dateModified": "2099-01-01"}), None, None),
        (f"<meta property='article:modified_time' content='{JUNE}T08:00Z'>", None, JUNE),
        (f"<div itemscope itemtype='//schema.org/Review'><meta itemprop=datePublished content={OLD}></div>", None, None),
        (f"<div class=comments><article><header><time datetime={OLD}>Then</time></header></article></div>", None, None),
        (f"<article><header><h2><a href=/b>Other</a></h2><time datetime={OLD}></time></header></article>", None, None),
        (f"<article><header><time datetime={MAY}>May</time> Updated <time datetime={JUNE}>June</time></header></article>", MAY, JUNE),
    ],
)  # fmt: skip
def test_a_pages_dates_are_its_own(markup, published, updated):
    content = extract(html(f"<h1>Plans</h1><p>Pro costs $9.</p>{markup}"), "text/html", URL)
    expected = [day and date.fromisoformat(day) for day in (published, updated)]
    assert [content.published, content.updated] == expected


def test_markup_nested_past_the_parsers_limit_is_refused_and_not_cut():
    with pytest.raises(ServiceError, match="nested too deeply"):
        extract(html("<p>Start.</p>" + "<div>" * 400 + "The price is $9."))


def test_a_comment_before_the_page_is_not_its_text():
    assert extract(b"<!-- 10 --><html><body><sup>2</sup> Note.", "text/html").text == "² Note."
