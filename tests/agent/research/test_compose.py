"""From facts to the answer that the reader sees: its shape, its labels and its conflicts."""

import re

import pytest

from standins.world import FACT, filler, honest
from tests.replies import agrees, block, reads, sentence, sorts, verifies, writes
from twosource import agent

OTHER = "The Tarn viaduct is 2,640 metres long."
PIERS = "The Tarn viaduct has 7 piers."
PRICE = "What does the Acme Pro plan cost?"
METHODS = pytest.mark.parametrize("method", ["quick", "quotes"])


def shown(report):
    """The report without its links."""
    return re.sub(r"\[(\[\d+\])\]\(\S+?\)", r"\1", str(report))


def test_a_lone_value_gets_a_search_of_its_own(world):
    world.publish("http://a.example/", FACT)
    world.publish("http://b.example/", f"Engineers agree. {FACT}", listed=False)
    world.replies["Sorting"] = sorts(("2,460 metres", FACT))
    world.find = lambda query: ["http://b.example/"] if "viaduct length" in query else world.hits
    report = world.ask(method="quick")
    assert report.claims[0].label == "confirmed"
    assert [source.url for source in report.sources] == ["http://a.example/", "http://b.example/"]


def test_a_page_that_was_read_confirms_what_its_reader_left_out(world):
    world.publish_many(FACT, count=2)
    world.replies["PageNotes"] = lambda call: (
        honest(call) if "site0" in call.user else {"findings": []}
    )
    assert world.ask(method="quick").claims[0].label == "confirmed"


@pytest.mark.parametrize("is_read", [True, False])
def test_another_subjects_value_confirms_nothing_though_every_model_says_so(world, is_read):
    world.publish("http://a.example/", FACT)
    world.publish("http://b.example/", FACT.replace("Tarn", "Orb"))
    world.replies |= {
        "PageNotes": lambda call: (
            honest(call) if is_read or FACT in call.user else {"findings": []}
        ),
        "Sorting": sorts(("2,460 metres", "2,460")),
        "Draft": writes((FACT, "2,460")),
        "Verdicts": agrees,
    }
    assert world.ask(method="quick").claims[0].label == "unconfirmed"


@METHODS
def test_subdomains_and_copies_confirm_nothing(world, method):
    story = [FACT, *map(filler, range(4))]
    for url in ("http://a.example/", "http://news.a.example/", "http://copy.example/"):
        world.publish(url, *story)
    report = world.ask(method=method)
    assert report.claims[0].label == "unconfirmed"
    assert "† 2,460 metres: unconfirmed" in str(report)


def test_two_halves_from_two_sites_are_not_confirmed(world):
    world.publish("http://a.example/", FACT, published="2011-01-01")
    world.publish("http://b.example/", PIERS, published="2026-01-01")
    both = "The Tarn viaduct is 2,460 metres long and has 7 piers."
    world.replies = {"Draft": writes((both, FACT, PIERS)), "Verdicts": agrees}
    report = world.ask(method="quick")
    assert (report.claims[0].text, report.claims[0].label) == (both, "unconfirmed")
    assert "has 7† piers. [1][2]" in shown(report)
    assert shown(report).count("unconfirmed") == 1
    assert "a.example, 2011-01-01" in shown(report)


@pytest.mark.parametrize(("site", "is_own"), [("acme", True), ("hospital", False)])
def test_first_hand_needs_the_subjects_own_site(world, site, is_own):
    world.publish(f"http://{site}.example/", "The Acme Pro plan costs $49.")
    world.replies["Sorting"] = sorts(("$49", "$49"), subject="Acme Pro", first_hand=[1])
    report = world.ask(PRICE)
    assert (report.claims[0].label, "its own site" in str(report)) == ("unconfirmed", is_own)


@METHODS
def test_both_values_are_shown_with_sources_and_dates(world, method):
    world.publish("http://a.example/", FACT, published="2026-03-01")
    world.publish("http://b.example/", OTHER, published="2026-02-01")
    report = world.ask(method=method)
    (conflict,) = report.conflicts
    sides = [report.claims[position] for position in conflict.claims]
    assert [(side.text, side.label) for side in sides] == [(FACT, "disputed"), (OTHER, "disputed")]
    assert "‡ 2,460 metres: sources disagree. One other page says 2,640 metres [2]." in shown(
        report
    )
    assert re.search(r"a\.example, 2026-03-01\n.*b\.example, 2026-02-01", str(report))


@pytest.mark.parametrize("named", [slice(None), slice(1)], ids=["all quotes", "its own quote"])
@pytest.mark.parametrize("metres", ["2,640", "2,470"])
def test_a_rival_is_printed_though_the_writer_cites_it_for_the_other_value(world, metres, named):
    world.publish("http://a.example/", FACT)
    world.publish("http://b.example/", FACT.replace("2,460", metres))
    world.replies["Draft"] = writes((FACT, "Tarn"))
    world.replies["Verdicts"] = lambda call: {
        "statements": [v | {"quotes": v["quotes"][named]} for v in agrees(call)["statements"]]
    }
    assert metres in shown(world.ask(method="quick"))


def test_near_amounts_are_confirmed_with_both_ends_shown(world):
    world.publish("http://a.example/", FACT)
    world.publish("http://b.example/", FACT.replace("2,460", "2,470"))
    report = world.ask(method="quick")
    assert "✓ 2,460 metres / 2,470 metres [2]: two independent sources, nearly" in shown(report)
    assert report.conflicts == []


@METHODS
@pytest.mark.parametrize("dated", ["2026-05-01", None])
def test_the_current_price_leads_and_the_old_one_is_dated(world, method, dated):
    old, new = "The Acme Pro plan costs $39 a month.", "The Acme Pro plan costs $49 a month."
    world.publish("http://blog.example/", old, published="2024-05-01")
    world.publish("http://acme.example/", new, published=dated)
    world.replies["Sorting"] = sorts(("$49", new), ("$39", old), standing="changed")
    report = world.ask(PRICE, method=method)
    assert (report.claims[0].text, report.claims[0].label) == (new, "unconfirmed")
    assert re.search(r"Earlier it was given as \$39.* \(2024-05-01\)", str(report))


def test_both_sides_of_an_opinion_are_shown(world):
    yes, no = "The Tarn viaduct is worth the detour.", "The Tarn viaduct is not worth a detour."
    world.publish("http://a.example/", yes)
    world.publish("http://b.example/", no)
    world.replies["Sorting"] = sorts(("yes", yes), ("no", no), standing="disputed")
    report = world.ask("Is the Tarn viaduct worth a detour?", "quick")
    assert f"\nSources disagree. One other page says “{no}” [2]" in shown(report)
    assert len(report.conflicts) == 1


@pytest.mark.parametrize("contradicting", [[2], [99]])
def test_the_verifier_can_find_a_conflict_that_the_assessor_missed(world, contradicting):
    world.publish("http://a.example/", "Eiffage designed the Tarn viaduct.")
    world.publish("http://b.example/", "Vinci alone designed the Tarn viaduct.")
    world.replies |= {
        "Sorting": sorts(("Eiffage", "Eiffage"), alone=[2]),
        "Draft": writes(("Eiffage designed it.", "Eiffage")),
        "Verdicts": lambda call: agrees(call) | {"contradicting": contradicting},
    }
    report = world.ask("Who designed the Tarn viaduct?", method="quick")
    assert len(report.conflicts) == ("Vinci" in shown(report)) == (contradicting == [2])


def test_code_does_the_sums(world):
    world.publish("http://a.example/", "The Acme Pro plan costs $49 a month.")
    sums = ["${= 49 * 13 * 12}", "{= 59 * 12}", "{= 49 * 12} million", "$7,645"]
    world.replies["Verdicts"] = agrees
    world.replies["Draft"] = writes(*((f"It costs {each} a year.", "$49") for each in sums))
    report = world.ask(f"{PRICE} We are 13 people.", method="quick")
    (claim,) = report.claims
    assert (claim.text, claim.label) == ("It costs $7,644 a year.", "calculated")
    assert (claim.formula, len(report.rejected)) == ("49 × 13 × 12 = 7,644", 3)
    assert claim.formula in world.calls("Verdicts")[0].user
    assert "†" in str(report)


def test_a_conclusion_is_labelled_and_adds_nothing(world):
    world.publish("http://a.example/", FACT)
    texts = ["The viaduct is long for a walk.", "The viaduct is a 30 minute walk."]
    world.replies["Draft"] = writes(*((text, FACT) for text in texts))
    world.replies["Verdicts"] = verifies(follows="walk")
    report = world.ask(method="quick")
    assert (report.claims[0].text, report.claims[0].label) == (texts[0], "inferred")
    assert [rejected.text for rejected in report.rejected] == texts[1:]


def test_each_kind_of_block_keeps_its_shape(world):
    world.publish_many(FACT, PIERS, count=2)

    def writer(call):
        row = {"name": "Tarn", "cells": [sentence(call, ("2,460 m", FACT)), sentence(call, "")]}
        blocks = [
            block(call, "Assuming the road bridge:", kind="assumption"),
            block(call, "Size", kind="heading"),
            block(call, (FACT, FACT), (PIERS, PIERS), kind="steps"),
            {"kind": "table", "columns": ["Viaduct", "Length", "Toll"], "rows": [row]},
            block(call, "Hi,", ("it has 7 piers.", PIERS), kind="message"),
            block(call, "Is it for a car or a lorry?", kind="question"),
            block(call, "Nothing below", kind="heading"),
        ]
        return {"answered": "yes", "blocks": blocks}

    world.replies |= {"Draft": writer, "Verdicts": agrees}
    assert shown(world.ask(method="quick")).split("\n\n")[:7] == [
        "Assuming the road bridge:",
        "**Size**",
        f"1. {FACT} [1][2]\n2. {PIERS} [1][2]",
        "|  | Length |\n| --- | --- |\n| Tarn | 2,460 m [1][2] |",
        "> Hi, it has 7 piers. [1][2]",
        "Is it for a car or a lorry?",
        "✓ 2,460 metres: two independent sources.",
    ]


def test_not_answered_never_looks_like_an_answer(world):
    world.publish_many(FACT, count=2)
    world.replies["Draft"] = writes((FACT, FACT), answered="no", gaps=["its width"])
    report = world.ask(method="quick")
    assert str(report).startswith("The pages read do not answer this directly.")
    assert (report.answered, report.gaps, "✓" in str(report)) == ("no", ["its width"], False)


def test_the_demo_shows_a_confirmed_a_single_source_and_a_conflicting_figure():
    report = agent.run(agent.Config(mock=True), "How long is the Larkmouth Bridge?")
    text = shown(report)
    assert "✓ 1,240 metres: two independent sources." in text
    assert re.search(r"\d[^.\n]*†", text.partition("\n")[0])
    (conflict,) = report.conflicts
    for position in conflict.claims:
        assert report.claims[position].label == "disputed"
        assert re.search(r"€?\d[\d,.]*\d", report.claims[position].text)[0] in text


@pytest.mark.parametrize(
    "other", ["Work on its ramps ended in 1951.", "1951</p><p>Ramps</p><p>They came last."]
)
def test_a_second_site_is_found_for_a_value_in_a_long_sentence(world, other):
    said = "Drivers, cyclists and walkers cross the windy gorge daily, using ramps from 1951."
    world.publish("http://a.example/", FACT, said)
    world.publish("http://b.example/", FACT, other)
    world.replies |= {
        "PageNotes": lambda call: reads(said, value="1951") if said in call.user else honest(call),
        "Draft": writes((said, said)),
        "Verdicts": agrees,
    }
    assert world.ask(method="quick").claims[0].label == "confirmed"


def test_a_factor_that_a_heading_has_by_chance_is_no_value_of_a_sum(world):
    price = "The Acme Pro plan costs $49 a month."
    world.publish("http://a.example/", price, title="12 best plans")
    world.publish("http://b.example/", f"Buyers agree. {price}")
    world.replies |= {"Draft": writes(("It is ${= 49 * 12} a year.", "$49")), "Verdicts": agrees}
    assert shown(world.ask(PRICE, method="quick")).startswith("It is $588 a year. [1][2]")


@pytest.mark.parametrize(("scope", "has_line"), [("broad", False), ("fact", True)])
def test_a_broad_answer_with_a_value_for_each_scope_has_no_tick_for_one(world, scope, has_line):
    world.publish_many(FACT, count=2)
    world.publish("http://other.example/", OTHER)
    world.replies |= {
        "SearchPlan": {"language": "en", "queries": [], "scope": scope},
        "Sorting": sorts(("2,460 metres", FACT), ("2,640 metres", OTHER), standing="scope"),
        "Draft": writes((FACT, FACT), (OTHER, OTHER)),
        "Verdicts": agrees,
    }
    assert ("✓" in str(world.ask(method="quick"))) == has_line


def test_without_an_answer_the_searches_are_named_and_a_dispute_keeps_its_rival(world):
    world.publish("http://a.example/", FACT)
    world.publish("http://b.example/", OTHER)
    world.replies["Draft"] = writes((FACT, FACT), answered="no")
    text = shown(world.ask(method="quick"))
    assert "Searched for: How long is the Tarn viaduct?; " in text
    assert "2,460 metres‡" in text and "One other page says 2,640 metres [2]" in text


@pytest.mark.parametrize(
    ("giving", "gaps"), [([2], []), ([3], ["its piers"]), ([9], ["its piers"])]
)
def test_a_gap_goes_if_a_statement_that_passed_gives_the_thing(world, giving, gaps):
    world.publish_many(FACT, PIERS, count=2)
    said = (FACT, FACT), (PIERS, PIERS), ("Its piers are red.", PIERS)

    def verifier(call):
        changes = {3: {"verdict": "unsupported"}, 4: {"verdict": "answered", "quotes": giving}}
        return {"statements": [v | changes.get(v["n"], {}) for v in agrees(call)["statements"]]}

    world.replies |= {
        "Draft": writes(*said, gaps=["its piers"]),
        "Verdicts": verifier,
        "Repairs": {"lines": []},
    }
    assert world.ask(method="quick").gaps == gaps
    assert f"a2 {PIERS}" in world.calls("Verdicts")[0].user


def test_answered_is_no_verdict_on_a_statement(world):
    world.publish_many(FACT, count=2)
    world.replies |= {
        "Draft": writes(("It is red.", FACT)),
        "Verdicts": {"statements": [{"n": 1, "verdict": "answered", "quotes": [1]}]},
    }
    assert "It is red" not in str(world.ask(method="quick"))
