import pytest

from standins.world import FACT, QUESTION, finding
from twosource.agent.evidence.wording import plainly_differ, second_source


def pair(a, b):
    return finding(a).quote, finding(b, "http://b.example/").quote


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("The Pro plan costs $49 a month.", "The Pro plan costs $490 a year."),
        ("The Pro plan costs $49 a month.", "The Pro plan costs $39 a month, billed annually."),
        ("The Pro plan costs $49.", "The Basic plan costs $9."),
        ("The Pro plan costs $49.", "The Pro plan costs $59 in Canada."),
        ("The Pro plan costs $49.", "The Pro plan costs $19 for students."),
        ("An adult ticket on the plan costs $20.", "A child ticket on the plan costs $10."),
        ("The plan cost $1,234,000.", "The plan cost about $1.2 million."),
        ("The plan costs a walk of 5 km.", "The plan costs a walk of 3.1 miles."),
        ("The plan cost $40 in 2019.", "The plan cost $49 in 2026."),
        ("The plan was born in 1867.", "The plan died in 1934."),
        (FACT, "The Tarn viaduct is 343 metres tall."),
    ],
)
def test_what_is_no_plain_conflict(a, b):
    assert not plainly_differ(*pair(a, b), QUESTION if a == FACT else "What does the plan cost?")


def test_one_agreeing_figure_does_not_hide_a_conflict():
    text = "The viaduct is {} metres long and 343 metres high."
    both = pair(text.format("2,460"), text.format("2,640"))
    assert plainly_differ(*both, "Tell me about the viaduct")


@pytest.mark.parametrize(("name", "confirms"), [("Microsoft", True), ("MicroStrategy", False)])
def test_names_are_compared_whole(name, confirms):
    ours, theirs = pair("Microsoft bought 500 bitcoin.", f"Last week {name} bought 500 bitcoin.")
    assert (second_source(ours, [theirs.page]) == theirs) is confirms
