import threading
from datetime import date

import pytest

from standins.model import NO_CREDIT, OVERFLOW, Answer, Failure
from standins.world import FACT, QUESTION, filler, honest
from tests.replies import agrees, reads, sorts, verifies, writes
from twosource import agent
from twosource.agent.conversation import stored
from twosource.agent.diagnostics import trace
from twosource.agent.research import fetch
from twosource.storage import open_database, runs, sources


@pytest.fixture
def hang(world):
    """Blocks until the test is over. `hang.ended` says whether it has returned."""
    over = threading.Event()

    def hang(reply):
        over.wait(60)
        hang.ended = True
        return reply

    hang.ended = False
    yield hang
    over.set()


def test_answers_first_then_sources_then_the_bill(world):
    world.publish_many(FACT)
    report = world.ask(method="quick")
    assert (report.status, report.method, report.notices) == ("complete", "quick", [])
    assert (report.answered, len(world.model.calls)) == ("yes", 10)
    assert "\n\n✓ 2,460 metres: two independent sources.\n\n**Sources**" in str(report)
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
        ("Sorting", "gpt-6.2-sol"),
        ("Verdicts", "gpt-6.2-sol"),
        ("Draft", "gpt-6.2-sol"),
    }
    assert all("2031-04-05" in call.user for call in world.model.calls)
    assert not any(call.tools or "SNIPPET" in call.prompt for call in world.model.calls)


def test_the_verifier_and_writer_see_no_more_than_they_need(world):
    world.publish_many(FACT, "The Tarn viaduct has seven piers.", count=2)
    world.replies["PageNotes"] = reads(FACT, f"MY REASONING: {FACT}")
    world.replies["Sorting"] = sorts(("2,460 metres", FACT), attribute="MY SORTING")
    world.ask(method="quick", today=date(2031, 4, 5))
    (verifier,) = world.calls("Verdicts")
    assert "MY " not in verifier.prompt
    assert all(each in verifier.user for each in (QUESTION, "site0.example", "seven piers"))
    assert "seven piers" not in world.calls("Draft")[0].prompt


def test_three_queries_run_at_once(world):
    world.publish_many(FACT)
    together = threading.Barrier(3)
    world.find = lambda query: together.wait(20) + 1 and world.hits
    assert world.ask(model=False).claims
    assert (len(set(world.search.queries)), len(world.search.queries)) == (3, 3)
    assert QUESTION in world.search.queries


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
    assert "http://slow.example/" not in world.web.delivered


@pytest.mark.parametrize(("is_overloaded", "has_spares"), [(False, True), (True, False)])
def test_pages_that_are_slow_through_our_own_backlog_get_no_spares(
    world, monkeypatch, is_overloaded, has_spares
):
    monkeypatch.setattr(fetch, "SLOW_SECONDS", 0.02)
    monkeypatch.setattr(fetch, "calls_are_queued", lambda: is_overloaded)
    for n in range(10):
        world.publish(f"http://slow{n}.example/", FACT, delay=0.3)
    assert world.ask(model=False).claims
    assert (len(world.fetched()) > 8) == has_spares


def test_a_slow_search_is_given_up_when_there_is_relevant_evidence(world, hang):
    world.publish_many(FACT)
    world.find = lambda query: hang([]) if query == QUESTION else world.hits
    report = world.ask(method="quick")
    assert (report.status, report.usage.pages_read, hang.ended) == ("complete", 6, False)
    assert "search not waited for" in trace.timeline(world.config(), report.run_id)


@pytest.mark.parametrize("text", ["Bread needs flour.", "The Tarn viaduct is long."])
def test_a_slow_search_is_awaited_when_the_other_hits_are_no_help(world, text):
    world.publish_many(text, count=2)
    world.publish("http://late.example/", FACT, listed=False)
    reading = threading.Event()  # which begins only when the slow search is late
    world.find = lambda query: (
        reading.wait(30) and ["http://late.example/"] if query == QUESTION else world.hits
    )
    world.replies["PageNotes"] = lambda call: (
        honest(call) if FACT in call.user else {"findings": []}
    )

    def on_event(event):
        if event.pages_read == 2:
            reading.set()

    report = agent.run(world.config(), QUESTION, method="quick", on_event=on_event)
    assert [source.url for source in report.sources] == ["http://late.example/"]


def test_pages_are_fetched_widely_but_a_model_reads_only_relevant_ones(world):
    world.publish_many("Bread needs a long rest.", count=4)
    world.publish_many(FACT, count=2)
    assert world.ask(method="quick").usage.pages_read == 6
    assert [FACT in call.user for call in world.calls("PageNotes")] == [True, True]


@pytest.mark.parametrize("method", ["quick", "solo"])
def test_a_two_step_question_gets_its_second_step(world, method):
    first, second = "Ada Roux designed the Tarn viaduct.", "Ada Roux was born in Albi."
    world.publish("http://a.example/", first)
    world.publish("http://b.example/", second, listed=False)
    lack = {"what": "where Ada Roux was born", "query": "Ada Roux born"}
    world.find = lambda query: ["http://b.example/"] if query == lack["query"] else world.hits
    world.replies |= {
        "Sorting": lambda call: honest(call) | {"missing": [] if second in call.user else [lack]},
        "Draft": writes((second, second), (first, first)),
    }
    report = world.ask("Where was the designer of the Tarn viaduct born?", method)
    assert ([claim.text for claim in report.claims], report.answered) == ([second, first], "yes")
    assert (len(world.calls("Sorting")), len(world.calls("Draft"))) == (2, 1)


def test_quick_makes_one_more_round_at_most_and_tells_the_writer_what_is_missing(world):
    world.publish_many(FACT, count=2)

    def assess(call):
        lack = {"what": "the toll", "query": f"toll {len(world.model.calls)}"}
        return honest(call) | {"missing": [lack]}

    world.replies |= {
        "Sorting": assess,
        "Draft": writes((FACT, FACT), answered="partly", gaps=["the toll"]),
    }
    report = world.ask(method="quick")
    assert sum("toll" in query for query in world.search.queries) == 1
    assert "the toll" in world.calls("Draft")[0].user
    assert (report.answered, report.gaps) == ("partly", ["the toll"])
    assert "Not found: the toll." in str(report)


def test_what_is_missing_is_not_searched_in_an_uploads_words(world, tmp_path):
    (tmp_path / "a.txt").write_text(f"{FACT} Project Zephyrine will widen it.")
    lack = {"what": "its new width", "query": "Zephyrine width"}
    world.replies["Sorting"] = lambda call: honest(call) | {"missing": [lack]}
    assert world.ask(method="quick", files=[tmp_path / "a.txt"]).claims[0].text == FACT
    assert "Zephyrine" not in str(world.search.queries)


@pytest.mark.parametrize("answered", ["yes", "partly"])
def test_few_sources_are_mentioned_only_if_the_answer_falls_short(world, answered):
    world.publish("http://only.example/", FACT)
    world.replies["Draft"] = writes((FACT, FACT), answered=answered)
    report = world.ask(method="quick")
    assert (report.status, report.answered) == ("complete", answered)
    few = "Few sources could be read (pages: 1, sites: 1)."
    assert (few in str(report)) == (answered == "partly")
    assert "† 2,460 metres: unconfirmed, one source only." in str(report)


def test_a_misquote_is_replaced_by_the_pages_own_words(world):
    world.publish("http://a.example/", FACT)
    world.replies["PageNotes"] = reads("the tarn viaduct's 2460 meters long", FACT)
    assert world.ask(method="quick").claims[0].evidence[0].quote == FACT


def test_the_verifier_can_reject_what_code_accepted(world):
    world.publish("http://a.example/", "The Basic plan costs $49. The Pro plan costs $149.")
    wrong, right = "The Pro plan costs $49.", "The Pro plan costs $149."
    world.replies["Draft"] = writes((right, "Pro"), (wrong, "Basic"))
    world.replies["Verdicts"] = verifies(unsupported=wrong)
    report = world.ask("What does the Pro plan cost?", method="quick")
    assert report.claims[0].text == right
    assert [(r.text, r.reason) for r in report.rejected] == [(wrong, "unsupported: no")]
    assert wrong not in str(report)


def test_a_german_question_gets_german_words_and_untouched_quotes(world):
    world.publish("http://a.example/", FACT)
    claim = "Der Tarn-Viadukt ist 2.460 Meter lang."
    world.replies = {
        "SearchPlan": {
            "language": "de",
            "queries": ["Tarn Brücke Länge", QUESTION],
            "scope": "fact",
        },
        "PageNotes": reads(FACT, value="2,460 metres", direct=True),
        "Sorting": sorts(("2,460 metres", FACT)),
        "Verdicts": agrees,
        "Draft": writes((claim, FACT)),
    }
    report = world.ask("Wie lang ist der Tarn-Viadukt?", method="quick")
    assert QUESTION in world.search.queries
    assert "Write in German" in world.calls("Draft")[0].user
    assert (report.claims[0].text, report.claims[0].evidence[0].quote) == (claim, FACT)
    assert "† 2.460 Meter: unbestätigt" in str(report)
    assert "**Quellen**" in str(report)


@pytest.mark.parametrize("model", [True, False])
@pytest.mark.parametrize("off_topic", [True, False])
def test_nothing_found_lists_the_queries(world, model, off_topic):
    if off_topic:
        world.publish_many("Bread needs flour, water and a rest.")
    report = world.ask(model=model)
    assert (report.status, report.claims, report.sources) == ("nothing_found", [], [])
    assert report.answered == "no"
    assert QUESTION in str(report)
    assert not world.calls("Draft")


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


def test_a_reply_that_is_no_json_is_asked_for_once_more(world):
    world.publish("http://a.example/", FACT)
    world.replies["Draft"] = lambda call: (
        writes((FACT, FACT))(call) if "cannot be used" in call.user else "Well."
    )
    assert world.ask(method="quick").status == "complete"
    assert len(world.calls("Draft")) == 2


def test_a_cut_off_report_is_labelled_and_keeps_its_sources(world):
    world.publish_many(FACT)
    world.replies["Draft"] = Answer('{"answered": "yes", "blocks": [{"ki', finish="length")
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
        return Answer(reads("x"), usage={"input": 500, "output": 9}) if silently else OVERFLOW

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
        ({"max_steps": 12}, "MAX_STEPS"),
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


def test_the_time_limit_ends_a_run_with_a_hanging_model(world, hang):
    world.publish_many(FACT)
    world.replies["PageNotes"] = lambda call: hang("late")
    report = world.ask(method="quick", max_seconds=4)
    assert (report.status, hang.ended) == ("partial", False)
    assert "MAX_SECONDS" in str(report)


def test_stop_offers_what_was_found(world, hang):
    world.publish_many(FACT)
    stop, events = threading.Event(), []
    world.replies["Draft"] = lambda call: stop.set() or hang("late")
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
        kept = stored.report(db, row.report)
        texts = {page.url: page.text for page in db.wait(sources.of_run(db, row.id))}
        findings = [found for _, found in db.wait(runs.findings(db, row.id))]
    assert kept == report
    assert len(texts) == 6
    assert [texts[f.url][f.quote_start : f.quote_end] for f in findings] == [FACT, FACT]


def test_an_empty_draft_does_not_hide_findings(world):
    world.publish("http://a.example/", FACT)
    world.replies["Draft"] = writes()
    report = world.ask(method="quick")
    assert (report.method, report.answered, report.claims[0].text) == ("quotes", "partly", FACT)


def test_without_a_usable_assessment_each_finding_is_a_fact(world):
    world.publish_many(FACT, count=2)
    world.replies |= {"Sorting": "Hmm.", "Draft": writes((FACT, FACT))}
    report = world.ask(method="quick")
    assert (report.method, report.claims[0].text, report.answered) == ("quick", FACT, "yes")


def test_without_a_usable_assessment_a_rival_answer_is_still_printed(world):
    world.publish_many(FACT, count=2)
    world.publish("http://other.example/", FACT.replace("2,460", "2,640"))
    world.replies |= {"Sorting": "Hmm.", "Draft": writes((FACT, FACT))}
    assert "2,640" in str(world.ask(method="quick"))


def test_one_failed_call_does_not_give_up_the_model(world):
    world.publish_many(FACT)
    world.replies["PageNotes"] = lambda call: Failure(500) if "site0" in call.user else honest(call)
    report = world.ask(method="quick", model_concurrency=1, fast_model="gpt-6.2-sol")
    assert (report.method, report.claims[0].label) == ("quick", "confirmed")
    assert (report.status, report.notices) == ("complete", [])


def test_research_goes_on_without_a_hanging_planner(world, hang):
    world.publish_many(FACT)
    world.replies["SearchPlan"] = lambda call: hang("late")
    assert world.ask(method="quick", max_seconds=15).claims[0].text == FACT
    assert not hang.ended


def test_a_miss_gets_a_second_search_and_then_its_second_step(world):
    first, second = "Ada Roux designed the Tarn viaduct.", "Ada Roux was born in Albi."
    world.publish("http://a.example/", first, listed=False)
    world.publish("http://b.example/", second, listed=False)
    hits = {"Tarn viaduct architect": ["http://a.example/"], "Ada Roux born": ["http://b.example/"]}
    world.find = lambda query: hits.get(query, [])

    def planner(call):
        queries = ["Tarn viaduct architect"] if "found nothing" in call.user else []
        return {"language": "en", "scope": "fact", "queries": queries}

    def assessor(call):
        if second in call.user:
            return {"facts": [], "alone": [1, 2]}
        return {"facts": [], "alone": [1], "missing": [{"what": "where", "query": "Ada Roux born"}]}

    world.replies |= {
        "SearchPlan": planner,
        "PageNotes": lambda call: reads(first if first in call.user else second),
        "Sorting": assessor,
        "Draft": writes((second, second)),
    }
    report = world.ask("Where was the designer of the Tarn viaduct born?", "quick")
    assert ([claim.text for claim in report.claims], report.answered) == ([second], "yes")
