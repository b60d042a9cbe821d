"""The wire format of OpenAI's Responses API, with nothing stored on the server."""

from typing import Any, Literal

from twosource.integrations.llm import Message, Reply, Request, Shape, Tokens, ToolCall, reasoning
from twosource.integrations.llm.quirks import Profile
from twosource.integrations.llm.shapes import instruction

PATH = "/responses"
Json = dict[str, Any]


def encode(request: Request, profile: Profile) -> Json:
    quirks, effort = profile.quirks, profile.effort
    items = [item for message in request.messages for item in _items(message)]
    body = {
        "model": request.model,
        "input": items,
        "max_output_tokens": profile.output_limit(request),
        "store": False,
        **profile.sampling(),
    }
    if effort:
        body["reasoning"] = {"effort": effort}
    if (effort or request.tools) and "include" not in quirks:  # any model may turn out to think
        body["include"] = ["reasoning.encrypted_content"]
    if reasoning.charges_for_caching(request.model) and not (request.tools or "cache" in quirks):
        # With no breakpoint marked, nothing is cached. Only a tool loop sends its prompt again.
        body["prompt_cache_options"] = {"mode": "explicit"}
    if request.tools:
        body["tools"] = [_tool(tool, strict="schema" not in quirks) for tool in request.tools]
    if request.output and "schema" not in quirks:
        schema = {"name": request.output.name, "schema": request.output.json_schema, "strict": True}
        body["text"] = {"format": {"type": "json_schema", **schema}}
    elif request.output:
        items.insert(0, {"role": "system", "content": instruction(request.output)})
        if "json_mode" not in quirks:
            body["text"] = {"format": {"type": "json_object"}}
    return body


def _items(message: Message) -> list[Json]:
    if message.wire:
        return list(message.wire)
    if message.role == "tool":
        call_id = message.tool_call_id
        return [{"type": "function_call_output", "call_id": call_id, "output": message.text}]
    if message.images:
        images = (
            {"type": "input_image", "image_url": image.data_url, "detail": "auto"}
            for image in message.images
        )
        text = [{"type": "input_text", "text": message.text}] if message.text else []
        return [{"role": message.role, "content": [*text, *images]}]
    calls = [
        {
            "type": "function_call",
            "call_id": call.id,
            "name": call.name,
            "arguments": call.arguments,
        }
        for call in message.tool_calls
    ]
    if calls and not message.text:
        return calls
    return [{"role": message.role, "content": message.text}, *calls]


def _tool(tool: Shape, *, strict: bool) -> Json:
    return {
        "type": "function",
        "name": tool.name,
        "description": tool.description,
        "parameters": tool.json_schema,
        "strict": strict,
    }


def decode(body: Json, request: Request) -> Reply:
    items = list(body["output"])
    while items and items[-1]["type"] == "reasoning":
        items.pop()  # echoing reasoning without the item that it led to is refused
    messages = [item for item in items if item["type"] == "message"]
    answers = [item for item in messages if item.get("phase") != "commentary"] or messages
    parts = [part for item in answers for part in item["content"]]
    calls = (
        ToolCall(id=item["call_id"], name=item["name"], arguments=item.get("arguments") or "{}")
        for item in items
        if item["type"] == "function_call"
    )
    message = Message(
        role="assistant",
        text=reasoning.without_thoughts("".join(part.get("text", "") for part in parts)),
        tool_calls=tuple(calls),
        wire=tuple(items),
    )
    tokens = _tokens(body.get("usage") or {})
    return Reply(
        message=message,
        tokens=tokens,
        finish=_finish(body, parts),
        has_thoughts=any(item["type"] == "reasoning" for item in body["output"]),
    )


def _finish(body: Json, parts: list[Json]) -> Literal["done", "cut_off", "refused"]:
    reason = (body.get("incomplete_details") or {}).get("reason")
    if reason == "content_filter" or any(part.get("type") == "refusal" for part in parts):
        return "refused"
    return "cut_off" if body.get("status") == "incomplete" else "done"


def _tokens(usage: Json) -> Tokens:
    details = usage.get("input_tokens_details") or {}
    return Tokens(
        input=usage.get("input_tokens") or 0,
        output=usage.get("output_tokens") or 0,
        cached=details.get("cached_tokens") or 0,
        cache_write=details.get("cache_write_tokens") or 0,
    )
