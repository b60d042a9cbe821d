import io

import pytest
import typst
from PIL import Image

from standins.readers import SCAN, pdf
from twosource.integrations.errors import ServiceError
from twosource.integrations.pages.pdf import read
from twosource.integrations.pages.pdf.scans import MAX_PAGES, render_scan


def lines(body):
    return read(body)[1].split("\n")[1:]


def typeset(source):
    return lines(typst.compile(source.encode(), ignore_system_fonts=True))


def placed(*texts, turn="1 0 0 1 0 0"):
    """A page with each (x, y, text) drawn in the order given."""
    drawn = (f"BT /F 10 Tf {x} {y} Td ({text}) Tj ET" for x, y, text in texts if text)
    return pdf(f"{turn} cm {' '.join(drawn)}".encode())


def grid(rows, xs, pitch=16):
    return [
        (x, 500 - pitch * n, text)
        for n, row in enumerate(rows)
        for x, text in zip(xs, row, strict=True)
    ]


@pytest.mark.parametrize(
    ("before", "mark", "text"),
    [
        ("$49", "1", "$49 ¹"),
        ("412", "13", "412 ¹³"),
        ("$49", "12", "$49 ¹²"),  # the page has a note 12
        ("$49", "99", "$49.99"),
        ("3.5", "2", "3.5 ²"),
        ("10", "6", "10⁶"),
        ("2 x 10", "-3", "2 x 10⁻³"),
        ("5 m", "2", "5 m²"),
        ("40", "b", "40 [b]"),
        ("21", "st", "21st"),
    ],
)
def test_raised_text_never_joins_a_figure(before, mark, text):
    page = (
        f"BT /F 10 Tf 50 700 Td (It was {before}) Tj /F 7 Tf 4 Ts ({mark}) Tj /F 10 Tf 0 Ts"
        " ( in all.) Tj 0 -600 Td /F 7 Tf 4 Ts (12) Tj /F 10 Tf 0 Ts (2019 prices.) Tj ET"
    )
    assert lines(pdf(page.encode())) == [f"It was {text} in all.", "¹² 2019 prices."]


def test_a_fonts_own_superscripts_are_seen():
    source = "A seat costs \\$49#footnote[Before tax.] and has 5 m#super[2], or $10^6$ in all."
    assert typeset(source) == ["A seat costs $49 ¹ and has 5 m², or 10⁶ in all.", "¹ Before tax."]


NORTH = ["The northern tunnel was opened after", "six years, and its total cost came to"]
NORTH += ["84 million euros, which the region", "paid without any help from outside."]
SOUTH = ["The southern bridge was built by a", "smaller firm, and the bill for it was"]
SOUTH += ["19 million euros, shared with the", "port and with the two nearest towns."]


@pytest.mark.parametrize("key", [lambda at: -at[1], lambda at: at[0], lambda at: -at[0]])
def test_columns_read_on_by_themselves_however_they_are_stored(key):
    title = (50, 540, "Two works, and what each of them cost the people who live near it.")
    texts = sorted(grid(zip(NORTH, SOUTH, strict=True), (50, 240), 12), key=key)
    assert " ".join(lines(placed(title, *texts))) == " ".join([title[2], *NORTH, *SOUTH])


STATEMENT = [
    ("Item", "Paid out", "Paid in", "State"),
    ("Mooring fee", "640.00", "", "Cleared"),
    ("Regatta", "", "900.00", ""),
    ("Repairs", "", "", ""),
    ("", "75.00", "", "On hold"),
]


@pytest.mark.parametrize("turn", ["1 0 0 1 0 0", "0 1 -1 0 600 0", "0 -1 1 0 0 700"])
@pytest.mark.parametrize("key", [lambda at: -at[1], lambda at: at[0]], ids=["rows", "columns"])
def test_each_cell_stays_under_its_header(key, turn):
    texts = sorted(grid(STATEMENT, (50, 160, 240, 320)), key=key)
    assert lines(placed(*texts, turn=turn)) == [f"| {' | '.join(row)} |" for row in STATEMENT]


def test_a_header_set_left_heads_values_set_right():
    texts = [
        (50, 500, "Plan"),
        (150, 500, "Fee"),
        (50, 484, "Solo"),
        (200, 484, "$"),
        (240, 484, "9"),
    ]
    texts += [(50, 468, "Crew"), (200, 468, "$"), (234, 468, "24")]
    assert lines(placed(*texts)) == ["| Plan | Fee |", "| Solo | $9 |", "| Crew | $24 |"]


@pytest.mark.parametrize("align", ["top", "horizon"])
def test_wrapped_cells_stay_in_their_rows(align):
    rows = [
        ("Plan", "What it has", "Price"),
        ("Solo", "Exports to every format and a help desk on working days", "9"),
        (
            "Crew",
            "All of that and more besides, with a named manager and a long list of extras",
            "24",
        ),
        ("Free", "", "0"),
    ]
    cells = ", ".join(f"[{cell}]" for row in rows for cell in row)
    source = f"#table(columns: (3cm, 5cm, 2cm), align: {align}, {cells})\nThat is all."
    assert typeset(source) == [*(f"| {' | '.join(row)} |" for row in rows), "That is all."]


def test_justified_columns_are_not_a_table():
    source = "#set page(columns: 3, height: 12cm)\n#set par(justify: true)\n#lorem(200)"
    plain = typeset("#set text(hyphenate: false)\n#lorem(200)")
    assert " ".join(typeset(source)) == " ".join(plain)


def test_a_transcripts_line_numbers_do_not_break_its_sentences():
    said = [(str(n + 1), (NORTH * 6)[n]) for n in range(24)]
    assert " ".join(lines(placed(*grid(said, (50, 90))))) == " ".join(NORTH * 6)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("he", "אורך הגשר החדש הוא 412 מטרים והוא נפתח בשנת 2019."),
        ("he", "המחיר של iPhone 15 עלה ב-15% (לפי הדוח) עד 1,250.5 שקלים."),
        ("ar", "بلغ طول الجسر 412 مترا، وزاد (حوالي 12%) لا غير في عام 2019."),
        ("en", "The sign reads שלום עולם in Hebrew, 12 times."),
    ],
)
def test_right_to_left_text_is_in_reading_order(language, text):
    fonts = '("Libertinus Serif", "DejaVu Sans Mono")'
    assert typeset(f'#set text(lang: "{language}", font: {fonts})\n{text}') == [text]


def test_a_right_to_left_table_starts_on_the_right():
    source = '#set text(lang: "he")\n#table(columns: (3cm, 3cm), [עיר], [מחיר], [חיפה], [1,200])'
    assert typeset(source) == ["| עיר | מחיר |", "| חיפה | 1,200 |"]


def test_a_scans_first_pages_are_drawn_at_a_bounded_size():
    square = pdf(SCAN, SCAN, SCAN).replace(b"0 0 612 792", b"0 0 990 990")
    scan = render_scan(square, 2, 60)
    pictures = [Image.open(io.BytesIO(image)) for image in scan.images]
    assert (scan.page_count, [(p.format, max(p.size) // 10) for p in pictures]) == (
        3,
        [("JPEG", 160)] * 2,
    )
    assert pictures[0].convert("L").getextrema()[0] < 150  # the grey scan, on white


@pytest.mark.parametrize(
    ("body", "pages", "words"), [(pdf(SCAN), MAX_PAGES + 1, "1 to 20"), (b"%PDF-1.4", 1, "damaged")]
)
def test_a_scan_that_cannot_be_drawn_says_why(body, pages, words):
    with pytest.raises(ServiceError, match=words):
        render_scan(body, pages, 60)
