"""A role is a prompt file, a model tier and an output type."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Generic, TypeVar

import jinja2
from pydantic import BaseModel

from twosource.agent.config import Tier
from twosource.agent.evidence.independence import site_of
from twosource.agent.runtime.run import Run
from twosource.integrations.errors import ServiceError
from twosource.integrations.llm import Message, Reply, Request, prices, shapes

USER_PART = "\n--- user ---\n"
LEAST_ROOM = 0.25
INSTRUCTION_TOKENS = 800
CHARS_A_TOKEN = 3
REPAIR = "That reply cannot be used: {fault}\nSend only the JSON object, complete and brief."
CUT_PROMPT = (
    "The model server cut a prompt short, so shorter ones were sent: raise its context size."
)

Output = TypeVar("Output", bound=BaseModel)
T = TypeVar("T")


@dataclass(frozen=True)
class Role(Generic[Output]):
    prompt: str
    tier: Tier
    output: type[Output]
    max_output_tokens: int

    def on(self, tier: Tier | None) -> "Role[Output]":
        return replace(self, tier=tier or self.tier)

    def with_room(self, tokens: int) -> "Role[Output]":
        """Return the role with room for a reply of at least so many tokens."""
        return replace(self, max_output_tokens=max(self.max_output_tokens, tokens))

    def ask(self, run: Run, **values: object) -> Output:
        """Make one call in a fresh context, and one more if its reply needs repair."""
        request = Request(
            model=run.config.model_for(self.tier),
            messages=messages(
                self.prompt, today=run.today, notes=run.notes, guidance=run.guidance, **values
            ),
            max_output_tokens=self.max_output_tokens,
            output=shapes.shape_of(self.output),
        )
        reply = self._complete(run, request)
        try:
            return shapes.parse(reply.message.text, self.output)
        except ValueError as fault:
            reply = self._complete(run, _repair(request, reply, str(fault)))
        try:
            return shapes.parse(reply.message.text, self.output)
        except ValueError:
            fault_text = "cut off" if reply.finish == "cut_off" else "not the JSON asked for"
            raise ServiceError(
                "unusable", f"The model's replies were {fault_text}: try another TWOSOURCE_MODEL."
            ) from None

    def _complete(self, run: Run, request: Request) -> Reply:
        reply = run.gateway.complete(self.prompt, request)
        if _was_cut_short(request, reply) and run.log.room > LEAST_ROOM:
            raise ServiceError("too_large", CUT_PROMPT)
        return reply


def chars_that_fit(run: Run, role: Role[Output]) -> int:
    """Return how many characters of material fit the context of a role's model."""
    tokens = run.gateway.context_tokens(role.tier) - role.max_output_tokens - INSTRUCTION_TOKENS
    return max(tokens, INSTRUCTION_TOKENS) * CHARS_A_TOKEN


def shrink_until_fits(run: Run, attempt: Callable[[float], T]) -> T:
    """Try with ever less material, given as a share of the usual, until the prompt fits."""
    while True:
        room = run.log.room
        try:
            return attempt(room)
        except ServiceError as error:
            if error.cause != "too_large" or room <= LEAST_ROOM:
                raise
            run.log.room = min(run.log.room, room / 2)
            run.log.notice(CUT_PROMPT)


def messages(prompt: str, **values: object) -> tuple[Message, Message]:
    """A prompt file holds the system part, which providers can cache, and then the user part."""
    system, _, user = _templates().get_template(f"{prompt}.md").render(values).partition(USER_PART)
    if not user:
        raise ValueError(f"The prompt {prompt} has no user part: pages would pose as the system.")
    return Message(role="system", text=system.strip()), Message(role="user", text=user.strip())


def system_part(prompt: str, **values: object) -> str:
    source = files("twosource.agent").joinpath(f"prompts/{prompt}.md").read_text("utf-8")
    return _templates().from_string(source.partition(USER_PART)[0]).render(values).strip()


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("twosource.agent", "prompts"),
        undefined=jinja2.StrictUndefined,
        finalize=as_data,
        extensions=["jinja2.ext.do"],
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals["site_of"] = lambda url: site_of(url) or "the user's own material"
    return templates


def as_data(value: object) -> str:
    """No inserted text can close the tag that marks it as data, or pose as a chat token."""
    return re.sub(r"<(?=\s*/|[A-Za-z|])", "‹", str(value))


def _repair(request: Request, reply: Reply, fault: str) -> Request:
    cut_off = reply.finish == "cut_off"
    turns = (
        Message(role="assistant", text=reply.message.text[:1000] or "(nothing)"),
        Message(role="user", text=REPAIR.format(fault="it was cut off." if cut_off else fault)),
    )
    room = request.max_output_tokens * (2 if cut_off else 1)
    return request.model_copy(
        update={"messages": request.messages + turns, "max_output_tokens": room}
    )


def _was_cut_short(request: Request, reply: Reply) -> bool:
    """Ollama drops what overflows its context and says nothing, but its count gives it away."""
    return 256 <= reply.tokens.input < 0.4 * prices.prompt_tokens(request)
