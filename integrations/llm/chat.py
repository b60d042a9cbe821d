"""The wire format of Chat Completions, which compatible servers speak."""

import json
from typing import Any, Literal

from twosource.integrations.llm import Message, Reply, Request, Shape, Tokens, ToolCall, reasoning
from twosource.integrations.llm.quirks import Profile
from twosource.integrations.llm.shapes import instruction

PATH = "/chat/completions"
Json = dict[str, Any]
_THOUGHTS = ("reasoning", "reasoning_content", "reasoning_details")


def encode(request: Request, profile: Profile) -> Json:
    quirks, effort = profile.quirks, profile.effort
    openai = reasoning.is_openai_reasoner(request.model)
    if openai and effort and request.tools:
        effort = "none"  # here GPT-6 takes tools only with reasoning off
    # Ollama silently ignores the newer name, and OpenAI's reasoning models refuse the older.
    limit = "max_completion_tokens" if openai != ("limit_name" in quirks) else "max_tokens"
    body = {
        "model": request.model,
        "messages": _messages(request),
        limit: profile.output_limit(request),
        **profile.sampling(),
    }
    if effort:
        body["reasoning_effort"] = effort
    if request.tools:
        body["tools"] = [_tool(tool, strict="schema" not in quirks) for tool in request.tools]
    if request.output and "schema" not in quirks:
        schema = {"name": request.output.name, "schema": request.output.json_schema, "strict": True}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    elif request.output and "json_mode" not in quirks:
        body["response_format"] = {"type": "json_object"}
    return body


def _messages(request: Request) -> list[Json]:
    """Many chat templates take just one system message, and never show the model its schema."""
    system = [message.text for message in request.messages if message.role == "system"]
    if request.output:
        system.append(instruction(request.output))
    turns = [_turn(message) for message in request.messages if message.role != "system"]
    return [{"role": "system", "content": "\n\n".join(system)}, *turns] if system else turns


def _turn(message: Message) -> Json:
    if message.wire:
        return message.wire[0]
    turn: Json = {"role": message.role, "content": message.text}
    if message.images:
        images = ({"type": "image_url", "image_url": {"url": i.data_url}} for i in message.images)
        text = [{"type": "text", "text": message.text}] if message.text else []
        turn["content"] = [*text, *images]
    if message.role == "tool":
        turn["tool_call_id"] = message.tool_call_id
    if message.tool_calls:
        turn["tool_calls"] = [_encode_call(call) for call in message.tool_calls]
    return turn


def _tool(tool: Shape, *, strict: bool) -> Json:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.json_schema}
    return {"type": "function", "function": function | ({"strict": True} if strict else {})}


def _encode_call(call: ToolCall) -> Json:
    function = {"name": call.name, "arguments": call.arguments}
    return {"id": call.id, "type": "function", "function": function}


def decode(body: Json, request: Request) -> Reply:
    choice = body["choices"][0]
    turn = {key: value for key, value in choice["message"].items() if value not in (None, [])}
    content = turn.get("content", "")
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content)
    sent = turn.get("tool_calls", [])
    calls = [_decode_call(call, f"call_{len(request.messages)}_{n}") for n, call in enumerate(sent)]
    echo = {"role": "assistant", "content": ""} | turn
    if calls:
        echo["tool_calls"] = [raw | _encode_call(c) for raw, c in zip(sent, calls, strict=True)]
    message = Message(
        role="assistant",
        text=reasoning.without_thoughts(content),
        tool_calls=tuple(calls),
        wire=(echo,),
    )
    usage = body.get("usage") or {}
    thinking = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
    return Reply(
        message=message,
        tokens=_tokens(usage),
        finish=_finish(choice),
        has_thoughts=bool(
            thinking or any(map(turn.get, _THOUGHTS)) or message.text != content.strip()
        ),
        from_ollama=body.get("system_fingerprint") == "fp_ollama",
    )


def _decode_call(call: Json, spare_id: str) -> ToolCall:
    arguments = call["function"].get("arguments") or "{}"
    return ToolCall(
        id=call.get("id") or spare_id,
        name=call["function"]["name"],
        arguments=arguments if isinstance(arguments, str) else json.dumps(arguments),
    )


def _finish(choice: Json) -> Literal["done", "cut_off", "refused"]:
    if choice["message"].get("refusal") or choice.get("finish_reason") == "content_filter":
        return "refused"
    return "cut_off" if choice.get("finish_reason") == "length" else "done"


def _tokens(usage: Json) -> Tokens:
    details = usage.get("prompt_tokens_details") or {}
    prompt = usage.get("prompt_tokens") or 0
    # Gemini and Grok bill their thinking, but show it only in the total.
    rest = (usage.get("total_tokens") or 0) - prompt if prompt else 0
    return Tokens(
        input=prompt,
        output=max(usage.get("completion_tokens") or 0, rest),
        cached=details.get("cached_tokens") or 0,
        cache_write=details.get("cache_write_tokens") or 0,
    )
