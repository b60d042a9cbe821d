"""A model server that speaks both of OpenAI's APIs, and refuses what OpenAI refuses."""

import asyncio
import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from aiohttp import web

from tests.standins.server import Server

COMMON = {"model", "temperature", "top_p", "tools", "tool_choice", "store"}
PARAMETERS = {
    "chat": COMMON
    | {"messages", "max_tokens", "max_completion_tokens", "reasoning_effort", "response_format"},
    "responses": COMMON | {"input", "max_output_tokens", "reasoning", "include", "text"},
}
AUDIO = (".flac", ".m4a", ".mp3", ".mp4", ".ogg", ".wav", ".webm")
BANNED = {"allOf", "oneOf", "not", "if", "uniqueItems", "minLength", "maxLength", "default"}


@dataclass
class Answer:
    """A reply with more to it than text."""

    content: str | dict = ""
    tool_calls: list = field(default_factory=list)  # (name, arguments) pairs
    finish: str = "stop"  # or length, content_filter, refusal
    usage: dict | bool = True  # False sends none; or any of input, output, cached, cache_write


@dataclass
class Failure(Exception):
    """An error in OpenAI's form. With status 200 it is an error inside a success."""

    status: int = 500
    code: str | int | None = None
    message: str = "The server's own words."
    param: str | None = None
    retry_after: float | None = None


@dataclass
class Raw:
    """A 200 with exactly this body."""

    body: str | dict


NO_CREDIT = Failure(429, "insufficient_quota")
OVERFLOW = Failure(400, "context_length_exceeded")


@dataclass
class Call:
    api: str
    body: dict
    model: str
    shape: str | None
    system: str
    user: str
    prompt: str
    tools: list
    tool_results: list
    tokens: dict = field(default_factory=lambda: dict.fromkeys(("input", "output"), 0))


class ModelServer(Server):
    """`script(call)` returns a str, a dict (sent as JSON), an Answer, a Failure or a Raw.

    With `key`, only that key is let in. `unsupported` lists parameters and output formats to
    refuse, as compatible servers do. `calls` holds the requests that reached the script, and
    `refused` the Failures given to the others. A script's exception is raised again on exit.

    `heard` is the text of any recording, or a Failure; while None, the server cannot transcribe.
    `recordings` holds the model, name and bytes of each.
    """

    def __init__(self, script, *, key=None, unsupported=()):
        self.script, self.key, self.unsupported = script, key, set(unsupported)
        self.calls, self.refused, self._bugs = [], [], []
        self.heard, self.recordings = None, []
        self._pool = ThreadPoolExecutor(256)

    @property
    def base_url(self):
        return f"{self.url}/v1"

    def routes(self):
        paths = ("chat/completions", "responses")
        audio = web.post("/v1/audio/transcriptions", self._transcribe)
        return [*(web.post(f"/v1/{path}", self._serve) for path in paths), audio]

    def __exit__(self, *error):
        super().__exit__(*error)
        self._pool.shutdown(wait=False, cancel_futures=True)
        if self._bugs:
            raise self._bugs[0]

    async def _serve(self, request):
        api = "responses" if request.path.endswith("responses") else "chat"
        try:
            self._check_key(request)
            need(request.content_type == "application/json", "Content-Type")
            call = read(api, await request.json(), self.unsupported)
        except Failure as failure:
            self.refused.append(failure)
            return error_response(failure)
        self.calls.append(call)
        number = len(self.calls)
        answer = await asyncio.get_running_loop().run_in_executor(self._pool, self._run, call)
        if isinstance(answer, Failure):
            return error_response(answer)
        if isinstance(answer, Raw):
            return web.Response(text=as_text(answer.body))
        answer = answer if isinstance(answer, Answer) else Answer(answer)
        return web.json_response(reply(call, answer, number))

    async def _transcribe(self, request):
        if self.heard is None:
            raise web.HTTPNotFound()
        try:
            self._check_key(request)
            need(request.content_type == "multipart/form-data", "Content-Type")
            form = await request.post()
            need({"file", "model"} <= set(form) <= {"file", "model", "languages"}, "form")
            need(form["file"].filename.endswith(AUDIO), "file", "Unsupported file format.")
            self.recordings.append((form["model"], form["file"].filename, form["file"].file.read()))
        except Failure as failure:
            self.refused.append(failure)
            return error_response(failure)
        if isinstance(self.heard, Failure):
            return error_response(self.heard)
        return web.json_response({"text": self.heard})

    def _check_key(self, request):
        given = request.headers.get("Authorization")
        if self.key and given != f"Bearer {self.key}":
            raise Failure(401, "invalid_api_key", f"Incorrect API key provided: {given}")

    def _run(self, call):
        try:
            return self.script(call)
        except Exception as error:  # noqa: BLE001 - raised again on exit
            self._bugs.append(error)
            return Failure(400, message="The script failed.")


def as_text(content):
    return content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)


def error_response(failure):
    kind = "insufficient_quota" if failure.code == "insufficient_quota" else "error"
    error = {"message": failure.message, "type": kind, "param": failure.param, "code": failure.code}
    headers = {} if failure.retry_after is None else {"Retry-After": str(failure.retry_after)}
    return web.json_response({"error": error}, status=failure.status, headers=headers)


def need(condition, param, message="Unsupported parameter or value."):
    if not condition:
        raise Failure(400, "invalid_request", message, param)


def read(api, body, unsupported):
    for name in body:
        need(name in PARAMETERS[api] and name not in unsupported, name)
    if api == "chat":
        turns, effort = body["messages"], body.get("reasoning_effort")
        tools = [tool["function"] for tool in body.get("tools", [])]
        form = body.get("response_format", {})
        form = form | form.get("json_schema", {})
        need(all(turn["role"] != "system" for turn in turns[1:]), "messages")
        asked = [call["id"] for turn in turns for call in turn.get("tool_calls", [])]
        results = [(t["tool_call_id"], t["content"]) for t in turns if t["role"] == "tool"]
    else:
        turns, effort = body["input"], body.get("reasoning", {}).get("effort")
        tools, form = body.get("tools", []), body.get("text", {}).get("format", {})
        need(body.get("store") is False, "store", "The stand-in insists that nothing is stored.")
        need(body.get("max_output_tokens", 16) >= 16, "max_output_tokens")
        check_echo(turns)
        asked = [t["call_id"] for t in turns if t.get("type") == "function_call"]
        results = [(t["call_id"], t["output"]) for t in turns if "output" in t]
    need(
        all(asked) and sorted(asked) == sorted(id for id, _ in results), "input", "Unmatched call."
    )
    check_model(api, body, effort)
    need(form.get("type") not in unsupported, "response_format" if api == "chat" else "text.format")
    for shape in [*tools, *([form] if form.get("type") == "json_schema" else [])]:
        need(re.fullmatch(r"[\w-]{1,64}", shape.get("name", ""), re.ASCII), "name")
        if shape.get("strict"):
            schema = shape.get("schema") or shape["parameters"]
            need(schema.get("type") == "object", "schema", "The root must be an object.")
            check_schema(schema)
    texts = [(turn.get("role"), text_of(turn)) for turn in turns]
    prompt = "\n\n".join(text for _, text in texts if text)
    need(form.get("type") != "json_object" or "json" in prompt.lower(), "messages")
    return Call(
        api=api,
        body=body,
        model=body["model"],
        shape=form.get("name"),
        system="\n\n".join(text for role, text in texts if role == "system"),
        user=next((text for role, text in reversed(texts) if role == "user"), ""),
        prompt=prompt,
        tools=[tool["name"] for tool in tools],
        tool_results=[text for _, text in results],
    )


def text_of(turn):
    content = turn.get("content") or turn.get("output") or ""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def check_model(api, body, effort):
    if not body["model"].startswith("gpt-6"):
        return
    if api == "chat" and body.get("tools"):
        need(effort == "none", "reasoning_effort", "Function tools need /v1/responses.")
    efforts = {None, "low", "medium", "high"}
    if not re.search("sol|astra", body["model"]):
        efforts.add("none")
    need(effort in efforts, "reasoning_effort", f"This model does not support '{effort}'.")
    need("max_tokens" not in body, "max_tokens")
    for name in ("temperature", "top_p"):
        need(effort == "none" or name not in body, name)


def check_echo(items):
    for item, following in zip(items, [*items[1:], {}], strict=True):
        need(None not in item.values(), "input", "A field is null.")
        if item.get("type") == "reasoning":
            need("encrypted_content" in item, "input", "Items are not kept when store is false.")
            need("id" in following, "input", "An item lacks the one that must follow it.")


def check_schema(node, depth=0):
    def rule(condition, message):
        if not condition:
            raise Failure(400, "invalid_json_schema", f"Invalid schema: {message}.", "schema")

    rule(depth <= 10, "too deep")
    rule(not BANNED & node.keys() and node.get("format") != "uri", "a keyword is not permitted")
    rule(node.keys() & {"type", "anyOf", "$ref"}, "a type is missing")
    rule("$ref" not in node or len(node) == 1, "$ref cannot have siblings")
    if node.get("type") == "object":
        rule(node.get("additionalProperties") is False, "additionalProperties must be false")
        rule(set(node.get("required", ())) == set(node["properties"]), "all must be required")
    for child in [*node.get("anyOf", ()), *node.get("$defs", {}).values()]:
        check_schema(child, depth)
    for child in node.get("properties", {}).values():
        check_schema(child, depth + 1)
    if node.get("type") == "array":
        check_schema(node.get("items", {}), depth + 1)


def reply(call, answer, number):
    """Count four characters as a token, and cut the text off at the request's cap."""
    text, finish = as_text(answer.content), answer.finish
    names = ("max_output_tokens", "max_completion_tokens", "max_tokens")
    cap = next((call.body[name] for name in names if name in call.body), None)
    if cap and len(text) > cap * 4:
        text, finish = text[: cap * 4], "length"
    calls = [
        (f"call_{number}_{index}", {"name": name, "arguments": as_text(arguments)})
        for index, (name, arguments) in enumerate(answer.tool_calls)
    ]
    written = len(text) + sum(len(function["arguments"]) for _, function in calls)
    tokens = {"input": len(call.prompt) // 4 + 1, "output": written // 4 or 1}
    call.tokens = tokens = tokens | (answer.usage if isinstance(answer.usage, dict) else {})
    if call.api == "chat":
        body, (ins, outs) = chat_reply(text, calls, finish), ("prompt", "completion")
    else:
        body, (ins, outs) = responses_reply(call, text, calls, finish, number), ("input", "output")
    if answer.usage:
        body["usage"] = {
            f"{ins}_tokens": tokens["input"],
            f"{outs}_tokens": tokens["output"],
            f"{ins}_tokens_details": {
                "cached_tokens": tokens.get("cached", 0),
                "cache_write_tokens": tokens.get("cache_write", 0),
            },
        }
    return {"id": f"reply_{number}", "model": call.model, **body}


def chat_reply(text, calls, finish):
    message = {"role": "assistant", "content": text or None, "refusal": None}
    if finish == "refusal":
        message, finish = message | {"content": None, "refusal": "I cannot help."}, "stop"
    if calls:
        message["tool_calls"] = [{"id": id, "type": "function", "function": f} for id, f in calls]
        finish = "tool_calls"
    return {"choices": [{"index": 0, "message": message, "finish_reason": finish}]}


def responses_reply(call, text, calls, finish, number):
    items = []
    if call.body.get("reasoning", {}).get("effort") != "none" and call.model.startswith("gpt-6"):
        items.append({"type": "reasoning", "id": f"rs_{number}", "summary": []})
        if "reasoning.encrypted_content" in call.body.get("include", ()):
            items[0]["encrypted_content"] = "opaque"
    if text or finish == "refusal":
        part = {"type": "output_text", "text": text, "annotations": []}
        if finish == "refusal":
            part = {"type": "refusal", "refusal": "I cannot help."}
        phase = "commentary" if calls else "final_answer"
        message = {"type": "message", "id": f"msg_{number}", "role": "assistant", "phase": phase}
        items.append(message | {"content": [part]})
    items += [{"type": "function_call", "id": f"fc_{id}", "call_id": id, **f} for id, f in calls]
    reason = {"length": "max_output_tokens", "content_filter": "content_filter"}.get(finish)
    return {
        "status": "incomplete" if reason else "completed",
        "incomplete_details": reason and {"reason": reason},
        "error": None,
        "output": items,
    }
