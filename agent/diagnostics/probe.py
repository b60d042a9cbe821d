"""Trying a model as a run would use it: a structured reply, a tool call, and its context."""

from typing import Literal, NamedTuple

from pydantic import BaseModel

from twosource.agent.config import DEFAULT_CONTEXT_TOKENS, Config
from twosource.agent.runtime import wiring
from twosource.agent.runtime.models import Models
from twosource.integrations.attempts import Deadline
from twosource.integrations.errors import ServiceError
from twosource.integrations.llm import Message, Reply, Request, context, prices, shapes

REPLY_TOKENS = 120  # as few as the briefest role has
PATIENCE_SECONDS = 70  # for a rate limit, which is usually by the minute
FILLER = "the cat and the dog sat "  # a token a word in any vocabulary, as it is estimated
SMALLEST_PROBE = 1000
CUT_BELOW = 0.8  # of the estimate: a server that counts fewer tokens has dropped some


class Result(NamedTuple):
    state: Literal["ok", "note", "broken"]
    detail: str


class Capital(BaseModel):
    city: str


class Weather(BaseModel):
    """Look up today's weather in a city."""

    city: str


class Probe:
    def __init__(self, config: Config, model: str) -> None:
        self._config = config
        self._model = model
        self._client = wiring.model_client(config)
        self._tokens = 0

    def run(self) -> Result:
        """Raises ServiceError for a model that cannot do what runs need."""
        self._structured_reply()
        if (serving := self._client.serving(self._model)) != self._model:
            fix = "name a cheaper one in TWOSOURCE_FAST_MODEL"
            return Result("note", f"The server lacks it, so {serving} reads every page: {fix}.")
        self._tool_call()
        state, room = self._context()
        done = f"It wrote JSON and called a tool, for {self._tokens:,} tokens."
        return Result(state, f"{done} {room}" if state == "ok" else f"{room} {done}")

    def _structured_reply(self) -> None:
        question = _user("What is the capital of France?")
        reply = self._ask(question, output=shapes.shape_of(Capital))
        try:
            shapes.parse(reply.message.text, Capital)
        except ValueError:
            fault = "was cut off" if reply.finish == "cut_off" else "was not the JSON asked for"
            fix = "raise TWOSOURCE_THINKING_TOKENS, or " if reply.finish == "cut_off" else ""
            raise ServiceError("unusable", f"Its reply {fault}: {fix}try another model.") from None

    def _tool_call(self) -> None:
        """There and back, since some servers refuse only the turn with the tool's result."""
        question = _user("Use the tool to look up today's weather in Paris.")
        tools = (shapes.shape_of(Weather),)
        turn = self._ask(question, tools=tools).message
        try:
            shapes.parse(turn.tool_calls[0].arguments, Weather)
        except (IndexError, ValueError):
            message = (
                "It made no usable tool call: enable tools on the server, or try another model."
            )
            raise ServiceError("unusable", message) from None
        results = (Message(role="tool", text="Sunny.", tool_call_id=c.id) for c in turn.tool_calls)
        self._ask(question, turn, *results, tools=tools)

    def _context(self) -> Result:
        windows, url = self._client.windows, self._config.openai_base_url
        tokens = Models(self._config, self._client).context_tokens(self._model)
        if windows.is_ollama and windows.seen(self._model):
            if tokens < min(self._config.context_tokens, DEFAULT_CONTEXT_TOKENS):
                fix = context.OLLAMA_FIX
                return Result(
                    "note", f"Its context is only {tokens:,} tokens, so it reads little: {fix}."
                )
        elif tokens > (prices.context_window(self._model, url) or 0):
            return self._measured_context(tokens)
        return Result("ok", f"Usable context: {tokens:,} tokens.")

    def _measured_context(self, wanted: int) -> Result:
        """Send a prompt as long as runs will, and shorter ones for as long as it is refused."""
        size = full = wanted - self._output_limit()
        while size >= SMALLEST_PROBE:
            filler = FILLER * (size * 4 // len(FILLER))
            try:
                counted = self._ask(_user(f"{filler}\nReply with the one word OK.")).tokens.input
            except ServiceError as error:
                if error.cause == "timeout":
                    return Result("note", f"It took too long over {size:,} tokens. {error}")
                if error.cause != "too_large":
                    raise
                size //= 2
                continue
            if size == full and counted >= size * CUT_BELOW:
                more = "If it has more, raise TWOSOURCE_CONTEXT_TOKENS."
                return Result("ok", f"Usable context: at least {wanted:,} tokens. {more}")
            size = min(size, counted)
            break
        found = self._client.windows.seen(self._model) or size
        fix = "raise its context size on the server, or lower TWOSOURCE_CONTEXT_TOKENS"
        return Result("broken", f"It takes about {found:,} tokens, not {wanted:,}: {fix}.")

    def _output_limit(self) -> int:
        """The part of the context that is left for the reply, at most half of it."""
        room = REPLY_TOKENS + self._client.profile(self._model).room
        return min(room, self._config.context_tokens // 2)

    def _ask(self, *messages: Message, **options: object) -> Reply:
        fields = {"model": self._model, "messages": messages, "max_output_tokens": REPLY_TOKENS}
        request, seconds = Request.model_validate(fields | options), self._config.model_timeout
        deadline = Deadline(PATIENCE_SECONDS)
        reply = wiring.throttle(self._config).call(
            self._model, lambda: self._client.complete(request, seconds), lambda: deadline.left
        )
        self._tokens += reply.tokens.input + reply.tokens.output
        return reply


def _user(text: str) -> Message:
    return Message(role="user", text=text)
