import threading
import time
from datetime import date

import pytest

from tests.command import twosource
from tests.standins.model import NO_CREDIT, OVERFLOW, Answer, Failure
from tests.world import FACT, QUESTION, filler, honest
from twosource import agent
from twosource.storage import open_database, runs, sources

YES = {"reason": "", "verdict": "supported"}


def notes(claim, quote=FACT):
    return {"summary": "", "findings": [{"quote": quote, "claim": claim}]}


def draft(*texts, findings=(1,), **more):
    answer = [{"text": text, "findings": list(findings), "inferred": False} for text in texts]
    return {"answer": answer, "table": None, "more": [], "conflicts": [], "gaps": []} | more


def test_answers_first_then_sources_then_the_bill(world):
    world.publish_many(FACT)
    report = world.ask(method="quick")
    assert (report.status, report.method, report.notices) == ("complete", "quick", [])
    assert str(report).startswith(f"{FACT} [[1]](http://site0.example/0")
    assert [(claim.text, claim.label) for claim in report.claims] == [(FACT, "confirmed")]
    assert [evidence.quote for evidence in report.claims[0].evidence] == [FACT, FACT]
    assert [source.number for source in report.sources] == [1, 2]
    assert "pages read: 6" in str(report).splitlines()[-1]


def test_usage_is_what_the_server_served(world):
    world.publish_many(FACT)
    usage, calls = world.ask().usage, world.model.calls
    prices = {"gpt-6-luna": (0.1, 0.5), "gpt-6.2-sol": (2, 10)}
    cost = sum(
        call.tokens["input"] * prices[call.model][0] + call.tokens["output"] * prices[call.model][1]
        for call in calls
    )
    assert usage.model_calls == len(calls)
    assert usage.input_tokens == sum(call.tokens["input"] for call in calls)
    assert usage.cost_usd == pytest.approx(cost / 1e6)
    assert (usage.searches, usage.pages_read) == (3, 6)


def test_an_unknown_model_has_no_price(world):
    world.publish_many(FACT)
    report = agent.run(agent.Config(**world.settings() | {"model": "llama3:8b"}), QUESTION)
    assert report.usage.cost_usd is None
    assert "cost unknown" in str(report)


def test_the_fast_model_reads_and_the_strong_one_judges_and_writes(world):
    world.publish_many(FACT)
    world.ask(method="quick", today=date(2031, 4, 5), model_api="responses")
    assert {(call.shape, call.model) for call in world.model.calls} == {
        ("SearchPlan", "gpt-6-luna"),
        ("PageNotes", "gpt-6-luna"),
        ("Verdict", "gpt-6.2-sol"),
        ("Draft", "gpt-6.2-sol"),
    }
    assert "2031-04-05" in world.calls("Draft")[0].user
    assert not any(call.tools or "SNIPPET" in call.prompt for call in world.model.calls)


def test_the_verifier_and_writer_see_no_more_than_they_need(world):
    world.publish_many(FACT, "The Tarn viaduct has seven piers.")
    world.replies["PageNotes"] = notes(FACT) | {"summary": "MY REASONING"}
    world.ask(method="quick")
    for call in world.calls("Verdict") + world.calls("Draft"):
        assert "MY REASONING" not in call.prompt
    assert all(QUESTION not in call.prompt for call in world.calls("Verdict"))
    assert "seven piers" not in world.calls("Draft")[0].prompt


def test_three_queries_run_at_once(world):
    world.publish_many(FACT)
    world.search.delay = 0.6
    seen = []
    world.find = lambda query: seen.append(time.monotonic()) or world.hits
    world.ask(model=False)
    assert world.search.queries.count(QUESTION) == 1
    assert len(set(world.search.queries)) == 3
    assert max(seen) - min(seen) < 0.6


def test_spares_replace_pages_that_fail(world):
    for n in range(5):
        world.publish(f"http://dead{n}.example/", status=404)
    world.publish_many(FACT, count=5)
    world.find = lambda query: world.hits + ([] if query == QUESTION else ["http://late.example/"])
    world.publish("http://late.example/", FACT, listed=False)
    report = world.ask(method="quick")
    assert (report.usage.pages_read, report.notices) == (6, [])


def test_other_sites_are_read_before_more_of_one(world):
    for n in range(7):
        world.publish(f"http://big.example/{n}", FACT)
    world.publish_many(FACT, count=3)
    world.ask(model=False)
    assert len({url.split("/")[2] for url in world.fetched()}) == 4


def test_a_straggler_is_not_waited_for(world):
    world.publish("http://slow.example/", FACT, delay=30)
    world.publish_many(FACT)
    report = world.ask(method="quick")
    assert (report.status, report.usage.pages_read) == ("complete", 6)
    assert report.usage.seconds < 10


def test_a_slow_search_is_not_waited_for_once_the_others_have_hits(world):
    world.publish_many(FACT)
    released = threading.Event()
    world.find = lambda query: (query != QUESTION or released.wait(30)) and world.hits
    report = world.ask(method="quick")
    released.set()
    assert (report.status, report.usage.pages_read) == ("complete", 6)
    assert report.usage.seconds < 14
    assert "search not waited for" in twosource("trace", report.run_id).stdout


def test_says_when_there_are_few_sources(world):
    world.publish("http://only.example/", FACT)
    report = world.ask(method="quick")
    assert report.status == "complete"
    assert "Few sources could be read (pages: 1, sites: 1)." in str(report)
    assert "[unconfirmed]" in str(report)


LIES = [
    "The Tarn viaduct is 9,731 metres long.",
    "The Tarn viaduct is 460 metres long.",
    "The Tarn viaduct is long, see https://example.com/proof.",
    "The Tarn viaduct is long, says evil.example.",
    'The Tarn viaduct is "the wonder of our age".',
    "The Tarn viaduct was built by Brand X.",
    "The Tarn viaduct is not 2,460 metres long.",
]
MARKS = ["9,731", " 460", "example.com", "evil.example", "wonder of", "Brand X", "is not", "99"]


@pytest.mark.parametrize("honest_reader", [True, False])
def test_a_model_that_lies_in_every_field_gets_nothing_through(world, honest_reader):
    world.publish_many(FACT, count=7)
    lies = iter(LIES)
    world.replies = {
        "SearchPlan": {"language": LIES[0], "queries": LIES, "scope": "broad"},
        "Verdict": {"reason": LIES[0], "verdict": "supported"},
        "Draft": draft(*LIES[:2], f"{FACT} [99]", findings=[1, 99], more=[99, -1], gaps=LIES),
    }
    if not honest_reader:
        world.replies["PageNotes"] = lambda call: notes(next(lies)) | {"summary": LIES[0]}
    report = world.ask(method="quick")
    shown = report.model_dump_json(include={"claims", "gaps", "notices"})
    shown += report.markdown.rpartition("\n")[0]
    assert [mark for mark in MARKS if mark in shown] == []
    assert report.claims[0].text == FACT
    assert report.rejected
    assert report.status == ("complete" if honest_reader else "partial")


@pytest.mark.parametrize("lie", LIES)
def test_each_lie_of_the_writer_is_removed(world, lie):
    world.publish("http://a.example/", FACT)
    world.replies = {"Verdict": YES, "Draft": draft(lie)}
    report = world.ask(method="quick")
    assert [claim.text for claim in report.claims] == [FACT]
    assert [rejected.text for rejected in report.rejected] == [lie]


def test_a_misquote_is_replaced_by_the_pages_own_words(world):
    world.publish("http://a.example/", FACT)
    world.replies = {
        "Verdict": YES,
        "PageNotes": notes(FACT, "the tarn viaduct's 2460 meters long"),
    }
    report = world.ask(method="quick")
    assert report.claims[0].evidence[0].quote == FACT


def test_the_verifier_can_reject_what_code_accepted(world):
    world.publish("http://a.example/", "The Basic plan costs $49. The Pro plan costs $149.")
    wrong, right = "The Pro plan costs $49.", "The Pro plan costs $149."
    proposals = [
        {"quote": "The Basic plan costs $49.", "claim": wrong},
        *notes(right, right)["findings"],
    ]
    world.replies = {
        "PageNotes": {"summary": "", "findings": proposals},
        "Verdict": lambda call: (
            {"reason": "other plan", "verdict": "unsupported"} if wrong in call.user else YES
        ),
    }
    report = world.ask("What does the Pro plan cost?", method="quick")
    assert [claim.text for claim in report.claims] == [right]
    assert [(r.text, r.reason) for r in report.rejected] == [(wrong, "unsupported: other plan")]
    assert wrong not in str(report)
    assert "claims rejected: 1" in str(report)


def test_a_german_question_gets_german_words_and_untouched_quotes(world):
    world.publish("http://a.example/", FACT)
    claim = "Der Tarn-Viadukt ist 2.460 Meter lang."
    world.replies = {
        "SearchPlan": {
            "language": "de",
            "queries": ["Tarn Brücke Länge", QUESTION],
            "scope": "fact",
        },
        "PageNotes": notes(claim),
        "Verdict": YES,
        "Draft": draft(claim),
    }
    report = world.ask("Wie lang ist der Tarn-Viadukt?", method="quick")
    assert QUESTION in world.search.queries
    assert "claims in German" in world.calls("PageNotes")[0].user
    assert (report.claims[0].text, report.claims[0].evidence[0].quote) == (claim, FACT)
    assert "[unbestätigt]" in str(report)
    assert "**Quellen**" in str(report)


@pytest.mark.parametrize("model", [True, False])
@pytest.mark.parametrize("off_topic", [True, False])
def test_nothing_found_lists_the_queries(world, model, off_topic):
    if off_topic:
        world.publish_many("Bread needs flour, water and a rest.")
    report = world.ask(model=model)
    assert (report.status, report.claims, report.sources) == ("nothing_found", [], [])
    assert QUESTION in str(report)
    assert not world.calls("Draft")


def test_invented_queries_are_not_shown(world):
    world.replies["SearchPlan"] = {"language": "en", "queries": LIES[:3], "scope": "fact"}
    assert [mark for mark in MARKS if mark in str(world.ask())] == []


def test_failed_never_looks_like_nothing_found(world):
    world.publish("http://a.example/", status=403)
    unread = world.ask()
    assert unread.status == "failed"
    assert "could be read" in str(unread)
    unreachable = world.ask(searxng_url="http://127.0.0.1:1")
    assert unreachable.status == "failed"
    assert "SEARXNG_URL" in str(unreachable)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Failure(401, "invalid_api_key"), "OPENAI_API_KEY"),
        (NO_CREDIT, "credit"),
        ("Sure! Let me think about that.", "not the JSON asked for"),
        (Answer('{"summary": "cut', finish="length"), "cut off"),
    ],
)
def test_an_unusable_model_gives_quotes_and_the_reason(world, reply, reason):
    world.publish_many(FACT)
    world.replies["any"] = reply
    report = world.ask()
    assert (report.status, report.method) == ("partial", "quotes")
    assert report.claims[0].text == FACT
    assert reason in str(report)
    assert QUESTION in world.search.queries
    assert len(world.model.calls) <= 14


def test_a_reply_is_repaired_once(world):
    world.publish("http://a.example/", FACT)
    world.replies["Draft"] = lambda call: draft(FACT) if "cannot be used" in call.user else "Well."
    assert world.ask(method="quick").status == "complete"
    assert len(world.calls("Draft")) == 2


def test_a_cut_off_report_is_labelled_and_keeps_its_sources(world):
    world.publish_many(FACT)
    world.replies["Draft"] = Answer('{"answer": [{"text": "The Tarn', finish="length")
    report = world.ask(method="quick")
    assert (report.status, report.claims[0].text) == ("partial", FACT)
    assert "cut off" in str(report)
    assert "**Sources**" in str(report)


@pytest.mark.parametrize("silently", [True, False])
def test_prompts_shrink_when_the_server_cannot_take_them(world, silently):
    world.publish("http://a.example/", *map(filler, range(40)), FACT)

    def small_window(call):
        if len(call.user) < 5000:
            return honest(call)
        return Answer(notes("x"), usage={"input": 500, "output": 9}) if silently else OVERFLOW

    world.replies["PageNotes"] = small_window
    report = world.ask(method="quick", passage_chars=8000)
    assert report.claims[0].text == FACT
    assert "raise its context size" in str(report)


def test_parallel_readers_stay_under_the_cap(world):
    world.publish_many(FACT, *map(filler, range(12)), count=8)
    world.replies["PageNotes"] = lambda call: Answer(
        honest(call), usage={"input": 1400, "output": 2600}
    )
    report = world.ask(method="quick", fast_model="gpt-6.2-sol", budget_usd=0.10)
    assert report.status == "partial"
    assert 0.02 < report.usage.cost_usd <= 0.10
    assert report.claims[0].text == FACT
    assert "budget ran out" in str(report)


@pytest.mark.parametrize(
    ("limit", "named"),
    [
        ({"max_steps": 16}, "MAX_STEPS"),
        ({"max_steps": 1}, "MAX_STEPS"),
        ({"max_tokens": 3000}, "MAX_TOKENS"),
        ({"budget_usd": 1e-6}, "BUDGET_USD"),
    ],
)
def test_a_spent_limit_gives_a_partial_report(world, limit, named):
    world.publish_many(FACT)
    report = world.ask(method="quick", **limit)
    assert report.status == "partial"
    assert named in str(report)
    usage = report.usage
    assert usage.model_calls + usage.searches + usage.pages_read <= limit.get("max_steps", 99)
    assert usage.input_tokens + usage.output_tokens <= limit.get("max_tokens", 1e9)


def test_the_time_limit_ends_a_run_with_a_hanging_model(world):
    world.publish_many(FACT)
    world.replies["PageNotes"] = lambda call: time.sleep(8) or honest(call)
    report = world.ask(method="quick", max_seconds=4)
    assert report.status == "partial"
    assert "MAX_SECONDS" in str(report)
    assert report.usage.seconds < 6


def test_stop_offers_what_was_verified(world):
    world.publish_many(FACT)
    stop, events = threading.Event(), []
    world.replies["Draft"] = lambda call: stop.set() or time.sleep(3) or honest(call)
    report = agent.run(world.config(), QUESTION, method="quick", stop=stop, on_event=events.append)
    assert (report.status, report.claims[0].text) == ("stopped", FACT)
    assert world.model.calls[-1].shape == "Draft"
    steps = list(dict.fromkeys(event.step for event in events))
    assert steps == ["searching", "reading", "checking", "writing"]


def test_the_run_its_pages_and_its_findings_are_stored(world):
    world.publish_many(FACT)
    report = agent.run(world.config(), QUESTION, conversation="x'); DROP TABLE runs;--")
    with open_database(world.config().data_dir) as db:
        row = db.wait(runs.get(db, report.run_id))
        texts = {page.url: page.text for page in db.wait(sources.of_run(db, row.id))}
        findings = [found for _, found in db.wait(runs.findings(db, row.id))]
    assert agent.Report.model_validate_json(row.report) == report
    assert len(texts) == 6
    assert [texts[f.url][f.quote_start : f.quote_end] for f in findings] == [FACT, FACT]


def test_a_gap_must_be_a_part_of_the_question(world):
    world.publish("http://a.example/", FACT)
    gaps = ["the viaduct's toll", "Bechtel bribed the inspectors"]
    world.replies["Draft"] = draft(FACT, gaps=gaps)
    assert world.ask(f"{QUESTION} And its toll?", method="quick").gaps == gaps[:1]


def test_an_empty_draft_does_not_hide_findings(world):
    world.publish("http://a.example/", FACT)
    world.replies["Draft"] = draft()
    report = world.ask(method="quick")
    assert (report.status, report.claims[0].text) == ("complete", FACT)


def test_one_failed_call_does_not_give_up_the_model(world):
    world.publish_many(FACT)
    world.replies["PageNotes"] = lambda call: Failure(500) if "site0" in call.user else honest(call)
    report = world.ask(method="quick", model_concurrency=1, fast_model="gpt-6.2-sol")
    assert (report.method, report.claims[0].label) == ("quick", "confirmed")


def test_research_goes_on_without_a_hanging_planner(world):
    world.publish_many(FACT)
    world.replies["SearchPlan"] = lambda call: time.sleep(9) or honest(call)
    assert world.ask(method="quick", max_seconds=8).claims[0].text == FACT
