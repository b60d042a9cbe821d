"""How many tokens a server has been seen to take, for each of its models.

Ollama drops the oldest turns of a long prompt, the question first, and says nothing. So it is
asked for its size, and a prompt that would be cut is refused here.
"""

from contextlib import suppress
from urllib.parse import urlsplit

from twosource.integrations.attempts import Deadline
from twosource.integrations.errors import ServiceError
from twosource.integrations.llm import Request, prices
from twosource.integrations.service import Service

OLLAMA_PORT = 11434
OLLAMA_TOKENS = 4096  # its default on most machines
OLLAMA_FIX = "start Ollama with OLLAMA_CONTEXT_LENGTH=16384 or more"
_ASK_SECONDS = 2.0
_MARGIN = 1.1  # a prompt's size is only estimated


def is_ollama_address(base_url: str | None) -> bool:
    return urlsplit(base_url or "").port == OLLAMA_PORT


class _Ollama(Service):
    label = "Ollama"
    url_setting = "OPENAI_BASE_URL"

    def window(self, model: str) -> int | None:
        """The context of the model as it is loaded, or None if it is not."""
        with suppress(ServiceError), self._any_reply():
            for loaded in self._send("GET", "/api/ps", Deadline(_ASK_SECONDS)).json()["models"]:
                if loaded["name"].lower() in (model.lower(), f"{model.lower()}:latest"):
                    return int(loaded["context_length"]) or None
        return None


class ContextWindows:
    def __init__(self, base_url: str) -> None:
        self.is_ollama = is_ollama_address(base_url)
        self._ollama = _Ollama(base_url.removesuffix("/v1"))
        self._tokens: dict[str, int] = {}

    def seen(self, model: str) -> int | None:
        """The model's context window, if the server has told it."""
        if self.is_ollama and (tokens := self._ollama.window(model)):
            self.note(model, tokens)
        return self._tokens.get(model)

    def note(self, model: str, tokens: int) -> None:
        self._tokens[model] = tokens

    def check(self, request: Request, is_ollama: bool = False) -> None:
        """Raise if Ollama would cut the prompt. `is_ollama` is what a reply has just shown."""
        self.is_ollama |= is_ollama
        if not self.is_ollama:
            return
        needed = prices.prompt_tokens(request) * _MARGIN
        if needed <= self._tokens.get(request.model, 0):
            return
        if (tokens := self.seen(request.model)) and needed > tokens:  # it may have been raised
            message = f"Ollama gives {request.model} only {tokens:,} tokens: {OLLAMA_FIX}."
            raise ServiceError("too_large", message)
