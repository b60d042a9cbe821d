import pytest

from twosource.agent.text.figures import compare, differences, find, missing

TABLE = "Year | Revenue ($ millions) | Staff | Margin %\n2024 | 1.2 | 340 | 15"


@pytest.mark.parametrize(
    ("text", "figures"),
    [
        ("No one saw ein Haus, as one may.[1][2, 3]", []),
        ("iPhone 17, GPT-4o, COVID-19, v3.11.7", ["iPhone 17", "GPT-4o", "COVID-19", "v3.11.7"]),
        ("From 20-200 at -5 °C in March 2026", ["20", "200", "-5 °C", "March 2026"]),
        ("٤٩ € or two hundred and six km", ["٤٩ €", "two hundred and six km"]),
    ],
)
def test_finds_figures_as_written(text, figures):
    assert [figure.text for figure in find(text)] == figures


@pytest.mark.parametrize(
    ("claim", "evidence"),
    [
        ("€1,200.50", "1.200,50 €"),
        ("$1.2 million", "US$1.2M"),
        ("2 trillion euros", "Das sind 2 Billionen Euro"),
        ("1 trillion", "Das ist eine Billion"),
        ("120 million", "1億2000万人"),
        ("3.5 million rubles", "3,5 млн руб."),
        ("$3 million", "$3 to $5 million"),
        ("20% and 30%", "20-30 percent"),
        ("in 2020", "the 2019–20 season"),
        ("two-thirds", "2/3"),
        ("a quarter of them", "25%"),
        ("2.5 million", "two and a half million"),
        ("500,000", "half a million"),
        ("21st", "twenty-first"),
        ("23 people", "dreiundzwanzig Leute"),
        ("March 5, 2026", "am 5. März 2026"),
        ("5 de marzo de 2026", "2026年3月5日"),
        ("March 2026", "2026-03-05"),
        ("March 5, 2026", "It opened on 5 March.\n2026-03-09"),
        ("3 pm", "15:00 Uhr"),
        ("about 20,000 ft", "20,310 feet"),
        ("over 1 million", "1,043,000"),
        ("nearly $50", "$49"),
        ("20310 feet", "20,310 ft"),
        ("$1.2 million, 340 staff and 15% in 2024", TABLE),
        ("$49", "Price (USD)\nPro 49"),
        ("€4.5 billion", "Umsatz in Mio. €\n4.500 ist der Wert"),
        ("GPT-4o in Q3", "gpt4o in the third quarter"),
        ("It has 49 staff", "Heute hat die Firma 49 Mitarbeiter"),
    ],
)
def test_evidence_holds_the_value(claim, evidence):
    assert find(claim)
    assert missing(claim, evidence) == []


@pytest.mark.parametrize(
    ("claim", "evidence"),
    [
        ("49", "149"),
        ("1.2", "1.2 million"),
        ("1.2 million", "1.2"),
        ("5", "-5"),
        ("-200", "20-200"),
        ("5%", "5"),
        ("5", "5%"),
        ("5%", "5 percentage points"),
        ("$49", "€49"),
        ("5 km", "5 miles"),
        ("5 people", "5 years"),
        ("2 offices", "1. Staff\n2. Offices"),
        ("5 people", "on 5 March 2026"),
        ("It has 2026 employees", "2026-03-05"),
        ("March 1, 2026", "March 2026"),
        ("March 2026", "March 2025 and June 2026"),
        ("20,000 ft", "20,310 ft"),
        ("over $50", "$49"),
        ("over 500", "nearly 500"),
        ("about 100", "149"),
        ("1.2 kg", "Das Auto ist 1.200 kg schwer"),
        ("1,200 kg", "The mass is 1.200 kg"),
        ("340 million staff", TABLE),
        ("$1.2", TABLE),
        ("iPhone 17", "iPhone 16 has 17 colours"),
        ("17 colours", "iPhone 17"),
        ("GPT-4", "GPT-4o"),
        ("Python 3.1", "Python 3.10"),
        ("3 offices", "It has offices.[3]"),
    ],
)
def test_evidence_lacks_the_value(claim, evidence):
    assert len(missing(claim, evidence)) == 1


@pytest.mark.parametrize(
    ("a", "b", "verdict"),
    [
        ("20,310 ft", "6,190 m", "same"),
        ("20,310 ft", "6.2 km", "same"),
        ("1.2 million people", "1,234,567 people", "same"),
        ("$20-30", "$25", "same"),
        ("March 2026", "5 March 2026", "same"),
        ("$49 a month", "$490 a year", "unrelated"),
        ("$49", "€45", "unrelated"),
        ("5 km", "5 miles", "unrelated"),
        ("500 staff in 2020", "700 staff in 2024", "unrelated"),
        ("500 staff", "12 offices", "unrelated"),
        ("It is tall", "20,310 ft", "unrelated"),
        ("$49", "$50", "different"),
        ("20,310 ft", "20,237 feet", "different"),
        ("500 staff in 2024", "700 staff in 2024", "different"),
        ("Founded in 1998", "Founded in 1999", "different"),
    ],
)
def test_compares_in_either_order(a, b, verdict):
    assert compare(a, b) == compare(b, a) == verdict
    assert bool(differences(a, b)) == (verdict == "different")


def test_one_figure_does_not_vouch_for_both_ends_of_a_pair():
    assert missing("It ended 4-4.", "It ended 5-4.")
    assert not missing("It ended 4-4.", "The score was 4-4.")
