"""What code makes of a request, an amount, a contact and two sites."""

import pytest

from standins.world import page
from twosource.agent.leads import amounts, contacts, request
from twosource.agent.leads.criteria import Criterion
from twosource.agent.leads.identity import Identity


def test_a_size_is_no_count():
    assert request.parse("25 hiring in Vienna") == (25, "hiring in Vienna")
    assert request.parse("20 to 50 staff") == (None, "20 to 50 staff")
    assert request.parse("leads more than 50 staff") == (None, "more than 50 staff")
    assert request.parse("more leads") == (None, "")


@pytest.mark.parametrize(
    ("amount", "size"),
    [
        ("45", "fits"),
        ("Rund 1.200", "too large"),
        ("51-200", "fits"),
        ("50+", "fits"),
        ("fewer than 10", "too small"),
        ("11-50", None),
        ("over 150", None),
        ("many", None),
    ],
)
def test_amounts(amount, size):
    assert amounts.compare(Criterion(kind="must", text="staff", low=20, high=200), amount) == size


def test_only_business_contacts():
    found = page(
        "Tel.: 05191 / 12 34-5, Fax: +49 5191 999999\nMobil: +49 171 1234567\nHRB 12345678\n"
        "Call 01.02.2026\njo.lee@a.example or info [at] a.example",
        url="http://a.de/",
    )
    assert [each.value for each in contacts.phones(found)] == ["+49519112345"]
    assert [each.value for each in contacts.emails(found)] == ["info@a.example"]


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("Tel. 030 1234567 / 030 7654321", ["+49301234567", "+49307654321"]),
        ("Phone: +44 (0)20 7946 0958", ["+442079460958"]),
        ("Call (212) 736-5000 today", ["+12127365000"]),
        ("Order 123-456-7890 has shipped. Growth was +1 234 567.", []),
    ],
)
def test_phone_numbers(text, numbers):
    assert [each.value for each in contacts.phones(page(text, "http://a.de/"))] == numbers


def test_twins_and_namesakes():
    one = Identity(name="Tarn", domain="tarn.de", phones=("1",))
    assert one.is_same(Identity(name="Tarn", domain="tarn.com", links=("tarn.de",)))
    assert one.is_same(Identity(name="Tarn Inc.", domain="tarn.com", phones=("1",)))
    assert not one.is_same(Identity(name="Tarn", domain="tarn.com", phones=("2",)))
