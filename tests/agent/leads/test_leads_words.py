"""What code makes of an audience, a request, feedback, a size and a contact."""

import pytest

from standins.world import page
from twosource import agent
from twosource.agent.leads import (
    audience,
    contacts,
    criteria,
    feedback,
    headcount,
    request,
)
from twosource.agent.leads.identity import Identity
from twosource.agent.report.markdown import render


def read(note):
    return [f"{each.kind} {each.text}" for each in criteria.parse(note)]


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        (
            "DACH online shops, 20-200 staff, hiring support, no agencies",
            "must DACH online shops|must 20-200 staff|must hiring support|exclude agencies",
        ),
        ("shops in Germany, Austria or Italy", "must shops in Germany, Austria or Italy"),
        (
            "no more than 1,000 staff; Shopify is a plus",
            "must no more than 1,000 staff|nice Shopify",
        ),
        ("We sell desks to schools, 20-200 staff", "must schools|must 20-200 staff"),
        ("fashion, beauty or sports shops", "must fashion, beauty or sports shops"),
        ("shops, no labs, gyms and bars", "must shops|exclude labs|exclude gyms and bars"),
        ("shops in Graz and no agencies", "must shops in Graz|exclude agencies"),
        ("no labs, gyms, or bars, vets", "exclude labs|exclude gyms|exclude bars|must vets"),
        (
            "# Ours\nWe sell desks. We sell to schools.\n## Exclude\n- gyms",
            "must schools|exclude gyms",
        ),
    ],
)
def test_criteria(note, expected):
    assert read(note) == expected.split("|")
    assert sorted(read(criteria.written(criteria.parse(note)))) == sorted(read(note))


@pytest.mark.parametrize(
    ("change", "there", "gone"),
    [
        ("also no resellers", "- agencies\n- resellers", "also"),
        ("drop the hiring requirement", "- 20-200 staff", "hiring"),
        ("Austrian instead of DACH", "- Austrian shops", "DACH"),
        ("50-500 employees", "- 50-500 employees", "20-200"),
        ("make hiring optional", "**Nice to have**\n\n- hiring support", "optional"),
    ],
)
def test_amending(change, there, gone):
    config = agent.Config()
    audience.save(config, "c", "DACH shops, 20-200 staff, hiring support, no agencies")
    audience.amend(config, "c", change)
    shown = render(audience.show(config, "c"))
    assert there in shown and gone not in shown


def test_a_new_audience_quotes_the_one_it_replaces():
    config = agent.Config()
    assert "replaces" not in render(audience.save(config, "c", "dentists in Graz"))
    assert "replaces" not in render(audience.amend(config, "c", "no chains"))
    assert "It replaces: dentists in Graz" in render(
        audience.save(config, "c", "engagement trends")
    )


def test_a_wrong_audience_leaves_the_saved_one(tmp_path):
    config, path = agent.Config(), tmp_path / "audience.md"
    path.write_text("# Audience\n\n- <b>dentists</b>\n\n## Exclude\n\n- chains\n")
    shown = render(audience.save_file(config, "c", path))
    assert shown.endswith("**Exclude**\n\n- chains")
    for change, text in [
        (audience.save, "no agencies"),
        (audience.save, "x" * 5000),
        (audience.amend, "drop bakeries"),
    ]:
        with pytest.raises(agent.UsageError):
            change(config, "c", text)
    assert shown.endswith(render(audience.show(config, "c")))


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("find me 20 leads in Austria", "leads 20 in Austria"),
        ("find 20 companies that fit my audience", "leads 20"),
        ("find leads for my audience in Vienna", "leads in Vienna"),
        ("find me ten more leads", "more 10"),
        ("25 leads", "leads 25"),
        ("more leads in a cable", None),
        ("find companies that make chips", None),
        ("Can you get us some new leads?", "leads"),
        ("What leads to inflation?", None),
        ("find leads for a multimeter", None),
    ],
)
def test_plain_requests(text, question):
    assert request.wanted(text) == question


def test_a_size_is_no_count():
    assert request.parse("25 hiring in Vienna") == (25, "hiring in Vienna")
    assert request.parse("20 to 50 staff") == (None, "20 to 50 staff")
    assert request.parse("leads more than 50 staff") == (None, "more than 50 staff")
    assert request.parse("more leads") == (None, "")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3 and 7 are resellers", ((3, 7), "resellers")),
        ("not 4", ((4,), "")),
        ("#2 is an agency.", ((2,), "agency")),
        ("drop 1-3, 9", ((1, 2, 3, 9), "")),
        ("3 is not a good fit", ((3,), "not a good fit")),
        ("3 is a reseller, 7 is too big", ((3, 7), "reseller")),
        ("3 is great but 7 is a reseller", ((7,), "reseller")),
        ("3 und 7 sind Händler", ((3, 7), "Händler")),
        ("3 is no longer interesting", ((3,), "no longer interesting")),
        ("3 and 7 are great", None),
        ("3 is my favourite", None),
        ("3 is not bad", None),
        ("3 is amazing", None),
        ("3 and 7 are keepers", None),
        ("2 is what I want, find more like it", None),
        ("7 is a prime?", None),
        ("not 4 but 5 wheels", None),
    ],
)
def test_feedback(text, expected):
    assert feedback.understand(text) == expected


@pytest.mark.parametrize(
    ("quote", "size"),
    [
        ("Founded in 1999, we are a team of 45.", "fits"),
        ("Rund 1.200 Mitarbeiterinnen", "too large"),
        ("Employees: 51-200", "fits"),
        ("fewer than 10 people", "too small"),
        ("11-50 employees", None),
        ("over 150 employees", None),
        ("We have 80 products.", None),
    ],
)
def test_sizes(quote, size):
    assert headcount.compare(headcount.asked("20-200 staff"), quote) == size


def test_only_business_contacts():
    found = page(
        "Tel.: 05191 / 12 34-5, Fax: +49 5191 999999\nMobil: +49 171 1234567\nHRB 12345678\n"
        "Call 01.02.2026\njo.lee@a.example or info [at] a.example"
    )
    assert [each.value for each in contacts.phones(found)] == ["05191 / 12 34-5"]
    assert [each.value for each in contacts.emails(found)] == ["info@a.example"]


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("Tel. 030 1234567 / 030 7654321", ["030 1234567", "030 7654321"]),
        ("Phone: +44 (0)20 7946 0958", ["+44 (0)20 7946 0958"]),
        ("Call (212) 736-5000 today", ["(212) 736-5000"]),
        ("Order 123-456-7890 has shipped. Growth was +1 234 567.", []),
    ],
)
def test_phone_numbers(text, numbers):
    assert [each.value for each in contacts.phones(page(text))] == numbers


def test_twins_and_namesakes():
    one = Identity(name="Tarn", domain="tarn.de", phones=("1",))
    assert one.is_same(Identity(name="Tarn", domain="tarn.com", links=("tarn.de",)))
    assert one.is_same(Identity(name="Tarn Inc.", domain="tarn.com", phones=("1",)))
    assert not one.is_same(Identity(name="Tarn", domain="tarn.com", phones=("2",)))
