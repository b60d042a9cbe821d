"""The gateway and its journal, with real services on loopback. Each `start` is a restart."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest

from standins.model import Answer, Failure, gemini_limit
from standins.readers import Readers
from standins.world import FACT
from twosource.agent import engine
from twosource.agent.errors import BudgetSpent, Stopped
from twosource.agent.runtime import wiring
from twosource.agent.runtime.budget import Amount, Budget
from twosource.agent.runtime.gateway import Gateway
from twosource.agent.runtime.journal import Journal
from twosource.integrations.errors import ServiceError
from twosource.integrations.llm import Message, Request, Shape
from twosource.integrations.search import Query
from twosource.storage import open_database, runs

URL = "http://a.example/viaduct"
SOL = "gpt-6.2-sol"
TOOL = Shape(
    name="look",
    json_schema={"type": "object", "properties": {}, "required": [], "additionalProperties": False},
)


@pytest.fixture
def db(world):
    with open_database(world.config().data_dir) as db:
        yield db


@pytest.fixture
def start(world, db):
    world.replies["any"] = lambda call: f"About {call.user}"
    with ExitStack() as stack:

        def start(run_id="run", stop=None, **settings):
            if not db.wait(runs.get(db, run_id)):
                row = runs.RunRow(run_id, "c", "Why?", "quick", datetime.now(UTC), "{}")
                db.wait(runs.create(db, row))
            config = world.config(cache_minutes=0, **settings)
            cap = Amount(config.max_steps, config.max_tokens, config.budget_usd)
            journal = Journal(db, run_id, budget := Budget(cap, config.max_seconds))
            stack.callback(journal.close)
            is_stopped = (stop or threading.Event()).is_set
            return Gateway(
                config, wiring.services(config, db), budget, journal, is_stopped
            ), journal

        yield start


def say(gateway, text, model="gpt-6-luna", **options):
    turn = Message(role="user", text=text)
    request = Request(model=model, messages=(turn,), max_output_tokens=100, **options)
    return gateway.complete("role", request).message.text


def outcome(call, *arguments, **options):
    try:
        return call(*arguments, **options) and "ok"
    except ServiceError as error:
        return error.cause


def spawn(work, *arguments):
    thread = ThreadPoolExecutor(1)
    future = thread.submit(work, *arguments)
    thread.shutdown(wait=False)
    return future


def together(work, items):
    return [future.result(30) for future in [spawn(work, item) for item in items]]


@pytest.mark.parametrize("next_round", ["search", "tool loop"])
def test_a_page_that_recovers_is_read_later_and_a_resumed_run_sees_both(world, start, next_round):
    def research(gateway):
        seen = [outcome(gateway.read, URL)]
        world.publish(URL, FACT)
        seen.append(outcome(gateway.read, URL))
        if next_round == "search":
            gateway.search(Query(text="more"))
        else:
            say(gateway, "Next?", tools=(TOOL,))
        seen.append(outcome(gateway.read, URL))
        return say(gateway, " ".join(seen))

    world.publish(URL, FACT, status=503)
    assert research(start()[0]) == "About unreachable unreachable ok"
    made = len(world.model.calls), world.fetched()
    assert research(start()[0]) == "About unreachable unreachable ok"
    assert (len(world.model.calls), world.fetched()) == made


def test_a_lasting_failure_is_not_tried_again(world, start):
    gateway, _ = start()
    assert outcome(gateway.read, URL) == "gone"
    gateway.search(Query(text="more"))
    assert (outcome(gateway.read, URL), world.fetched()) == ("gone", [URL])


def test_one_researchers_failure_is_not_anothers(world, start):
    def research(gateway, order):
        branches = {name: gateway.branch(name, 1) for name in "ab"}
        seen = {}
        for name in order:
            seen[name] = outcome(branches[name].read, URL)
            world.publish(URL, FACT)
        say(gateway, "Write.")
        return seen

    world.publish(URL, FACT, status=503)
    expected = {"a": "unreachable", "b": "ok"}
    assert [research(start()[0], order) for order in ("ab", "ba")] == [expected] * 2


def test_a_failure_that_nothing_rests_on_gets_another_chance_after_a_restart(world, start):
    world.replies["any"] = Failure(401, "invalid_api_key")
    assert outcome(say, start()[0], "Why?") == "auth"
    world.replies["any"] = "Because."
    assert say(start()[0], "Why?") == "Because."


def test_resuming_with_a_straggler(world, start):
    """Its late answer is dropped, it is billed, and the choice made without it stands."""
    arrived, release = threading.Event(), threading.Event()

    def reply(call):
        if call.user == "slow":
            arrived.set()
            release.wait(30)
        return call.user

    def research(gateway, journal, wait_for):
        calls = {text: spawn(say, gateway, text, SOL) for text in ("quick", "slow")}
        wait_for(calls)
        kept = journal.choice("in time", [*calls], lambda: [t for t in calls if calls[t].done()])
        return say(gateway, f"From {[calls[text].result() for text in kept]}", SOL), calls["slow"]

    world.replies["any"] = reply
    gateway, journal = start()
    first, straggler = research(
        gateway, journal, lambda calls: (arrived.wait(30), calls["quick"].result(30))
    )
    answered = journal.usage().cost_usd
    journal.close()
    assert journal.usage().cost_usd > answered + 0.02
    assert start()[1].usage().cost_usd == journal.usage().cost_usd
    release.set()
    assert isinstance(straggler.exception(30), Stopped)

    again, _ = research(*start(), lambda calls: calls["slow"].result(30))
    assert first == again == "From ['quick']"
    assert sorted(call.user for call in world.model.calls) == [first, "quick", "slow", "slow"]


def test_a_call_that_timed_out_counts_against_the_cap_after_a_restart(world, start):
    release = threading.Event()
    world.replies["any"] = lambda call: release.wait(30) and "late"
    gateway, journal = start(model_timeout=0.05, budget_usd=0.04)
    assert outcome(say, gateway, "Why?", SOL) == "timeout"
    release.set()
    assert (journal.usage().model_calls, journal.usage().cost_usd > 0.02) == (0, True)
    with pytest.raises(BudgetSpent, match="money"):
        say(start(budget_usd=0.04)[0], "Why?", SOL)


def test_a_resumed_researcher_keeps_its_cap_and_a_second_attempt_has_its_own(world, start):
    world.replies["any"] = Answer("Dear.", usage={"input": 1, "output": 2000})
    say(start()[0].branch("tolls", 0.01), "First", SOL)
    gateway, _ = start()
    resumed = gateway.branch("tolls", 0.01)
    assert say(resumed, "First", SOL) == "Dear."
    with pytest.raises(BudgetSpent):
        say(resumed, "Second", SOL)
    say(gateway.branch("tolls", 0.01), "Third", SOL)
    assert [call.user for call in world.model.calls] == ["First", "Third"]


@pytest.mark.parametrize(("route", "usd"), [("tavily", 0.0016), ("jina", 1000 * 0.05 / 1e6)])
def test_a_keyed_reader_is_in_the_cost(world, start, route, usd):
    outside = world.enter_context(Readers())
    outside.rendered[URL] = "Long span. " * 363 + "The end"
    world.publish(URL, FACT, status=502)
    settings = outside.settings() | {"readers": f"direct,{route}"}
    for run_id, key, cost in [("free", None, 0), ("keyed", outside.key, usd)]:
        gateway, journal = start(run_id, **settings, **{f"{route}_api_key": key})
        gateway.read(URL)
        assert journal.usage().cost_usd == pytest.approx(cost)


def test_all_runs_share_one_limit_on_model_calls(world, start):
    pairs = threading.Barrier(2)
    world.replies["any"] = lambda call: str(pairs.wait(30))
    gateways = [start(f"run{n}", model_concurrency=2)[0] for n in range(3)]
    together(lambda n: say(gateways[n % 3], str(n)), range(12))
    assert (len(world.model.calls), world.model.most_at_once) == (12, 2)


@pytest.mark.parametrize(
    "refusal", [Failure(429), Failure(429, retry_after=0.2), gemini_limit(0.2), Failure(503)]
)
def test_calls_that_are_refused_together_wait_and_go_on(world, start, refusal):
    everyone = threading.Barrier(6)

    refused = set()

    def reply(call):
        if call.user in refused:
            return call.user
        refused.add(call.user)
        everyone.wait(30)
        return refusal

    world.replies["any"] = reply
    gateway, _ = start()
    assert together(lambda text: say(gateway, text), "abcdef") == list("abcdef")
    assert len(world.model.calls) == 12


@pytest.mark.parametrize("refusal", [Failure(429, retry_after=58), gemini_limit(58)])
def test_a_long_wait_is_kept_until_stop_unless_the_run_has_no_time_for_it(world, start, refusal):
    world.replies["any"], stop = refusal, threading.Event()
    assert outcome(say, start("short", max_seconds=30)[0], "Why?") == "rate_limit"
    waiting = spawn(say, start("long", stop)[0], "Why?")
    with pytest.raises(TimeoutError):
        waiting.result(0.3)
    stop.set()
    assert (type(waiting.exception(30)), len(world.model.calls)) == (Stopped, 1)


def test_thinking_is_billed_and_its_room_must_fit_the_cap(world, start):
    world.model.thinking, world.model.thinking_stays_on = 900, True
    with pytest.raises(BudgetSpent, match="tokens"):
        say(start("tight", max_tokens=2000)[0], "Why?", "one")
    gateway, journal = start()
    assert say(gateway, "Why?", "other") == "About Why?"
    assert journal.usage().output_tokens == 100 + 900 + 2


@pytest.mark.parametrize("deployed", [[SOL], [SOL, "gpt-6-luna"]])
def test_the_cheap_model_reads_wherever_the_server_has_it(world, start, deployed):
    world.model.deployments = {name: name for name in deployed}
    gateway, journal = start(fast_model=None)
    for text in "ab":
        say(gateway, text, world.config(fast_model=None).model_for("fast"))
    assert [call.model for call in world.model.calls] == deployed[-1:] * 2
    assert len(world.model.refused) == 2 - len(deployed)
    assert (journal.usage().cost_usd > 1e-5) == (deployed == [SOL])


def test_a_models_context_is_the_setting_or_what_is_known_or_learned(world, start):
    assert start("known")[0].context_tokens("fast") == 1_050_000
    assert start("set", context_tokens=20_000)[0].context_tokens("fast") == 20_000
    assert start("usual", context_tokens=8000)[0].context_tokens("fast") == 8000
    gateway, _ = start(fast_model="local")
    assert gateway.context_tokens("fast") == 8000
    world.replies["any"] = Failure(
        400, message="This model's maximum context length is 6144 tokens"
    )
    assert outcome(say, gateway, "Long", "local") == "too_large"
    assert start("later", fast_model="local")[0].context_tokens("fast") == 6144
    assert start(fast_model="local")[0].context_tokens("fast") == 8000  # so that it replays


@pytest.mark.parametrize(("setting", "expected"), [("", 1_050_000), ("8000", 8000)])
def test_a_deep_run_knows_whether_its_context_was_set(world, db, monkeypatch, setting, expected):
    monkeypatch.setenv("TWOSOURCE_CONTEXT_TOKENS", setting)
    spec = engine.spec_for(config := world.config(), "Why?", "team")
    run = engine.open_run(config, db, spec, None, lambda: False, None)
    assert (run.config.context_tokens, run.gateway.context_tokens("fast")) == (8000, expected)
