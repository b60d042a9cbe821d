import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import BaseModel

from standins.model import (
    NO_CREDIT,
    OVERFLOW,
    TOOL_USE_FAILED,
    Answer,
    Failure,
    ModelServer,
    Raw,
)
from standins.network import Authority, Proxy
from twosource.integrations.errors import ServiceError
from twosource.integrations.llm import Image, Message, Request, Tokens
from twosource.integrations.llm.client import OpenAIModel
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
    assert client(server).profile(model).output_limit(request) == limit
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
    server.script, model = in_turn(Answer("Ly", finish=sent), "Done"), client(server, api)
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
        (Failure(429, retry_after=60), "rate_limit", "limit"),
        (Failure(429, message="Request too large for it on tokens per min"), "too_large", "lower"),
        (Failure(400, message="Incorrect API key provided"), "auth", "OPENAI_API_KEY"),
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


def test_passing_failures_are_retried(server):
    server.script = in_turn(Failure(200, 502), Failure(500), "Lyon")
    assert client(server).complete(ask(), 10).message.text == "Lyon"


def test_retries_are_bounded(server):
    server.script = lambda call: Failure(500)
    assert (failure(client(server)).cause, len(server.calls)) == ("unreachable", 3)


def test_a_slow_server_is_left_at_the_timeout(server):
    model = client(server)
    model.complete(ask(), 10)
    release = threading.Event()
    server.script = lambda call: release.wait(30) and "late"
    assert failure(model, timeout=0.2).cause == "timeout"
    release.set()


def test_a_dead_server_fails_without_its_password():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://me:secret@127.0.0.1:{unused.getsockname()[1]}/v1"
        assert failure(OpenAIModel(None, url, "chat"), timeout=60).cause == "unreachable"


def test_threads_share_one_client(server):
    server.script, model = lambda call: call.model, client(server)
    names = [f"model{n}" for n in range(16)]
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(lambda n: model.complete(ask(n), 10).message.text, names)) == names


def test_heavy_libraries_wait_for_the_first_call():
    code = (
        "import sys; from twosource.integrations.llm.client import OpenAIModel;"
        "OpenAIModel(None, 'http://127.0.0.1/v1', 'chat');"
        "print({'openai', 'genai_prices'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@both_apis
@pytest.mark.parametrize("stays_on", [True, False])
@pytest.mark.parametrize(("thinking", "calls"), [(95, 2), (1500, 2), (9000, 3)])
def test_a_model_that_thinks_is_given_room_whatever_its_name(
    server, api, stays_on, thinking, calls
):
    server.thinking, server.thinking_stays_on, model = thinking, stays_on, client(server, api)
    request = ask("my-deployment", output=shape_of(City))
    first = model.complete(request, 10)
    assert (parse(first.message.text, City).name, len(server.calls)) == (
        "Lyon",
        calls if stays_on else 2,
    )
    assert first.tokens.output == sum(call.tokens["output"] for call in server.calls)
    server.calls.clear()
    assert (model.complete(request, 10).finish, len(server.calls)) == ("done", 1)
    assert "temperature" not in server.calls[0].body


def test_thinking_that_shows_only_in_the_total_is_learned_and_billed(server):
    usage = {"prompt_tokens": 9, "completion_tokens": 3, "total_tokens": 109}
    choice = {"message": {"content": '{"name": "'}, "finish_reason": "length"}
    server.script = in_turn(Raw({"choices": [choice], "usage": usage}), "Lyon")
    reply = client(server).complete(ask("gemini-flash-latest"), 10)
    assert (reply.message.text, reply.tokens.output) == ("Lyon", 101)


def test_a_long_answer_that_is_cut_off_is_not_taken_for_thinking(server):
    server.script = lambda call: "word " * 500
    assert (client(server).complete(ask("local"), 10).finish, len(server.calls)) == ("cut_off", 1)


def test_endless_thinking_ends_and_a_refused_room_is_taken_back(server):
    server.thinking, server.thinking_stays_on, model = 99_000, True, client(server)
    assert (model.complete(ask("local"), 10).finish, len(server.calls)) == ("cut_off", 3)
    server.thinking = 500
    server.script = lambda call: OVERFLOW if call.body["max_tokens"] > 8192 else "Lyon"
    assert model.complete(ask("local"), 10).message.text == "Lyon"


def test_the_users_room_to_think_is_kept(server):
    server.thinking = 700
    model = OpenAIModel(KEY, server.base_url, "chat", thinking_tokens=900)
    assert model.complete(ask("local"), 10).finish == "done"
    assert [(c.body["max_tokens"], "reasoning_effort" in c.body) for c in server.calls] == [
        (1000, False)
    ]


def test_a_model_that_is_known_to_think_gets_no_temperature(server):
    client(server).complete(ask("qwen3:8b"), 10)
    assert "temperature" not in server.calls[0].body


@pytest.mark.parametrize("name", ["gpt-6.2-sol", "my-deployment"])
def test_tools_turn_to_the_responses_api_and_stay_there_after_a_restart(server, name):
    server.deployments, server.thinking, tools = {name: "gpt-6.2-sol"}, 300, (shape_of(City),)
    server.script = lambda call: "Done" if call.tool_results else Answer(tool_calls=[("City", {})])
    turn = OpenAIModel(KEY, server.base_url, "auto").complete(ask(name, tools=tools), 10).message
    result = Message(role="tool", text="520,000", tool_call_id=turn.tool_calls[0].id)
    restarted = OpenAIModel(KEY, server.base_url, "auto")
    assert restarted.complete(ask(name, turn, result, tools=tools), 10).message.text == "Done"
    assert {call.api for call in server.calls} == {"responses"}
    server.has_responses = False
    error = failure(OpenAIModel(KEY, server.base_url, "auto"), ask(name, tools=tools))
    assert "cannot call tools on this server" in str(error)


def test_only_a_tool_loops_prompt_is_written_to_the_cache(server):
    model, page = client(server, "responses"), Message(role="user", text="word " * 1000)
    assert model.complete(ask("gpt-6-luna", page), 10).tokens.cache_write == 0
    assert model.complete(ask("gpt-6-luna", page, tools=(shape_of(City),)), 10).tokens.cache_write
    server.unsupported = {"prompt_cache_options"}
    assert model.complete(ask(), 10).finish == "done"


def test_a_faulty_tool_call_is_written_again(server):
    server.script = lambda call: TOOL_USE_FAILED if "temperature" in call.body else "Done"
    model, request = client(server), ask("llama", tools=(shape_of(City),))
    assert model.complete(request, 10).message.text == "Done"
    server.script = lambda call: TOOL_USE_FAILED
    assert (failure(model, request).cause, len(server.calls)) == ("unusable", 5)


def test_ollama_is_never_left_to_drop_the_question(server):
    server.ollama_context, model = 4096, client(server)
    long = ask("gemma4", *[Message(role="user", text="word " * 1500)] * 3)
    for _ in range(2):  # its first reply shows what it is, and then it is not even asked
        error = failure(model, long)
        assert (error.cause, len(server.calls)) == ("too_large", 1)
    assert "OLLAMA_CONTEXT_LENGTH" in str(error) and "Où?" not in server.calls[0].prompt
    server.ollama_context = 16384
    model.complete(long, 10)
    assert "Où?" in server.calls[1].prompt


@both_apis
def test_images_reach_the_model_or_it_is_said_to_take_none(server, api):
    image = Image(media_type="image/png", data=b"\x89PNG\xff\xfe" * 9000)
    request = ask("local", Message(role="user", text="Read it.", images=(image,)))
    client(server, api).complete(Request.model_validate_json(request.model_dump_json()), 10)
    assert (server.calls[0].images, server.calls[0].user) == ([image.data], "Read it.")
    server.takes_images = False
    assert "local cannot read this image" in str(failure(client(server, api), request))
    assert len(server.refused) == 1


@pytest.mark.parametrize("kind", ["http", "socks"])
def test_the_model_is_reached_through_a_companys_proxy(tmp_path, monkeypatch, kind):
    authority, server = Authority(tmp_path), ModelServer(lambda call: "Lyon")
    server.ssl_context, url = authority.server_context("llm.example"), "https://llm.example/v1"
    with server, Proxy({443: server.port}) as proxy:
        monkeypatch.setenv("ALL_PROXY", getattr(proxy, kind))
        assert "SSL_CERT_FILE" in str(failure(OpenAIModel(None, url, "chat")))
        monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
        assert OpenAIModel(None, url, "chat").complete(ask(), 10).message.text == "Lyon"
