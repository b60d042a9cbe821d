"""Checking a draft: code, one verifier call and one repair."""

import pytest

from standins.model import Failure
from standins.world import FACT
from tests.replies import agrees, cites, statements, verifies, writes

PIERS = "The Tarn viaduct has 7 piers."
WRONG = "The Tarn viaduct has 9 piers."
REMOVED = "A part of the answer was removed"


@pytest.fixture
def world(world):
    world.publish_many(FACT, PIERS, count=2)
    world.replies["Verdicts"] = agrees
    return world


def mends(*numbers, text):
    return lambda call: {
        "lines": [{"n": n, "text": text, "cites": cites(call, PIERS)} for n in numbers]
    }


def texts(report):
    return [claim.text for claim in report.claims]


def test_one_verifier_call_sees_each_statement_over_its_own_quotes(world):
    world.replies["Draft"] = writes((FACT, FACT), (PIERS, PIERS), "In short:")
    world.ask(method="quick")
    (call,) = world.calls("Verdicts")
    assert statements(call) == [(1, FACT, [1, 2]), (2, PIERS, [3, 4]), (3, "In short:", [])]
    assert not world.calls("Repairs")


@pytest.mark.parametrize(
    ("line", "reason"),
    [(WRONG, "the figure 9 is not in the quote"), ("It has 7 golden piers.", "unsupported: no")],
)
def test_a_failed_line_is_repaired_in_its_place_and_no_other_changes(world, line, reason):
    world.replies |= {
        "Draft": writes((line, PIERS), (FACT, FACT)),
        "Verdicts": verifies(unsupported="golden"),
        "Repairs": mends(1, 2, 99, text=PIERS),
    }
    report = world.ask(method="quick")
    assert (texts(report), report.answered, report.notices) == ([PIERS, FACT], "yes", [])
    assert reason in world.calls("Repairs")[0].user
    assert [text for _, text, _ in statements(world.calls("Verdicts")[1])] == [PIERS]


@pytest.mark.parametrize(
    ("kind", "position", "is_told"),
    [("paragraph", 1, True), ("paragraph", 2, False), ("steps", 2, True)],
)
def test_there_is_one_repair_and_the_reader_hears_of_a_hole(world, kind, position, is_told):
    lines = [(FACT, FACT)]
    lines.insert(position - 1, (WRONG, PIERS))
    world.replies |= {"Draft": writes(*lines, kind=kind), "Repairs": mends(position, text=WRONG)}
    report = world.ask(method="quick")
    assert (texts(report), len(world.calls("Repairs"))) == ([FACT], 1)
    assert (REMOVED in str(report), report.answered == "partly") == (is_told, is_told)


@pytest.mark.parametrize("second", [[], ["supported", "unsupported"], ["unsupported", "supported"]])
def test_a_missing_or_double_verdict_drops_a_statement(world, second):
    verdicts = [{"n": 1, "verdict": "supported"}, *({"n": 2, "verdict": each} for each in second)]
    world.replies["Draft"] = writes((FACT, FACT), (PIERS, PIERS))
    world.replies["Verdicts"] = {"statements": verdicts}
    (claim,) = world.ask(method="quick").claims
    assert (claim.text, claim.label) == (FACT, "unconfirmed")  # it named no second quote


@pytest.mark.parametrize("verdict", ["supported", "follows", "unsupported"])
def test_text_that_cites_nothing_must_assert_nothing(world, verdict):
    slander = "Bechtel bribed the inspectors"
    world.replies["Draft"] = writes((FACT, FACT), f"{slander}.", gaps=["Payback time", slander])
    world.replies["Verdicts"] = verifies(**{verdict: slander})
    report = world.ask(method="quick")
    assert (report.gaps, slander in str(report)) == (["Payback time"], False)


def test_codes_doubts_go_to_the_verifier_who_settles_them(world):
    line = "The viaduct in France has 7 piers."
    world.replies["Draft"] = writes((line, PIERS))
    assert texts(world.ask(method="quick")) == [line]
    assert "Objection: the name France" in world.calls("Verdicts")[0].user


def test_a_long_answer_is_verified_in_batches(world):
    lines = [f"The viaduct is l{'o' * n}ng." for n in range(1, 46)]
    world.replies["Draft"] = writes(*((line, FACT) for line in lines))
    assert texts(world.ask(method="quick")) == lines
    sizes = [len(statements(call)) for call in world.calls("Verdicts")]
    assert (sum(sizes), 1 < len(sizes) < 45) == (45, True)


def test_without_a_verifier_only_the_pages_own_words_are_shown(world):
    world.replies |= {"Draft": writes(("It is 2,460 m.", FACT)), "Verdicts": Failure(400)}
    report = world.ask(method="quick")
    assert (report.status, report.method, texts(report)[0]) == ("partial", "quotes", FACT)
    assert "It is 2,460 m." not in str(report)
