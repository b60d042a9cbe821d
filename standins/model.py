"""A model server that speaks both of OpenAI's APIs, and refuses what OpenAI refuses."""

import asyncio
import base64
import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from aiohttp import web

from standins.server import Server

COMMON = {"model", "temperature", "top_p", "tools", "tool_choice", "store"}
PARAMETERS = {
    "chat": COMMON
    | {"messages", "max_tokens", "max_completion_tokens", "reasoning_effort", "response_format"},
    "responses": COMMON
    | {"input", "max_output_tokens", "reasoning", "include", "text", "prompt_cache_options"},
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
    details: list | None = None  # Gemini's, which hold its wait


@dataclass
class Raw:
    """A 200 with exactly this body."""

    body: str | dict


NO_CREDIT = Failure(429, "insufficient_quota")
OVERFLOW = Failure(400, "context_length_exceeded")
TOOL_USE_FAILED = Failure(400, "tool_use_failed", "Failed to call a function. Adjust your prompt.")


def gemini_limit(seconds):
    retry = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{seconds}s"}
    return Failure(429, 429, "You exceeded your current quota.", details=[retry])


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
    images: list = field(default_factory=list)  # the bytes of each
    tokens: dict = field(default_factory=lambda: dict.fromkeys(("input", "output"), 0))


class ModelServer(Server):
    """`script(call)` returns a str, a dict (sent as JSON), an Answer, a Failure or a Raw.

    With `key`, only that key is let in. `unsupported` lists parameters and output formats to
    refuse, as compatible servers do. `calls` holds the requests that reached the script, and
    `refused` the Failures given to the others. A script's exception is raised again on exit.

    `heard` is the text of any recording, or a Failure; while None, the server cannot transcribe.
    `recordings` holds the model, name and bytes of each.

    To stand for other servers, set: `thinking`, the tokens that the model thinks before it writes,
    and `thinking_stays_on` if an effort of "none" is ignored; `deployments`, the model behind each
    name, all others being unknown; `has_responses`; `takes_images`; or `ollama_context`, past
    which the oldest turns go silently. `most_at_once` is the most calls that were in the script.
    """

    def __init__(self, script, *, key=None, unsupported=()):
        self.script, self.key, self.unsupported = script, key, set(unsupported)
        self.calls, self.refused, self._bugs = [], [], []
        self.heard, self.recordings = None, []
        self.thinking, self.thinking_stays_on, self.deployments = 0, False, None
        self.has_responses, self.takes_images, self.ollama_context = True, True, None
        self.most_at_once = self._at_once = 0
        self._pool = ThreadPoolExecutor(256)

    @property
    def base_url(self):
        return f"{self.url}/v1"

    def routes(self):
        paths = ("chat/completions", "responses")
        audio = web.post("/v1/audio/transcriptions", self._transcribe)
        return [
            *(web.post(f"/v1/{path}", self._serve) for path in paths),
            audio,
            web.get("/api/ps", self._loaded),
        ]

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
            if api == "responses" and not self.has_responses:
                raise Failure(404, None, "Not found.")
            call = self._read(api, await request.json())
        except Failure as failure:
            self.refused.append(failure)
            return error_response(failure)
        self.calls.append(call)
        number = len(self.calls)
        self._at_once += 1
        self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            answer = await asyncio.get_running_loop().run_in_executor(self._pool, self._run, call)
        finally:
            self._at_once -= 1
        if isinstance(answer, Failure):
            return error_response(answer)
        if isinstance(answer, Raw):
            return web.Response(text=as_text(answer.body))
        answer = answer if isinstance(answer, Answer) else Answer(answer)
        is_off = effort_of(call.body) == "none" and not self.thinking_stays_on
        body = reply(call, answer, number, 0 if is_off else self.thinking, self._behind(call.model))
        return web.json_response(
            body | ({"system_fingerprint": "fp_ollama"} if self.ollama_context else {})
        )

    def _behind(self, name):
        if self.deployments is not None and name not in self.deployments:
            raise Failure(404, "DeploymentNotFound", "The API deployment does not exist.")
        return (self.deployments or {}).get(name, name)

    def _read(self, api, body):
        call = read(api, body, self.unsupported, self._behind(body["model"]))
        if call.images and not self.takes_images:
            raise Failure(500, None, "this model is missing data required for image input")
        if self.ollama_context:
            turns = [(turn["role"], text_of(turn)) for turn in body["messages"]]
            while len(call.prompt) // 4 > self.ollama_context and len(turns) > 2:
                del turns[turns[0][0] == "system"]
                call.prompt = "\n\n".join(text for _, text in turns)
            call.prompt = call.prompt[-self.ollama_context * 4 :]
        return call

    async def _loaded(self, _):
        """Ollama lists a model only once a call has loaded it."""
        if not self.ollama_context:
            raise web.HTTPNotFound()
        names = {c.model if ":" in c.model else f"{c.model}:latest" for c in self.calls}
        models = [{"name": name, "context_length": self.ollama_context} for name in names]
        return web.json_response({"models": models})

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
        return web.json_response({"text": self.heard, "usage": {"type": "duration", "seconds": 40}})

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
    error |= {"details": failure.details} if failure.details else {}
    headers = {} if failure.retry_after is None else {"Retry-After": str(failure.retry_after)}
    return web.json_response({"error": error}, status=failure.status, headers=headers)


def need(condition, param, message="Unsupported parameter or value."):
    if not condition:
        raise Failure(400, "invalid_request", message, param)


def effort_of(body):
    return body.get("reasoning_effort") or body.get("reasoning", {}).get("effort")


def read(api, body, unsupported, model):
    for name in body:
        need(name in PARAMETERS[api] and name not in unsupported, name)
    if api == "chat":
        turns = body["messages"]
        tools = [tool["function"] for tool in body.get("tools", [])]
        form = body.get("response_format", {})
        form = form | form.get("json_schema", {})
        need(all(turn["role"] != "system" for turn in turns[1:]), "messages")
        asked = [call["id"] for turn in turns for call in turn.get("tool_calls", [])]
        results = [(t["tool_call_id"], t["content"]) for t in turns if t["role"] == "tool"]
    else:
        turns = body["input"]
        tools, form = body.get("tools", []), body.get("text", {}).get("format", {})
        need(body.get("store") is False, "store", "The stand-in insists that nothing is stored.")
        need(body.get("max_output_tokens", 16) >= 16, "max_output_tokens")
        check_echo(turns)
        asked = [t["call_id"] for t in turns if t.get("type") == "function_call"]
        results = [(t["call_id"], t["output"]) for t in turns if "output" in t]
    need(
        all(asked) and sorted(asked) == sorted(id for id, _ in results), "input", "Unmatched call."
    )
    check_model(api, body | {"model": model}, effort_of(body))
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
        images=[image for turn in turns for image in images_of(api, turn)],
    )


def images_of(api, turn):
    parts = turn["content"] if isinstance(turn.get("content"), list) else []
    kinds = (
        ("text", "image_url")
        if api == "chat"
        else ("input_text", "input_image", "output_text", "refusal")
    )
    for part in parts:
        need(part["type"] in kinds, "content")
        if part["type"] == kinds[1]:
            need(turn["role"] == "user" and (api == "chat" or "detail" in part), "content")
            url = part["image_url"]["url"] if api == "chat" else part["image_url"]
            need(found := re.fullmatch(r"data:image/\w+;base64,(.+)", url), "image_url")
            yield base64.b64decode(found[1], validate=True)


def text_of(turn):
    content = turn.get("content") or turn.get("output") or ""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def check_model(api, body, effort):
    if not body["model"].startswith("gpt-6"):
        need("prompt_cache_options" not in body, "prompt_cache_options")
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


def reply(call, answer, number, thinking, model):
    """Count four characters as a token, and cut the text off at the request's cap."""
    text, finish = as_text(answer.content), answer.finish
    names = ("max_output_tokens", "max_completion_tokens", "max_tokens")
    cap = next((call.body[name] for name in names if name in call.body), None)
    thinking = min(thinking, cap or thinking)
    if cap and (len(text) > (cap - thinking) * 4 or thinking == cap):
        text, finish = text[: (cap - thinking) * 4], "length"
    calls = [
        (f"call_{number}_{index}", {"name": name, "arguments": as_text(arguments)})
        for index, (name, arguments) in enumerate(answer.tool_calls if thinking != cap else ())
    ]
    written = len(text) + sum(len(function["arguments"]) for _, function in calls)
    tokens = {"input": len(call.prompt) // 4 + 1, "output": written // 4 + thinking or 1}
    caches = call.api == "responses" and model.startswith("gpt-6") and tokens["input"] >= 1024
    if caches and call.body.get("prompt_cache_options", {}).get("mode") != "explicit":
        tokens["cache_write"] = tokens["input"]
    call.tokens = tokens = tokens | (answer.usage if isinstance(answer.usage, dict) else {})
    if call.api == "chat":
        body, (ins, outs) = chat_reply(text, calls, finish, thinking), ("prompt", "completion")
    else:
        body, (ins, outs) = (
            responses_reply(call, text, calls, finish, number, model),
            ("input", "output"),
        )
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


def chat_reply(text, calls, finish, thinking):
    message = {"role": "assistant", "content": text or None, "refusal": None}
    if thinking:
        message["reasoning"] = "hmm " * thinking
    if finish == "refusal":
        message, finish = message | {"content": None, "refusal": "I cannot help."}, "stop"
    if calls:
        message["tool_calls"] = [{"id": id, "type": "function", "function": f} for id, f in calls]
        finish = "tool_calls"
    return {"choices": [{"index": 0, "message": message, "finish_reason": finish}]}


def responses_reply(call, text, calls, finish, number, model):
    items = []
    if effort_of(call.body) != "none" and model.startswith("gpt-6"):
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
