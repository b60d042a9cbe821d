import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import BaseModel

from tests.standins.model import NO_CREDIT, OVERFLOW, Answer, Failure, ModelServer, Raw
from twosource.integrations.errors import ServiceError
from twosource.integrations.llm import Message, Request, Tokens
from twosource.integrations.llm.client import OpenAIModel
from twosource.integrations.llm.reasoning import output_limit
from twosource.integrations.llm.shapes import parse, shape_of

KEY = "sk-secret"
both_apis = pytest.mark.parametrize("api", ["chat", "responses"])


class City(BaseModel):
    name: str
    people: int | None = None


def ask(model="gpt-6-luna", *turns, **options):
    start = (Message(role="system", text="Be brief."), Message(role="user", text="Où?"))
    return Request(model=model, messages=(*start, *turns), max_output_tokens=100, **options)


def in_turn(*answers):
    answers = iter(answers)
    return lambda call: next(answers)


def client(server, api="chat"):
    return OpenAIModel(KEY, server.base_url, api)


def failure(model, request=None, timeout=10):
    with pytest.raises(ServiceError) as caught:
        model.complete(request or ask(), timeout)
    assert "own words" not in str(caught.value) and "secret" not in str(caught.value)
    return caught.value


@pytest.fixture
def server():
    with ModelServer(lambda call: {"name": "Lyon", "people": None}, key=KEY) as server:
        yield server


@both_apis
@pytest.mark.parametrize(
    ("model", "limit", "temperature"),
    [("gpt-6-luna", 100, 0), ("gpt-6.2-sol", 2100, None), ("smollm2", 100, 0)],
)
def test_a_structured_call_is_accepted_the_first_time(server, api, model, limit, temperature):
    request = ask(model, output=shape_of(City))
    reply = client(server, api).complete(request, 10)
    (call,) = server.calls
    assert parse(reply.message.text, City) == City(name="Lyon")
    assert (call.shape, call.user, server.refused) == ("City", "Où?", [])
    assert [v for k, v in call.body.items() if k.startswith("max_")] == [limit]
    assert output_limit(request) == limit
    assert call.body.get("temperature") == temperature
    assert ('{"name": string, "people": integer|null}' in call.system) == (api == "chat")
    assert reply.tokens == Tokens(**call.tokens)


@pytest.mark.parametrize("echo", [True, False])
@pytest.mark.parametrize(("api", "name"), [("chat", "gpt-6.1-terra"), ("responses", "gpt-6.2-sol")])
def test_a_tool_round_trip(server, api, name, echo):
    server.script = in_turn(Answer(tool_calls=[("City", {"name": "Lyon"})]), "Done")
    model, tools = client(server, api), (shape_of(City),)
    turn = model.complete(ask(name, tools=tools), 10).message
    (call,) = turn.tool_calls
    assert (call.name, call.arguments) == ("City", '{"name": "Lyon"}')
    turn = turn if echo else turn.model_copy(update={"wire": ()})
    result = Message(role="tool", text="520,000", tool_call_id=call.id)
    assert model.complete(ask(name, turn, result, tools=tools), 10).message.text == "Done"
    assert (server.calls[1].tool_results, server.refused) == (["520,000"], [])
    assert ("opaque" in str(server.calls[1].body)) == (echo and api == "responses")


def test_a_compatible_servers_own_fields_are_echoed_and_ids_made_up(server):
    call = {"id": "", "function": {"name": "City", "arguments": {}}, "extra_content": "signature"}
    message = {"content": None, "reasoning_content": "hmm", "tool_calls": [call]}
    server.script = in_turn(Raw({"choices": [{"message": message}]}), "Done")
    turn = client(server).complete(ask("local"), 10).message
    result = Message(role="tool", text="ok", tool_call_id=turn.tool_calls[0].id)
    client(server).complete(ask("local", turn, result), 10)
    echoed = server.calls[1].body["messages"][2]
    assert echoed["reasoning_content"] == "hmm"
    assert echoed["tool_calls"][0]["extra_content"] == "signature"


def test_tools_that_need_the_responses_api_name_the_setting(server):
    error = failure(client(server), ask("gpt-6.2-sol", tools=(shape_of(City),)))
    assert "TWOSOURCE_MODEL_API=responses" in str(error)


@pytest.mark.parametrize(
    ("api", "unsupported"),
    [
        ("chat", ["json_schema"]),
        ("chat", ["json_schema", "json_object"]),
        ("chat", ["max_tokens", "temperature"]),
        ("responses", ["json_schema", "json_object"]),
    ],
)
def test_what_a_server_refuses_is_learned_once(server, api, unsupported):
    server.unsupported, model = set(unsupported), client(server, api)
    for _ in range(2):
        model.complete(ask("local", output=shape_of(City)), 10)
    assert len(server.refused) == len(unsupported)
    assert '"name": string' in server.calls[1].system
    assert ("json_object" in str(server.calls[1].body)) == (unsupported == ["json_schema"])


def test_a_fallback_that_did_not_help_is_forgotten(server):
    server.script, model = lambda call: Failure(400, param="response_format"), client(server)
    assert failure(model, ask(output=shape_of(City))).cause == "rejected"
    server.script = lambda call: "{}"
    model.complete(ask(output=shape_of(City)), 10)
    assert server.calls[-1].shape == "City"


@both_apis
@pytest.mark.parametrize(
    ("sent", "finish"),
    [("length", "cut_off"), ("content_filter", "refused"), ("refusal", "refused")],
)
def test_unfinished_replies_are_marked_and_can_be_echoed(server, api, sent, finish):
    server.script, model = in_turn(Answer(finish=sent), "Done"), client(server, api)
    reply = model.complete(ask("gpt-6.2-sol"), 10)
    assert reply.finish == finish
    again = ask("gpt-6.2-sol", reply.message, Message(role="user", text="Again"))
    assert model.complete(again, 10).finish == "done"


@both_apis
def test_usage_is_read_or_else_estimated(server, api):
    usage = {"input": 900, "output": 5, "cached": 300, "cache_write": 200}
    thought = f"<think>{'{hmm} ' * 50}</think> Lyon"
    server.script = in_turn(Answer("Lyon", usage=usage), Answer(thought, usage=False))
    assert client(server, api).complete(ask(), 10).tokens == Tokens(**usage)
    reply = client(server, api).complete(ask(), 10)
    assert reply.message.text == "Lyon"
    assert reply.tokens.input > 0 and reply.tokens.output > 75


@pytest.mark.parametrize(
    ("answer", "cause", "fix"),
    [
        (NO_CREDIT, "credit", "OPENAI_API_KEY"),
        (Failure(200, 402), "credit", "OPENAI_API_KEY"),
        (OVERFLOW, "too_large", "TWOSOURCE_PASSAGE_CHARS"),
        (Failure(500, message="Context size has been exceeded."), "too_large", "context"),
        (Failure(404, "model_not_found"), "rejected", "TWOSOURCE_MODEL"),
        (Failure(404), "rejected", "OPENAI_BASE_URL"),
        (Failure(429, retry_after=60), "rate_limit", "TWOSOURCE_MODEL_CONCURRENCY"),
        (Raw("<html>own words</html>"), "unusable", "OPENAI_BASE_URL"),
        (Raw({"choices": None}), "unusable", "OPENAI_BASE_URL"),
        (Raw({"choices": [{"message": {"content": "x" * (5 << 20)}}]}), "unusable", "check"),
    ],
)
def test_lasting_failures_name_their_fix_and_are_not_retried(server, answer, cause, fix):
    server.script = lambda call: answer
    error = failure(client(server))
    assert (error.cause, len(server.calls)) == (cause, 1)
    assert fix in str(error)


def test_a_wrong_key_is_not_retried_or_shown(server):
    error = failure(OpenAIModel("sk-wrong-secret", server.base_url, "responses"))
    assert (error.cause, len(server.refused)) == ("auth", 1)
    assert "OPENAI_API_KEY" in str(error)


def test_passing_failures_are_retried_after_the_wait_asked_for(server):
    server.script = in_turn(Failure(200, 502), Failure(429, retry_after=0.6), "Lyon")
    start = time.monotonic()
    assert client(server).complete(ask(), 10).message.text == "Lyon"
    assert time.monotonic() - start > 0.75


def test_retries_are_bounded(server):
    server.script = lambda call: Failure(503)
    assert (failure(client(server)).cause, len(server.calls)) == ("unreachable", 3)


def test_a_slow_server_is_left_at_the_timeout(server):
    model = client(server)
    model.complete(ask(), 10)
    server.script = lambda call: time.sleep(1.5) or "late"
    start = time.monotonic()
    assert failure(model, timeout=0.2).cause == "timeout"
    assert time.monotonic() - start < 1


def test_a_dead_server_fails_quickly_without_its_password():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://me:secret@127.0.0.1:{unused.getsockname()[1]}/v1"
        start = time.monotonic()
        assert failure(OpenAIModel(None, url, "chat"), timeout=60).cause == "unreachable"
    assert time.monotonic() - start < 5


def test_threads_share_one_client(server):
    server.script, model = lambda call: call.model, client(server)
    names = [f"model{n}" for n in range(16)]
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(lambda n: model.complete(ask(n), 10).message.text, names)) == names


def test_heavy_libraries_wait_for_the_first_call():
    code = (
        "import sys; from twosource.integrations.llm.client import OpenAIModel;"
        "OpenAIModel(None, 'http://127.0.0.1/v1', 'chat');"
        "print({'openai', 'genai_prices', 'stamina'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
