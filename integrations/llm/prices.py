"""Token estimates and prices, with no call to any service."""

import json
import math
import re
from functools import lru_cache
from typing import TYPE_CHECKING

from twosource.integrations.llm import Message, Request, Tokens
from twosource.integrations.llm.shapes import instruction

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

_TOKENS_PER_MESSAGE = 4
# The least that an image counts for: a guess, since each provider scales and counts its own way.
_TOKENS_PER_IMAGE = 500
# Only a model without open weights can be priced by its name alone: any other may run locally.
# A tag such as `:8b`, a size or a file name marks a local model that borrows a famous name.
_HOSTED_ONLY = re.compile(
    r"(?:(?:openai|anthropic|google|x-ai|models)/)?"
    r"(?!.*(?:oss|gguf|distill|\db\b))((?:gpt-(?:\d|transcribe)|o[134]\b|claude-|gemini-|grok-)[\w.-]*)"
)


def cost(model: str, tokens: Tokens, base_url: str | None = None) -> float | None:
    """US dollars, or None if unknown. A known host's `base_url` prices its open models too."""
    if (listing := _listing(model.lower(), base_url)) is None:
        return None
    from genai_prices import Usage

    provider, info = listing
    cached = min(tokens.cached, tokens.input)
    usage = Usage(
        input_tokens=tokens.input,
        output_tokens=tokens.output,
        cache_read_tokens=cached,
        cache_write_tokens=min(tokens.cache_write, tokens.input - cached),
    )
    return float(info.calc_price(usage, provider).total_price)


def audio_cost(model: str, seconds: float, tokens: Tokens, base_url: str) -> float | None:
    """What a transcription costs, by its tokens if the server counted any, else by its length."""
    if (listing := _listing(model.lower(), base_url)) is None:
        return None
    from genai_prices import Usage

    usage = Usage(audio_seconds=seconds, input_audio_seconds=seconds)
    if tokens.input:
        usage = Usage(
            input_tokens=tokens.input, input_audio_tokens=tokens.input, output_tokens=tokens.output
        )
    return float(listing[1].calc_price(usage, listing[0]).total_price)


def context_window(model: str, base_url: str | None = None) -> int | None:
    """The tokens that a hosted model is listed as taking, or None if it is not known."""
    listing = _listing(model.lower(), base_url)
    return listing[1].context_window if listing else None


@lru_cache(maxsize=64)
def _listing(model: str, base_url: str | None) -> "tuple[Provider, ModelInfo] | None":
    lookups: list[tuple[str, str | None]] = [(model, base_url)] if base_url else []
    if hosted := _HOSTED_ONLY.fullmatch(model):
        lookups.append((hosted[1], None))
    for name, url in lookups:
        from genai_prices.data_snapshot import get_snapshot

        try:
            return get_snapshot().find_provider_model(name, None, None, url)
        except LookupError:
            continue
    return None


def estimate_tokens(text: str) -> int:
    """A quarter of a token for an ASCII character, half for Cyrillic, one for Chinese."""
    extra_bytes = len(text.encode(errors="replace")) - len(text)
    return math.ceil(len(text) / 4 + extra_bytes * 3 / 8)


def _message_tokens(message: Message) -> int:
    if message.wire:
        return estimate_tokens(json.dumps(message.wire, ensure_ascii=False))
    calls = "".join(call.name + call.arguments for call in message.tool_calls)
    images = len(message.images) * _TOKENS_PER_IMAGE
    return estimate_tokens(message.text + calls) + images + _TOKENS_PER_MESSAGE


def prompt_tokens(request: Request) -> int:
    """An estimate of a request's input, schemas and echoed reasoning included."""
    extras = [tool.model_dump_json() for tool in request.tools]
    if request.output:
        extras += [instruction(request.output), json.dumps(request.output.json_schema)]
    return estimate_tokens("".join(extras)) + sum(map(_message_tokens, request.messages))
