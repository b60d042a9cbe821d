import pytest

from standins.world import quote
from twosource.agent.evidence.sums import work_out

QUOTES = [
    quote("Plans start at $14 per user per month."),
    quote("It costs $5,000–15,000 more, plus $1,000–1,900 for a charger."),
    quote("Owners save about $1,300 a year. The pier is 2,460 metres long."),
]
GIVEN = "We are a 23-person team."


@pytest.mark.parametrize(
    ("text", "finished"),
    [
        ("${= 14 * 23 * 12} a year", "$3,864 a year"),
        ("${ = 14 × 23 } a month", "$322 a month"),
        ("${= 5,000 + 1,000}–{= 15,000 + 1,900}", "$6,000–16,900"),
        ("{= (5000 + 1000) / 1300} to {= (15000 + 1900) / 1300} years", "4.62 to 13 years"),
        ("{= 2460 m to km} km", "2.46 km"),
        ("about {= 5000 / 1300} years", "about 3.8 years"),
        ("about {= 5000 / 1300} to {= 5000 / 1900} years", "about 3.8 to 2.6 years"),
        ("about ${= 14 / 12} a day", "about $1.17 a day"),
        ("about ${= 14 * 23 * 12} a year", "about $3,864 a year"),
        ("No sum {here}.", "No sum {here}."),
    ],
)
def test_code_puts_each_result_in_its_place(text, finished):
    worked = work_out(text, QUOTES, GIVEN)
    assert (worked.text, len(worked.rest)) == (finished, len(finished))
    assert not any(map(str.isdigit, worked.rest))
    assert all(each.formula.endswith(f" = {each.place.of(finished)}") for each in worked.sums)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("${= 14 * 37}", "37 is not in"),
        ("${= 14 * 12} million", "change its value"),
        ("${= 14 * 12},000", "change its value"),
        ("$9{= 14 * 12}", "change its value"),
        ("€{= 14 * 12}", "unit"),
        ("{= 2460 m to km} miles", "unit"),
        ("${= 14 * 12", "closing brace"),
        ("${= 14 * {= 23 * 12}}", "inside another"),
    ],
)
def test_a_sum_that_is_not_allowed_says_why(text, reason):
    with pytest.raises(ValueError, match=reason):
        work_out(text, QUOTES, GIVEN)
