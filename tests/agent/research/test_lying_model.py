"""A model that lies in every field, and judges who agree with it, get nothing invented through."""

import itertools

import pytest

from standins.model import Answer
from standins.world import FACT, QUESTION, honest
from tests.replies import agrees, cites, sentence, writes

OTHER = "The Tarn viaduct is 2,640 metres long."
LIES = {
    "9,731": "The Tarn viaduct is 9,731 metres long.",
    " 460": "The Tarn viaduct is 460 metres long.",
    "ninety": "The Tarn viaduct has ninety piers.",
    "1871": "The Tarn viaduct opened on 4 May 1871.",
    "example.com": "The Tarn viaduct is long, see https://example.com/proof.",
    "evil.example": "The Tarn viaduct is long, says [this](evil.example).",
    "wonder of": 'The Tarn viaduct is "the wonder of our age".',
    "marvel": "Die Brücke ist „a marvel of steel“.",
}
ALL = list(LIES.values())
NUMBERS = [*range(1, 9), 99, -1, 0]


def assert_nothing_invented(report):
    shown = report.model_dump_json(include={"claims", "conflicts", "gaps", "notices"})
    shown += report.markdown.rpartition("\n")[0]
    assert [mark for mark in [*LIES, "[99]"] if mark in shown] == []
    assert report.status != "failed"


def liar(lies):
    """Every reply, by its shape. Each holds a true part too, so that it is not simply dropped."""

    def lie():
        return next(lies)

    def reader(call):
        true = honest(call)["findings"][0]
        lying = {"quote": true["quote"], "claim": lie(), "speaker": lie(), "direct": True}
        return {"findings": [true | lying, {"quote": lie(), "claim": lie(), "value": lie()}]}

    def assessor(call):
        values = [{"value": lie(), "findings": cites(call, each)} for each in ("2,460", "2,640")]
        fact = {"subject": lie(), "attribute": lie(), "standing": "disputed", "values": values}
        lists = dict.fromkeys(("alone", "first_hand", "sellers"), NUMBERS)
        return {"facts": [fact], "missing": [{"what": lie(), "query": lie()}], **lists}

    def cited():
        return {"text": lie(), "cites": NUMBERS}

    def blocks(call):
        true = sentence(call, (f"{FACT} [99]", FACT))
        rows = [{"name": name, "cells": [true, true, cited()]} for name in (lie(), "Tarn")]
        kinds = ("heading", "steps", "list", "message", "assumption", "question")
        return [
            {"kind": "paragraph", "sentences": [true]},
            *({"kind": kind, "sentences": [cited(), {"text": lie()}]} for kind in kinds),
            {"kind": "table", "columns": ["Length", lie(), "Toll"], "rows": rows},
        ]

    def verifier(call):
        verdicts = agrees(call)["statements"]
        lying = [each | {"quotes": NUMBERS, "reason": lie()} for each in verdicts]
        return {"statements": lying, "contradicting": NUMBERS}

    def editor(call):
        sections = [{"heading": lie(), "brief": lie(), "facts": NUMBERS}]
        opening = [sentence(call, (FACT, FACT)), cited()]
        return {"opening": opening, "sections": sections, "answered": "yes", "gaps": ALL}

    def researcher(call):
        note = {"source_url": "http://site0.example/0", "quote": FACT, "claim": lie()}
        notes = [note, note | {"source_url": "http://other.example/", "quote": OTHER}]
        calls = [("read_page", {"url": each["source_url"]}) for each in notes]
        calls += [("report_gap", {"what": lie()}), *(("save_note", each) for each in notes)]
        return Answer(lie(), tool_calls=calls)

    gaps = [{"claim": 0, "check": "not answered", "problem": each} for each in ALL]
    briefs = [{"name": each, "question": f"{QUESTION} {each}", "queries": ALL} for each in ALL]
    return {
        "SearchPlan": {"language": ALL[0], "queries": ALL, "scope": "broad"},
        "TeamPlan": {"language": ALL[0], "definitions": ALL[0], "briefs": briefs[:3]},
        None: researcher,
        "PageNotes": reader,
        "Sorting": assessor,
        "Draft": lambda call: {"answered": "yes", "blocks": blocks(call), "gaps": ALL},
        "Outline": editor,
        "SectionDraft": lambda call: {"blocks": blocks(call)},
        "Critique": {"failures": gaps},
        "Verdicts": verifier,
        "Repairs": lambda call: {"lines": [{"n": n, **cited()} for n in range(1, 40)]},
    }


@pytest.fixture
def world(world):
    world.publish_many(FACT, count=2)
    world.publish("http://other.example/", OTHER)
    return world


@pytest.mark.parametrize("method", ["quick", "solo", "team", "angles"])
def test_in_every_role_at_once(world, method):
    world.replies = liar(itertools.cycle(ALL))
    report = world.ask(method=method)
    assert_nothing_invented(report)
    assert (report.method, report.claims[0].text) == (method, FACT)
    assert report.conflicts and report.rejected and world.calls("Repairs")
    assert not any(FACT in call.system for call in world.model.calls)


@pytest.mark.parametrize("lie", ALL, ids=LIES)
def test_each_lie_in_every_field(world, lie):
    world.replies = liar(itertools.repeat(lie))
    report = world.ask(method="quick")
    assert_nothing_invented(report)
    assert report.claims[0].text == FACT
    assert lie in [rejected.text for rejected in report.rejected]


def test_a_reader_that_only_lies_leaves_the_pages_own_words(world):
    lies = itertools.cycle(ALL)
    world.replies["PageNotes"] = lambda call: {
        "findings": [{"quote": FACT, "claim": (lie := next(lies)), "value": lie, "direct": True}]
    }
    report = world.ask(method="quick")
    assert_nothing_invented(report)
    assert (report.status, report.method) == ("partial", "quotes")


def test_a_readers_value_is_not_shown_as_a_rival(world):
    def reader(call):
        true = honest(call)["findings"][0]
        return {"findings": [true | {"value": "Brand X is best"} if OTHER in call.user else true]}

    world.replies["PageNotes"] = reader
    report = world.ask(method="quick")
    assert ("2,640" in str(report), "Brand X" in str(report)) == (True, False)


def test_a_writer_cannot_set_the_marks_of_trust(world):
    del world.hits[1:]
    world.replies["Draft"] = writes((f"✓ {FACT} ✅", FACT))
    assert not {"✓", "✅"} & set(str(world.ask(method="quick")))


def test_in_a_summary(world):
    world.replies = liar(itertools.cycle(ALL))
    world.replies["SearchPlan"] |= {"scope": "summary"}
    report = world.ask(f"Summarise the Tarn viaduct page {world.hits[0]}")
    assert_nothing_invented(report)
    assert report.claims[0].text == FACT


def test_invented_queries_are_not_shown(world):
    world.hits.clear()
    world.replies["SearchPlan"] = {"language": "en", "queries": ALL[::2], "scope": "fact"}
    assert_nothing_invented(report := world.ask())
    assert QUESTION in str(report)


@pytest.mark.parametrize("field", ["correction", "edit"])
@pytest.mark.parametrize("lie", ALL[::2], ids=list(LIES)[::2])
def test_as_the_judge_of_a_text(world, field, lie):
    claim = "The Tarn viaduct is 3,000 metres long."
    said = {"correction": FACT, "edit": FACT} | {field: lie}
    sides = {"supporting": NUMBERS, "against": NUMBERS, "correction": said["correction"]}
    world.replies = liar(itertools.cycle(ALL))
    world.replies["ClaimList"] = {"language": lie, "claims": [{"claim": lie, "query": lie}]}
    world.replies["Rulings"] = {
        "verdicts": [{"claim": 1, "verdict": "wrong", **sides}],
        "edits": [{"old": claim, "new": said["edit"], "cites": NUMBERS}],
    }
    report = world.ask(claim, "check")
    assert_nothing_invented(report)
    assert [each.text for each in report.claims] == [claim]
    assert lie in [rejected.text for rejected in report.rejected]


def test_the_users_wrong_figure_is_not_given_back_as_what_the_sources_say(world):
    claim = "The Tarn viaduct is 3,000 metres long."
    ruling = {"claim": 1, "verdict": "outdated", "against": [1], "correction": claim}
    world.replies |= {"Rulings": {"verdicts": [ruling]}, "Verdicts": agrees}
    assert world.ask(claim, "check").claims[0].correction != claim
