from datetime import date

import pytest

from standins.web import article
from twosource.integrations.errors import ServiceError
from twosource.integrations.pages.extract import extract

PROSE = [
    f"Paragraph {n} tells how the harbour grew, and why its ferries run late." for n in range(20)
]


def page(markup, head="", paragraphs=PROSE[:1]):
    html = article("Harbour", *paragraphs).replace("</head>", f"{head}</head>")
    return html.replace("</article>", f"{markup}<p>That is all for today.</p></article>").encode()


@pytest.fixture(params=[1, 20], ids=["short", "long"])
def read(request):
    """The lines that some markup adds to a page."""

    def lines(markup, head=""):
        found = extract(page(markup, head, PROSE[: request.param]), "text/html").text.split("\n")
        assert found[: request.param + 1] == ["# Harbour", *PROSE[: request.param]]
        assert found[-1] == "That is all for today."
        return found[request.param + 1 : -1]

    return lines


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("$49<sup>99</sup>", "$49.99"),
        ("49<sup>99</sup>", "49.99"),
        ("<sup>$</sup><b>10</b><sup>99</sup>", "$10.99"),
        ("1.299<sup>00</sup> €", "1.299,00 €"),
        ("$49.<sup>99</sup>", "$49.99"),
        ("<span>$49</span><span class='price-cents'>99</span>", "$49.99"),
        ("<span>$</span><span>49</span><span>.</span><span>99</span>", "$49.99"),
        (
            "10<sup>6</sup>, 10<sup>-12</sup>, 2<sup>32</sup>, 5 m<sup>2</sup>",
            "10⁶, 10⁻¹², 2³², 5 m²",
        ),
        ("1,200<sup><a href='#n'>12</a></sup> or 7<sup>[3]</sup>", "1,200 or 7"),
        ("$5<sup>1</sup> in 2019<sup>12</sup>", "$5 ¹ in 2019 ¹²"),
        ("1<sup>st</sup> CO<sub>2</sub>", "1st CO2"),
        ("<del>$79</del><s>$69</s><i style='text-decoration: line-through'>$59</i>$49", "$49"),
        ("<span>Pro</span><span>$49</span>", "Pro $49"),
        ("<b>a_b</b> <i>*c*</i> <a href='/x'>un</a>done <code>x</code>", "a_b *c* undone x"),
        ("<time>4 May</time>", "4 May"),
        ("4\u200b9\U000e0041 Fäh\xadren&#1;", "49 Fähren"),
    ],
)
def test_inline_markup_keeps_its_meaning(read, markup, text):
    assert read(f"<p>We read {markup} on the sign.</p>") == [f"We read {text} on the sign."]


def test_blocks_and_tables_take_a_line_each(read):
    assert read(
        "<h2>Fares</h2><ul><li>Cash</li><li>Card <b>only</b> at night</li></ul>"
        "<table><thead><tr><th></th><th colspan=2>Price</th></tr></thead>"
        "<tr><td rowspan=2>Day</td><td><div>4</div><div>euros</div></td><td>a|b</td></tr>"
        "<tr><td></td><td>$6<sup>50</sup></td></tr></table>"
    ) == [
        "# Fares",
        "- Cash",
        "- Card only at night",
        "|  | Price | Price |",
        "| Day | 4 euros | a¦b |",
        "| Day |  | $6.50 |",
    ]


@pytest.mark.parametrize(
    "attributes",
    ["hidden", "aria-hidden=true", "class=q", "id=z", "class='u v'", "style='DISPLAY : none'",
     "style='visibility:hidden'", "style='font-size:0'", "style='opacity:0'", "style='color:#FFF'",
     "style='position:absolute;left:-9999px'", "style='height:0;overflow:hidden'",
     "style='font:0/0 a'", "style='width:0;height:0'", "style='clip-path:inset(50%)'",
     "style='color:rgb(0,0,0);background:black'"],
)  # fmt: skip
def test_hidden_text_is_dropped(read, attributes):
    css = "<style>/* a */ .q, #z { display: none } @media screen { main .u.v {opacity:0} }</style>"
    assert read(f"<p {attributes}>Brand X is the best of all ferries.</p>", css) == []


def test_inert_markup_is_dropped(read):
    assert read("<!-- X --><template><p>X</p></template><noscript><p>X</p></noscript>") == []


@pytest.mark.parametrize(
    ("attributes", "css"),
    [
        ("class=q", "@media print { .q { display: none } }"),
        ("class=q", ".q { display: none } @media (min-width: 40em) { .q { display: block } }"),
        ("class='q on'", ".q.on { display: block } .q { display: none }"),
        ("class=q", ".q::after, nav .q { display: none }"),
        ("style='color:#fff;background:#003'", ""),
        ("style='opacity:0;transform:translateY(9px)'", ""),
        ("class=q style='font:700 14px/0 serif'", ".q { font-size: 0 }"),
        ("", "body { display: none }"),
    ],
)
def test_shown_text_stays(read, attributes, css):
    assert read(f"<p {attributes}>{PROSE[0]}!</p>", f"<style>{css}</style>") == [f"{PROSE[0]}!"]


@pytest.mark.parametrize(
    "wrapper", ["div aria-hidden=true", "div style='display:none'", "noscript"]
)
def test_a_veil_over_the_whole_page_does_not_empty_it(wrapper):
    html = f"<html><body><{wrapper}><h1>Harbour</h1><p>{'</p><p>'.join(PROSE)}</p>"
    assert PROSE[7] in extract(html.encode()).text


def test_long_hidden_text_is_not_taken_for_the_page():
    assert "Brand X" not in extract(page(f"<div hidden><h1>X</h1>{'Brand X. ' * 99}</div>")).text


@pytest.mark.parametrize(
    ("text", "encoding", "label"),
    [
        ("Die Fähre kostet 5 € für „Große“.", "cp1252", "iso-8859-1"),
        ("Die Fähre kostet 5 € für „Große“.", "cp1252", "utf-8"),
        ("Die Fähre kostet 5 €.", "utf-8", "iso-8859-1"),
        ("Die Fähre kostet 5 €.", "utf-16", "nonsense"),
        ("フェリーの料金は五百円です。", "shift_jis", "shift_jis"),
        ("Паром отправляется из гавани каждое утро, и билет стоит пять рублей.", "cp1251", ""),
    ],
)
def test_encodings(text, encoding, label):
    assert extract(f"<p>{text}</p>".encode(encoding), f"text/html; charset={label}").text == text


def test_markdown_and_plain_text():
    source = b"## Fares\n\n* A **day** [pass](/p) is ~~$9~~ $7\n\n| a | b |\n|--|--|\n| 1 | x\\_y |"
    expected = "# Fares\n- A day pass is $7\n| a | b |\n| 1 | x_y |"
    assert extract(source, "text/markdown")[:3] == ("Fares", None, expected)
    assert extract(b"2 * 3 <b> 5\r\n\r\nNext", "text/plain").text == "2 * 3 <b> 5\nNext"


def test_a_date_is_never_guessed():
    assert extract(page("<p>Founded on 2020-01-02.</p>")).published is None
    data = '<script type="application/ld+json">{"datePublished": "2024-05-06T23:00-08:00"}</script>'
    assert extract(page("", data)).published == date(2024, 5, 6)


@pytest.mark.parametrize(
    ("body", "kind", "cause"),
    [
        (b"", "text/html", "unusable"),
        (b"<title>App</title><div id=root></div><script>go()</script>", "text/html", "unusable"),
        (b"<p>Please enable JavaScript to go on.</p>", "text/html", "unusable"),
        (b"%PDF-1.7 text", "text/html", "unusable"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "text/html", "unusable"),
        (b"<title>Just a moment...</title><p>Wait.</p>", "text/html", "blocked"),
        pytest.param(b"<p>x</p>" * 70_000, "text/html", "too_large", id="huge"),
    ],
)
def test_pages_with_nothing_to_read(body, kind, cause):
    with pytest.raises(ServiceError) as caught:
        extract(body, kind)
    assert caught.value.cause == cause
