import re

import pytest

from tests.world import FACT, QUESTION, filler, finding, honest
from twosource.agent.evidence.conflicts import clash

YES = {"reason": "", "verdict": "supported"}
OTHER = "The Tarn viaduct is 2,640 metres long."
PRICE = "What does the Acme Pro plan cost?"
METHODS = pytest.mark.parametrize("method", ["quick", "quotes"])


def writes(*sentences, **more):
    answer = [{"text": text, "findings": ids, "inferred": False} for text, ids in sentences]
    return {"answer": answer, "table": None, "more": [], "conflicts": [], "gaps": []} | more


def test_a_lone_figure_gets_a_search_of_its_own(world):
    world.publish("http://a.example/", FACT)
    world.publish("http://b.example/", f"Engineers agree. {FACT}", listed=False)
    world.find = lambda query: ["http://b.example/"] if "2,460" in query else world.hits
    report = world.ask(method="quick")
    assert report.claims[0].label == "confirmed"
    assert [source.url for source in report.sources] == ["http://a.example/", "http://b.example/"]


@METHODS
def test_subdomains_and_copies_confirm_nothing(world, method):
    story = [FACT, *map(filler, range(4))]
    for url in ("http://a.example/", "http://news.a.example/", "http://copy.example/"):
        world.publish(url, *story)
    report = world.ask(method=method)
    assert report.claims[0].label == "unconfirmed"
    assert "[unconfirmed]" in str(report)


def test_two_halves_from_two_sites_are_not_confirmed(world):
    world.publish("http://a.example/", FACT, published="2011-01-01")
    world.publish("http://b.example/", "The Tarn viaduct has 7 piers.", published="2026-01-01")
    both = "The Tarn viaduct is 2,460 metres long and has 7 piers."
    world.replies = {"Draft": writes((both, [1, 2])), "Verdict": YES}
    report = world.ask(method="quick")
    assert (report.claims[0].text, report.claims[0].label) == (both, "unconfirmed")
    assert "(as of 2011-01-01)" in str(report)


def test_a_vendors_own_page_is_named(world):
    world.publish("http://acme.example/", "The Acme Pro plan costs $49.")
    assert re.search(
        r"\(read \d{4}-\d\d-\d\d\) \[unconfirmed\] \(vendor's own page\)", str(world.ask(PRICE))
    )


@METHODS
def test_both_values_are_shown_with_sources_and_dates(world, method):
    world.publish("http://a.example/", FACT, published="2026-03-01")
    world.publish("http://b.example/", OTHER, published="2026-02-01")
    report = world.ask(method=method)
    (conflict,) = report.conflicts
    sides = [report.claims[position] for position in conflict.claims]
    assert [(side.text, side.label) for side in sides] == [(FACT, "disputed"), (OTHER, "disputed")]
    shown = str(report).partition("Where sources disagree")[2]
    assert re.search(r"2,460.*a\.example.*2026-03-01\)\n.*2,640.*b\.example.*2026-02-01\)", shown)
    assert "[disputed]" in str(report).splitlines()[0]


@METHODS
@pytest.mark.parametrize("dated", ["2026-05-01", None])
def test_the_current_price_leads_and_the_old_one_is_dated(world, method, dated):
    old, new = "The Acme Pro plan costs $39 a month.", "The Acme Pro plan costs $49 a month."
    world.publish("http://blog.example/", old, published="2024-05-01")
    world.publish("http://acme.example/", new, published=dated)
    report = world.ask(PRICE, method=method)
    assert report.claims[0].text == new
    assert re.search(r"\$39.*\(as of 2024-05-01, older\)", str(report))


@pytest.mark.parametrize("verdict", ["contradicted", "unsupported"])
def test_a_conflict_without_figures_needs_the_verifier(world, verdict):
    world.publish("http://a.example/", "The Tarn viaduct was designed by Eiffage.")
    world.publish("http://b.example/", "Credit for the viaduct goes to Vinci alone.")

    def verifier(call):
        crossed = "Eiffage" in call.user and "Vinci" in call.user
        return {"reason": "", "verdict": verdict} if crossed else YES

    world.replies["Verdict"] = verifier
    world.replies["Draft"] = lambda call: honest(call) | {"conflicts": [[1, 2], [1, 99]]}
    report = world.ask("Who designed the Tarn viaduct?", method="quick")
    assert len(report.conflicts) == (verdict == "contradicted")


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
    pair = finding(a), finding(b, "http://b.example/")
    assert clash(*pair, QUESTION if a == FACT else "What does the plan cost?") != "plain"


def test_one_agreeing_figure_does_not_hide_a_conflict():
    text = "The viaduct is {} metres long and 343 metres high."
    pair = finding(text.format("2,460")), finding(text.format("2,640"), "http://b.example/")
    assert clash(*pair, "Tell me about the viaduct") == "plain"


def test_code_does_the_sums(world):
    world.publish("http://a.example/", "The Acme Pro plan costs $49 a month.")
    sums = ["${= 49 * 12}", "{= 59 * 12}", "{= 49 * 12} million"]
    world.replies["Verdict"] = YES
    world.replies["Draft"] = writes(*((f"The Pro plan costs {each} a year.", [1]) for each in sums))
    report = world.ask(PRICE, method="quick")
    first = report.claims[0]
    assert (first.text, first.label) == ("The Pro plan costs $588 a year.", "calculated")
    assert re.search(r"\(\$?49 × 12\).*\[calculated\] \[unconfirmed\]", str(report))
    assert len(report.rejected) == 2


def test_a_conclusion_is_labelled_and_adds_nothing(world):
    world.publish("http://a.example/", FACT)
    texts = ["The viaduct is long for a walk.", "The viaduct is a 30 minute walk."]
    answer = [{"text": text, "findings": [1], "inferred": True} for text in texts]
    world.replies = {"Verdict": YES, "Draft": writes() | {"answer": answer}}
    report = world.ask(method="quick")
    assert (report.claims[0].text, report.claims[0].label) == (texts[0], "inferred")
    assert [rejected.text for rejected in report.rejected] == texts[1:]
