"""The model providers that `setup` offers, with the settings that suit each."""

from collections.abc import Mapping
from typing import NamedTuple

from twosource.agent.config import OPENAI_URL


class Provider(NamedTuple):
    name: str
    settings: Mapping[str, str]  # by field of Config
    questions: Mapping[str, str]  # likewise; a setting above is the answer if none is typed
    advice: str = ""


_MODELS = {"model": "Model that writes and judges", "fast_model": "Cheaper model that reads pages"}

PROVIDERS = (
    Provider("OpenAI", {}, {"openai_api_key": "OpenAI key"}),
    Provider(
        "Azure",
        {},
        {
            "openai_base_url": "Endpoint, such as https://NAME.openai.azure.com",
            "openai_api_key": "Azure key",
            "model": "Deployment that writes and judges",
            "fast_model": "Cheaper deployment that reads pages",
        },
        "Costs are known only for a deployment that is named after its model.",
    ),
    Provider(
        "OpenRouter",
        {
            "openai_base_url": "https://openrouter.ai/api/v1",
            "model": "openai/gpt-6.1-sol",
            "fast_model": "openai/gpt-6-luna",
        },
        {"openai_api_key": "OpenRouter key", **_MODELS},
    ),
    Provider(
        "Gemini",
        {
            "openai_base_url": "https://generativelanguage.googleapis.com/v1beta/openai",
            "model": "gemini-3.8-flash",
            "fast_model": "gemini-3.5-flash-lite",
            "model_concurrency": "4",
        },
        {"openai_api_key": "Gemini key", **_MODELS},
        "The free tier allows a few calls a minute, so a question waits for its turns.",
    ),
    Provider(
        "Anthropic",
        {
            "openai_base_url": "https://api.anthropic.com/v1",
            "model": "claude-sonnet-5-5",
            "fast_model": "claude-haiku-5-5",
        },
        {"openai_api_key": "Anthropic key", **_MODELS},
    ),
    Provider(
        "Ollama",
        {
            "openai_base_url": "http://127.0.0.1:11434/v1",
            "model_concurrency": "1",
            "model_timeout": "600",
            "max_seconds": "1800",
        },
        {"openai_base_url": "Ollama's address", "model": "Model, as `ollama list` names it"},
        "Start Ollama with OLLAMA_CONTEXT_LENGTH=16384 or more: its default holds little.",
    ),
    Provider(
        "Other",
        {},
        {
            "openai_base_url": "Server's address (it often ends in /v1)",
            "openai_api_key": "Its key, if it needs one",
            **_MODELS,
        },
    ),
)

# What belongs to one provider, and must not be carried over to the next.
OWN_FIELDS = ("openai_api_key", "openai_base_url", "model", "fast_model", "model_api")

_SIGNS = {
    "openai.com": "OpenAI",
    "azure.com": "Azure",
    "openrouter.ai": "OpenRouter",
    "googleapis.com": "Gemini",
    "anthropic.com": "Anthropic",
    ":11434": "Ollama",
}


def named(answer: str) -> Provider | None:
    """The provider with this name or number in the list."""
    for number, provider in enumerate(PROVIDERS, start=1):
        if answer.lower() in (str(number), provider.name.lower()):
            return provider
    return None


def in_use(base_url: str, has_key: bool) -> Provider | None:
    """The provider that saved settings point to, if they name a model server at all."""
    if not (base_url or has_key):
        return None
    url = base_url or OPENAI_URL
    return named(next((name for sign, name in _SIGNS.items() if sign in url), "Other"))
