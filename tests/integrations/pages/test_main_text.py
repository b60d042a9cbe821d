from urllib.parse import urljoin

import pytest

from twosource.integrations.pages import Link
from twosource.integrations.pages.extract import extract, extract_all

PROSE = [
    f"Part {n} tells how the harbour grew, and why its ferries run late. " * 3 for n in "abcdefgh"
]
BODY = "".join(f"<p>{paragraph}</p>" for paragraph in PROSE)


def read(markup, head="", how=extract):
    html = f"<html><head>{head}</head><body>{markup}</body></html>"
    return how(html.encode(), "text/html", "https://a.example/news/today")


def test_links_are_visible_absolute_and_listed_once():
    links = read(
        '<nav><a href="/team#top"><img alt="Team"></a><a href="/team">Us</a></nav><p>Hello.</p>'
        '<a href="#x">Up</a><a href="javascript:go()">Go</a><a href="http://[">Bad</a>'
        '<a hidden href="/trap">Trap</a><footer><a href="tel:+1 555">Call</a>'
        '<a href="old">Old</a></footer>'
    ).links
    assert links == (
        Link(text="Team", url="https://a.example/team"),
        Link(text="Call", url="tel:+1555"),
        Link(text="Old", url="https://a.example/news/old"),
    )


@pytest.mark.parametrize("href", ["/a/b-c/", "/a.html", "/a/../b", "/./a", "//b.example/c", "/a?b"])
def test_links_resolve_as_in_a_browser(href):
    [link] = read(f'<p>Hello.</p><a href="{href}">Go</a>').links
    assert link.url == urljoin("https://a.example/news/today", href)


def test_a_page_of_many_links_keeps_its_footer():
    many = "".join(f'<a href="/{n}">Item {n}</a> ' for n in range(400))
    links = read(f'{many}<footer><a href="/contact">Contact</a></footer>', how=extract_all).links
    assert (len(links), links[0].text, links[-1].text) == (300, "Item 0", "Contact")


@pytest.mark.parametrize(
    ("head", "authors"),
    [
        ("", ()),
        ('<meta name="author" content="By A. Writer">', ("A. Writer",)),
        ('<meta property="article:author" content="https://b.example/me">', ()),
        (
            '<script type="application/ld+json">{"@graph": [{"@type": "Article", "author":'
            ' [{"@id": "#1"}, "Desk"]}, {"@id": "#1", "name": "Staff"}]}</script>',
            ("Staff", "Desk"),
        ),
        ('<script type="application/ld+json">{"@type": "Review", "author": "Fan"}</script>', ()),
    ],
)
def test_authors_are_only_those_stated(head, authors):
    assert read("<p>Written by Someone Else.</p>", head).authors == authors


def test_all_text_has_the_footer_and_nothing_hidden():
    markup = "<nav>Home</nav><h1>Us</h1><p hidden>Secret</p><footer>Call 555</footer>"
    assert read(markup, how=extract_all).text == "Home\n# Us\nCall 555"


def test_the_lead_and_price_above_the_body_are_kept():
    lead = "The harbour board has voted to replace all of its ferries before the end of next year."
    lines = read(
        f"<div><h1>Ferries</h1><div class='teaser'>{lead}</div><div>$12 a trip</div>"
        f"<div hidden>{lead.upper()}</div></div><div class='article-body'>{BODY}</div>"
    ).text.split("\n")
    assert [line for line in lines if line[0] != "#"] == [
        lead,
        "$12 a trip",
        *map(str.strip, PROSE),
    ]


def test_a_listing_keeps_its_linked_entries_and_not_its_filters():
    cards = "".join(
        f"<div><a href='/{n}'><h3>Folding deck chair number {n}</h3><b>${n}9</b></a></div>"
        for n in range(1, 40)
    )
    intro = f"<div class='entry-content'><p>{PROSE[0]}</p><p>{PROSE[1]}</p></div>"
    filters = "<div class='filters'><a href='?c'>Sort by colour</a></div>"
    text = read(f"<main><h1>Chairs</h1>{intro}{filters}<div>{cards}</div></main>").text
    assert "\nFolding deck chair number 7 $79\n" in text
    assert "Sort by" not in text


def test_comments_and_teasers_go_but_figures_after_the_article_stay():
    text = read(
        f"<article><h1>Ferries</h1>{BODY}</article><h2>Fleet</h2><div>Seats</div><div>340</div>"
        "<div class='comments'><p>I paid $3 last year, and I say so to all who will hear it.</p>"
        "</div><p><a href='/x'>10 things to do by the sea</a></p>"
    ).text
    assert text.endswith("run late.\n# Fleet\nSeats\n340")
