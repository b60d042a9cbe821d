"""A lead's name, address and contacts, from pages as companies write them."""

import re

import pytest

from standins import leadworld as web

URL = "http://tarnwerk.example/blog/1"
SHOP = "We are sure that this is an online shop in Austria."


@pytest.fixture
def lead(world, desk):
    """Return the answer and the sheet's row for one page, and what a reader says of it."""

    def search(body, title="Blog", **said):
        page = f"<title>{title}</title><p>{SHOP}</p><p>It has 30 employees.</p>{body}"
        world.web.add(URL, f"<!doctype html><html>{page}</html>")
        world.find = lambda query: [URL]
        world.replies["CompanyReading"] = lambda call: web.read(call) | said
        world.replies["Supported"] = {"supported": list(range(30))}
        return desk.run("1").markdown, desk.rows(is_short=True)["tarnwerk.example"]

    return search


@pytest.mark.parametrize(
    ("title", "body", "said", "name"),
    [
        ("Cheap Boots Graz", "", "Cheap Boots Graz", "tarnwerk.example"),
        ("www.tarnwerk.example", "", "www.tarnwerk.example", "tarnwerk.example"),
        ("Welcome to Tarnwerk Boots", "", "Tarnwerk Boots", "Tarnwerk Boots"),
        ("Cheap Boots | Tarn Outfitters", "", "Tarn Outfitters", "Tarn Outfitters"),
        ("Strategy, Boots and Other Gear with TarnWerk!", "", "", "TarnWerk"),
        ("Blog", "{filler}<p>Why TarnWerk?</p>", "TarnWerk", "TarnWerk"),
    ],
)
def test_names(lead, title, body, said, name):
    filler = "".join(f"<p>Boots of model {n} {'last and ' * 9}last.</p>" for n in range(60))
    assert lead(body.format(filler=filler), title, name=said)[1]["Company name"] == name


@pytest.mark.parametrize(
    "lines",
    [
        ("12 Kiln Rd", "Suite 5", "Oakby, OR 97224"),
        ("12 Kiln Rd", "#500", "Oakby, OR 97224"),
        ("12 Kiln Rd", "Oakby", "OR", "97224"),
    ],
)
def test_an_address_over_several_lines(world, lead, lines):
    filler = "".join(f"<p>Boots of model {n} {'last and ' * 9}last.</p>" for n in range(60))
    address = {"street": "12 Kiln Rd", "city": "Oakby", "state": "OR", "postal_code": "97224"}
    _, row = lead(filler + "".join(f"<p>{line}</p>" for line in lines), address=address)
    columns = ("Street address", "City", "State/Region", "Postal code")
    assert [row[name] for name in columns] == list(address.values())


def test_a_quote_has_no_marks_of_ours_and_an_exclusion_cites_its_own(desk, lead):
    answers = [
        {"number": 1, "verdict": "yes", "quotes": ["Graz 8010"]},
        {"number": 2, "verdict": "yes", "quotes": ["has 30 employees"], "amount": "30"},
        {"number": 4, "verdict": "no", "quotes": [SHOP]},
    ]
    said, _ = lead("<h3>Our shop</h3><ul><li>8010 Graz 8010</li></ul>", answers=answers)
    assert "yes, “Our shop 8010 Graz 8010”" in said
    quote = desk.rows()["tarnwerk.example"]["Must have: online shops in Austria (quote)"]
    assert quote == "Our shop\n8010 Graz 8010"
    assert re.search(r"agencies: ruled out \[\[1\]\]", said)


def test_contacts_that_are_only_linked(lead):
    targets = ("mailto:jo@tarnwerk.example", "mailto:sales@tarnwerk.example?subject=Hi", "/form")
    _, row = lead("".join(f'<a href="{url}">Contact us</a> ' for url in targets))
    assert row["Email"] == "sales@tarnwerk.example"
    assert row["Contact page"] == "http://tarnwerk.example/form"
    assert row["Website URL"] == "http://tarnwerk.example/"


@pytest.mark.parametrize(
    ("value", "is_kept"),
    [
        ("Slot-Bee", True),
        ("SlotBee (for bookings)", True),
        ("SlotBee 9", False),
        ("Calendo", False),
    ],
)
def test_a_column_is_answered_from_a_links_domain(world, desk, lead, value, is_kept):
    lead('<a href="http://tarnwerk.myslotbee.example/">Book now</a>')
    world.replies["ColumnValue"] = {"value": value, "quote": "Book now → myslotbee.example"}
    desk.run("column which tool?", "column")
    assert desk.rows(is_short=True)["tarnwerk.example"]["which tool?"] == (value if is_kept else "")
