import re

import pytest

from standins.model import Failure
from standins.world import filler
from tests.replies import agrees, cites

URL = "http://blog.example/trends"
TRENDS = [
    f"Trend {letter} raises pay by {n} percent." for n, letter in enumerate("ABCDEFGHJKL", 11)
]
TEXT = [part for trend in TRENDS for part in (trend, *(filler(f"{trend}{n}") for n in range(9)))]


def trends_in(call):
    return re.findall(r"Trend \w raises .*?percent\.", call.user)


def digest(call):
    return {"findings": [{"quote": each, "claim": each} for each in reversed(trends_in(call))]}


def summariser(call):
    sentences = [{"text": each, "cites": cites(call, each)} for each in trends_in(call)]
    return {"answered": "yes", "blocks": [{"kind": "steps", "sentences": sentences}]}


@pytest.fixture
def world(world):
    world.publish(URL, *TEXT)
    plan = {"language": "en", "scope": "summary", "queries": ["trends"]}
    world.replies = {
        "SearchPlan": plan,
        "PageNotes": digest,
        "Draft": summariser,
        "Verdicts": agrees,
    }
    return world


@pytest.mark.parametrize(
    ("method", "context", "source"),
    [(None, 100_000, "link"), ("quick", 8000, "link"), ("solo", 8000, "file")],
)
def test_all_is_read_in_order_and_nothing_is_searched(world, tmp_path, method, context, source):
    (file := tmp_path / "trends.txt").write_text("\n".join(TEXT))
    question, files = (f"Summarise {URL}", []) if source == "link" else ("Summarise this", [file])
    report = world.ask(question, method, files, context_tokens=context)
    assert [claim.text for claim in report.claims] == TRENDS
    assert (report.status, report.answered, world.search.queries) == ("complete", "yes", [])
    read = [call.user for call in world.calls("PageNotes")]
    assert (len(read) > 1) == (context == 8000)
    assert [each for each in " ".join(TEXT).split(". ") if each not in "".join(read)] == []
    assert not re.search("†|one source", str(report))


def test_a_part_that_was_not_read_is_said(world):
    world.replies["PageNotes"] = lambda call: (
        Failure(400) if TRENDS[0] in call.user else digest(call)
    )
    report = world.ask(f"Summarise {URL}", context_tokens=8000)
    assert (report.status, report.answered) == ("partial", "partly")
    assert re.search(r"Only \d of the text's \d parts were read", str(report))


def test_a_link_that_cannot_be_read_is_a_failure_and_starts_no_search(world):
    report = world.ask("Summarise http://gone.example/")
    assert (report.status, world.search.queries) == ("failed", [])
    assert "gone.example could not be read" in str(report)


def test_notes_that_do_not_fit_are_thinned_evenly_and_that_is_said(world):
    many = [f"Trend X raises pay by {n} percent." for n in range(101, 146)]
    world.publish(URL, *(f"{each} {filler(each)} {filler(n)}" for n, each in enumerate(many)))
    world.replies["Draft"] = lambda call: (
        Failure(413) if len(trends_in(call)) > 30 else summariser(call)
    )
    report = world.ask(f"Summarise {URL}", context_tokens=4000)
    texts = [claim.text for claim in report.claims]
    assert (len(texts), texts[0], texts[-1]) == (30, many[0], many[-1])
    assert (report.status, report.answered) == ("partial", "partly")
    assert "There was room to use only 30 of the 45 findings." in report.notices
