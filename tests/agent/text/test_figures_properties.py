import random
from datetime import date, timedelta
from decimal import Decimal

import pytest
from babel.dates import format_date
from babel.numbers import format_compact_decimal, format_currency

from twosource.agent.text.figures import compare, find, lacks, missing

LOCALES = ["en_US", "en_IN", "de_DE", "de_CH", "fr_FR", "es_ES", "it_IT", "pt_BR", "ru_RU", "ja_JP"]


def altered(text, rng):
    index = rng.choice([i for i, char in enumerate(text) if char.isdigit()])
    return text[:index] + rng.choice("123456789".replace(text[index], "")) + text[index + 1 :]


def assert_held_until_altered(claim, evidence, rng):
    assert not missing(claim, evidence), (claim, evidence)
    assert missing(altered(claim, rng), evidence), (claim, evidence)


@pytest.mark.parametrize("locale", LOCALES)
def test_prices(locale):
    rng = random.Random(locale)
    for _ in range(60):
        value = Decimal(rng.randrange(1, 10 ** rng.randint(2, 11))) / 100
        assert_held_until_altered(
            f"€{value:,.2f}", format_currency(value, "EUR", locale=locale), rng
        )


@pytest.mark.parametrize("locale", LOCALES)
def test_scales(locale):
    rng = random.Random(locale)
    for _ in range(60):
        value = rng.randrange(101, 999) * 10 ** rng.randint(4, 8)
        text = format_compact_decimal(value, format_type="long", locale=locale, fraction_digits=2)
        assert_held_until_altered(f"{value:,}", text, rng)


@pytest.mark.parametrize("locale", LOCALES)
def test_dates(locale):
    rng = random.Random(locale)
    for _ in range(60):
        day = date(1900, 1, 1) + timedelta(rng.randrange(50_000))
        text = format_date(day, rng.choice(["long", "medium"]), locale)
        assert_held_until_altered(f"{day:%B} {day.day}, {day.year}", text, rng)


def test_any_text_holds_its_own_figures():
    rng = random.Random(0)
    parts = [*"0159,.-–/:$€%|\n(½万", " ", " ", "2019", "000", "May", "one", "million", "km", "to"]
    for _ in range(1500):
        text = "".join(rng.choices(parts, k=rng.randint(1, 10)))
        assert all(figure.text == text[figure.start : figure.end] for figure in find(text))
        assert not missing(text, text), text
        assert compare(text, text) != "different", text


def test_asking_for_one_figure_agrees_with_asking_for_all():
    rng = random.Random(0)
    parts = ["4-4", "4", "4 to 5", "$4", "5%", "3 May 2020", "2020", "GPT-4", "5 km", "about 5,000"]
    outcomes = set()
    for _ in range(300):
        claim, evidence = (", then ".join(rng.sample(parts, 3)) for _ in range(2))
        for figure in find(claim):
            outcomes.add(is_lacking := lacks(evidence, figure, claim))
            assert is_lacking == (figure in missing(claim, evidence)), (claim, evidence)
    assert outcomes == {True, False}
