"""The model client, for OpenAI and for servers compatible with it."""

import json
import threading
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from twosource.integrations.attempts import Deadline, retrying
from twosource.integrations.errors import ServiceError
from twosource.integrations.llm import (
    Reply,
    Request,
    Tokens,
    chat,
    failures,
    prices,
    reasoning,
    responses,
)
from twosource.integrations.llm.context import ContextWindows
from twosource.integrations.llm.quirks import Profile

if TYPE_CHECKING:
    from twosource.integrations.llm.transport import Transport

ATTEMPTS = 3
MAX_WAIT_SECONDS = 30.0
ROOMS = (4000, 16_000)  # tokens to think in, tried in turn
_ROOM_KEPT = 0.9  # after each reply that needed less, so that one long thought is soon forgotten


class AskAgain(ServiceError):
    """The attempt gave no answer, but taught the client to ask better. `tokens` were billed."""

    def __init__(self, message: str, tokens: Tokens | None = None) -> None:
        super().__init__("unusable", message)
        self.tokens = tokens or Tokens()


class OpenAIModel:
    """Safe to share between threads. It remembers what it learns of each model.

    With `api="auto"` it speaks Chat Completions, and turns to Responses for tools that need it.
    `substitutes` names a model to ask in place of one that the server may lack.
    """

    def __init__(
        self,
        api_key: str | None,
        base_url: str,
        api: Literal["responses", "chat", "auto"],
        *,
        thinking_tokens: int | None = None,
        substitutes: Mapping[str, str] | None = None,
    ) -> None:
        self.windows = ContextWindows(base_url)
        self._api_key = api_key
        self._base_url = base_url
        self._api = api
        self._thinking_tokens = thinking_tokens
        self._substitutes = substitutes or {}
        self._missing: set[str] = set()
        self._profiles: dict[str, Profile] = {}
        self._transport: Transport | None = None
        self._lock = threading.Lock()

    def complete(self, request: Request, timeout: float) -> Reply:
        deadline, billed = Deadline(timeout), Tokens()
        while True:
            try:
                sent = request.model_copy(update={"model": self.serving(request.model)})
                reply = self.attempt(sent, deadline.left)
            except AskAgain as again:
                billed = billed.plus(again.tokens)
            else:
                return reply.model_copy(update={"tokens": billed.plus(reply.tokens)})

    def serving(self, model: str) -> str:
        """The model that answers in this one's name."""
        return self._substitutes[model] if model in self._missing else model

    def profile(self, model: str) -> Profile:
        room = self._thinking_tokens
        first = Profile(model, reasoning.usual_room(model) if room is None else room)
        return self._profiles.get(model, first)

    def attempt(self, request: Request, timeout: float) -> Reply:
        """One step of `complete`, for a caller that sets money aside for each. Raises AskAgain."""
        deadline, profile = Deadline(timeout), self.profile(request.model)
        self.windows.check(request)
        try:
            reply = _with_usage(self._negotiate(request, profile, deadline), request)
        except ServiceError as error:
            self._learn_from_error(error, profile)
            raise
        self.windows.check(request, is_ollama=reply.from_ollama)
        self._learn_room(request, reply, profile)
        return reply

    def _learn_from_error(self, error: ServiceError, used: Profile) -> None:
        if isinstance(error, failures.UnknownModel) and used.model in self._substitutes:
            self._missing.add(used.model)
            raise AskAgain(f"The model server has no {used.model}, so it is not asked again.")
        if isinstance(error, failures.Overflow) and error.window:
            self.windows.note(used.model, error.window)
        is_refusal = isinstance(error, failures.Overflow | failures.RejectedParameter)
        if is_refusal and used.room > ROOMS[0] and self._thinking_tokens is None:
            self._remember(used.plus("large_room"), room=ROOMS[0])
            raise AskAgain("The model server refused so much room to think.")

    def _learn_room(self, request: Request, reply: Reply, used: Profile) -> None:
        """Give a model that thinks the room for it, whatever its name, unless the user has."""
        if self._thinking_tokens is not None:
            return
        if _ran_out_thinking(reply, used.output_limit(request)):
            rooms = ROOMS[:1] if "large_room" in used.quirks else ROOMS
            if more := next((room for room in rooms if room > used.room), None):
                self._remember(used.plus("thinks"), max(more, self.profile(used.model).room))
                raise AskAgain("The model needed more room to think.", reply.tokens)
        elif reply.has_thoughts and not self.profile(used.model).room:
            self._remember(used, ROOMS[0])
        elif used.room > ROOMS[0] and reply.tokens.output < used.room / 2:
            self._remember(used, max(ROOMS[0], int(used.room * _ROOM_KEPT)))

    def _remember(self, learned: Profile, room: int | None = None) -> None:
        with self._lock:
            known = self.profile(learned.model).plus(*learned.quirks)
            self._profiles[learned.model] = known if room is None else replace(known, room=room)

    def _negotiate(self, request: Request, profile: Profile, deadline: Deadline) -> Reply:
        """Give up optional parameters, one by one, until the server takes the request."""
        faulty, needs_responses = 0, None
        while True:
            try:
                # At temperature 0, a faulty generation would only be written again.
                reply = self._ask(
                    request, profile.plus("temperature") if faulty else profile, deadline
                )
            except failures.FaultyGeneration:
                if (faulty := faulty + 1) == ATTEMPTS:
                    raise
            except failures.NeedsResponses as error:
                if self._api != "auto" or needs_responses:
                    raise
                profile, needs_responses = profile.plus("responses"), error
            except failures.RejectedParameter as error:
                if (quirk := profile.next_quirk(error.said)) is None:
                    raise
                profile = profile.plus(quirk)
            except ServiceError as error:
                if needs_responses and error.cause == "rejected":  # the server has no such API
                    raise failures.no_tools(request.model) from None
                raise
            else:
                self._remember(profile)  # only success shows that these were the trouble
                return reply

    def _ask(self, request: Request, profile: Profile, deadline: Deadline) -> Reply:
        wire = responses if self._speaks_responses(request, profile) else chat
        transport, sent = self._connect(), wire.encode(request, profile)
        body: dict[str, Any] = retrying(
            lambda: transport.post(wire.PATH, sent, request, deadline),
            deadline,
            attempts=ATTEMPTS,
            max_wait=MAX_WAIT_SECONDS,
        )
        try:
            reply: Reply = wire.decode(body, request)
        except (LookupError, TypeError, AttributeError, ValueError):
            raise failures.unusable() from None
        return reply

    def _speaks_responses(self, request: Request, profile: Profile) -> bool:
        """A conversation stays in the API that it began in, also after a restart."""
        if self._api != "auto":
            return self._api == "responses"
        if echoed := [item for message in request.messages for item in message.wire]:
            return "type" in echoed[0]
        return bool(request.tools) and "responses" in profile.quirks

    def _connect(self) -> "Transport":
        with self._lock:
            if self._transport is None:
                from twosource.integrations.llm.transport import Transport

                self._transport = Transport(self._api_key, self._base_url)
            return self._transport


def _ran_out_thinking(reply: Reply, limit: int) -> bool:
    """Whether the output cap went on thinking, which some servers do not even show."""
    message = reply.message
    written = message.text + "".join(call.arguments for call in message.tool_calls)
    if not written:  # Ollama may give no reason for the finish
        return reply.finish == "cut_off" or (reply.has_thoughts and reply.tokens.output >= limit)
    is_mostly_unseen = prices.estimate_tokens(written) * 3 < reply.tokens.output >= limit / 2
    return reply.finish == "cut_off" and is_mostly_unseen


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
