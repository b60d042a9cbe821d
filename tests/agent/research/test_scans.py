"""A scanned PDF that the user gave is read by the model."""

import threading

import pytest

from standins.model import Failure
from standins.readers import SCAN, pdf
from standins.world import FACT, QUESTION, filler, quote
from twosource import agent
from twosource.agent import engine
from twosource.agent.errors import Suspended
from twosource.agent.evidence.independence import independent
from twosource.integrations.pages import ScanReading

URL = "http://scan.example/survey.pdf"
NOTICE = "survey.pdf is a scan. Its text is a model's reading"


def transcript(text):
    return {"sees_page": True, "markdown": text}


@pytest.fixture(params=["file", "link"])
def give(request, world, tmp_path):
    """Returns the question and the files that give a scan of so many pages."""
    world.replies["Transcript"] = lambda call: transcript(
        FACT if call.user == "Page 1." else filler(call.user)
    )

    def give(pages=2):
        if request.param == "link":
            world.web.add(URL, pdf(*[SCAN] * pages))
            return {"question": f"{QUESTION} {URL}"}
        (path := tmp_path / "survey.pdf").write_bytes(pdf(*[SCAN] * pages))
        return {"question": QUESTION, "files": [path]}

    return give


def said(world, **options):
    try:
        return str(world.ask(**options))
    except agent.UsageError as error:
        return str(error)


def test_a_scan_is_quoted_and_the_report_says_whose_reading_it_is(world, give):
    report = world.ask(**give())
    assert report.claims[0].evidence[0].quote == FACT
    assert (report.status, report.sources[0].title) == ("complete", "survey.pdf")
    assert f"{NOTICE}, which may have mistakes" in report.notices[0]
    assert [call.images[0][:2] for call in world.calls("Transcript")] == [b"\xff\xd8"] * 2
    assert report.usage.model_calls == len(world.model.calls)


def test_a_scan_is_no_second_source(world, give):
    world.publish("http://a.example/", FACT)
    assert [claim.label for claim in world.ask(**give()).claims] == ["unconfirmed"]


def test_a_scan_does_not_shut_out_two_other_sources():
    scan, *others = (
        quote(f"{FACT}\n{filler(name)}", FACT, url=f"http://{name}.example/") for name in "abc"
    )
    page = scan.page.model_copy(update={"scan": ScanReading(pages_read=1, page_count=1)})
    assert independent([scan.model_copy(update={"page": page}), *others]) == others


def test_pages_past_the_limit_or_not_read_are_counted(world, give):
    usual = world.replies["Transcript"]
    world.replies["Transcript"] = lambda call: "Sorry." if call.user == "Page 3." else usual(call)
    report = world.ask(**give(12))
    assert (len(world.calls("Transcript")), report.status) == (10, "partial")
    assert f"{NOTICE} of 9 of its 12 pages" in " ".join(report.notices)


def test_the_budget_ends_the_reading(world, give):
    report = world.ask(**give(10), max_steps=8)
    assert (len(world.calls("Transcript")) < 7, report.status) == (True, "partial")


@pytest.mark.parametrize("trouble", ["no model", "refuses images", "drops images", "blank"])
def test_a_scan_that_no_model_reads_is_refused(world, give, trouble):
    given = give()
    world.model.takes_images = trouble != "refuses images"
    world.replies["Transcript"] = {"sees_page": trouble == "blank", "markdown": ""}
    assert "It is a scanned or empty PDF" in said(world, **given, model=trouble != "no model")


def test_a_model_that_is_down_is_named_as_the_cause(world, give):
    given = give()
    world.replies["any"] = world.replies["Transcript"] = Failure(401)
    assert "OPENAI_API_KEY" in said(world, **given)


def test_a_scan_that_a_search_found_costs_no_call(world):
    world.web.add(URL, pdf(SCAN))
    world.hits.append(URL)
    assert "It is a scanned" in str(world.ask())
    assert not world.calls("Transcript")


def test_a_resumed_run_pays_for_no_page_twice(world, give):
    spec = engine.spec_for(config := world.config(), **give(3))
    suspend, resumed = threading.Event(), threading.Event()
    usual = world.replies["Transcript"]

    def hold_the_second(call):
        if call.user != "Page 1.":
            suspend.set()
            resumed.wait(10)
        return usual(call)

    world.replies["Transcript"] = hold_the_second
    with pytest.raises(Suspended):
        engine.perform(config, spec, suspend=suspend)
    resumed.set()
    assert engine.perform(config, spec).claims[0].evidence[0].quote == FACT
    assert [call.user for call in world.calls("Transcript")].count("Page 1.") == 1


def test_a_follow_up_keeps_the_reading_and_the_notice(world, give):
    agent.run(world.config(), **give(), conversation="c")
    world.replies["FollowUp"] = {"follows_up": True, "question": QUESTION}
    report = agent.run(world.config(), "And how long is it?", conversation="c")
    assert (NOTICE in report.notices[0], len(world.calls("Transcript"))) == (True, 2)
