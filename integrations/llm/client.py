"""The model client, for OpenAI and for servers compatible with it."""

import json
import threading
from typing import TYPE_CHECKING, Any, Literal

from twosource.integrations.attempts import Deadline, retrying
from twosource.integrations.errors import ServiceError
from twosource.integrations.llm import Reply, Request, chat, failures, prices, responses
from twosource.integrations.llm.quirks import Quirks, next_quirk

if TYPE_CHECKING:
    from twosource.integrations.llm.transport import Transport

ATTEMPTS = 3
MAX_WAIT_SECONDS = 30.0


class OpenAIModel:
    """Safe to share between threads. It remembers what the server refuses, for each model."""

    def __init__(
        self, api_key: str | None, base_url: str, api: Literal["responses", "chat"]
    ) -> None:
        self._api_key = api_key
        self._base_url = base_url
        self._format = responses if api == "responses" else chat
        self._quirks: dict[str, Quirks] = {}
        self._transport: Transport | None = None
        self._lock = threading.Lock()

    def complete(self, request: Request, timeout: float) -> Reply:
        deadline = Deadline(timeout)
        body = self._negotiate(request, deadline)
        try:
            reply: Reply = self._format.decode(body, request)
        except (LookupError, TypeError, AttributeError, ValueError):
            raise failures.unusable() from None
        return _with_usage(reply, request)

    def _negotiate(self, request: Request, deadline: Deadline) -> dict[str, Any]:
        """Give up optional parameters, one by one, until the server takes the request."""
        quirks = self._quirks.get(request.model, frozenset())
        while True:
            try:
                body = self._post(self._format.encode(request, quirks), deadline)
                break
            except failures.RejectedParameter as complaint:
                if (quirk := next_quirk(complaint.said, quirks)) is None:
                    raise ServiceError(complaint.cause, str(complaint)) from None
                quirks |= {quirk}
        with self._lock:  # only success shows that these were the trouble
            self._quirks[request.model] = quirks | self._quirks.get(request.model, frozenset())
        return body

    def _post(self, body: dict[str, Any], deadline: Deadline) -> dict[str, Any]:
        transport = self._connect()
        return retrying(
            lambda: transport.post(self._format.PATH, body, deadline),
            deadline,
            attempts=ATTEMPTS,
            max_wait=MAX_WAIT_SECONDS,
        )

    def _connect(self) -> "Transport":
        with self._lock:
            if self._transport is None:
                from twosource.integrations.llm.transport import Transport

                self._transport = Transport(self._api_key, self._base_url)
            return self._transport


def _with_usage(reply: Reply, request: Request) -> Reply:
    """Estimate the counts that the server left out, so that budgets still bind."""
    counts = {}
    if reply.tokens.input <= 0:
        counts["input"] = prices.prompt_tokens(request)
    if reply.tokens.output <= 0:
        counts["output"] = prices.estimate_tokens(
            json.dumps(reply.message.wire, ensure_ascii=False)
        )
    return reply.model_copy(update={"tokens": reply.tokens.model_copy(update=counts)})
