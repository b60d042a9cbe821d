"""A run's calls to the model server: their prices, their turns, and giving up on a dead one."""

import time
from collections.abc import Callable
from typing import NamedTuple

from twosource.agent.config import Config
from twosource.agent.runtime import wiring
from twosource.integrations.errors import ServiceError
from twosource.integrations.llm import Model, Reply, Request, Tokens, context, prices
from twosource.integrations.llm.client import OpenAIModel
from twosource.integrations.llm.failures import Busy

SERVER_FAULTS = ("auth", "credit", "unreachable", "rate_limit", "timeout")
FAULTS_IN_A_ROW = 2
RETRY_SECONDS = 20  # after which a server that was down or busy is tried again


class _Fault(NamedTuple):
    error: ServiceError
    in_a_row: int
    at: float

    @property
    def is_final(self) -> bool:
        if self.error.cause in ("auth", "credit"):
            return True
        is_recent = self.error.cause == "timeout" or time.monotonic() - self.at < RETRY_SECONDS
        return self.in_a_row >= FAULTS_IN_A_ROW and is_recent


class Models:
    def __init__(self, config: Config, model: Model | None) -> None:
        self._config = config
        self._model = model
        self._client = model if isinstance(model, OpenAIModel) else None  # else the demo's
        self._throttle = wiring.throttle(config)
        self._faults: dict[str, _Fault] = {}

    def as_sent(self, request: Request) -> tuple[Request, Tokens]:
        """The request for the model that will answer it, and its prompt's size and output cap."""
        limit = request.max_output_tokens
        if client := self._client:
            request = request.model_copy(update={"model": client.serving(request.model)})
            limit = client.profile(request.model).output_limit(request)
        return request, Tokens(input=prices.prompt_tokens(request), output=limit)

    def price(self, model: str, tokens: Tokens) -> float | None:
        if self._config.mock or tokens == Tokens():
            return 0.0
        return prices.cost(model, tokens, self._config.openai_base_url)

    def context_tokens(self, model: str) -> int:
        """The setting, or else what is known of the model, but no more than its server takes."""
        setting, client = self._config.context_tokens, self._client
        if client is None:
            return setting
        seen = client.windows.seen(model := client.serving(model))
        if self._config.is_context_set:
            return min(setting, seen or setting)
        if client.windows.is_ollama:
            return seen or context.OLLAMA_TOKENS
        return seen or prices.context_window(model, self._config.openai_base_url) or setting

    def in_turn(
        self, model: str, work: Callable[[], Reply], seconds_left: Callable[[], float]
    ) -> Reply:
        """Do the work when the server has room. Once it is plainly down, fail at once."""
        started = time.monotonic()

        def if_up() -> float:
            if (fault := self._faults.get(model)) and fault.is_final:
                raise ServiceError(fault.error.cause, str(fault.error))
            return seconds_left()

        def start() -> Reply:
            nonlocal started
            if_up()
            started = time.monotonic()
            try:
                return work()
            except ServiceError as error:
                if not isinstance(error, Busy):  # noted before the next call takes this turn
                    self._note(model, error, started)
                raise

        try:
            reply = self._throttle.call(model, start, if_up)
        except Busy as error:
            self._note(model, error, started)
            raise
        self._faults.pop(model, None)
        return reply

    def send(self, request: Request, timeout: float) -> Reply:
        """One billed attempt. Raises AskAgain if the client has learned to ask better."""
        if self._model is None:
            raise ServiceError("auth", "No model is set: set OPENAI_API_KEY or OPENAI_BASE_URL.")
        return (self._client.attempt if self._client else self._model.complete)(request, timeout)

    def _note(self, model: str, error: ServiceError, started: float) -> None:
        """Calls that were under way together fail for one reason, and so count once."""
        if error.cause in SERVER_FAULTS:
            last = self._faults.get(model)
            count = last.in_a_row + (started > last.at) if last else 1
            self._faults[model] = _Fault(error, count, time.monotonic())
