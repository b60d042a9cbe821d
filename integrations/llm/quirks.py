"""What is known of a model on its server: the parameters it refuses, and its room to think."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from twosource.integrations.llm import Request, reasoning

Quirk = Literal[
    # What the server refused. `limit_name` is our first choice of name for the output cap.
    "schema", "json_mode", "temperature", "include", "effort_none", "effort", "limit_name", "cache",
    "large_room",
    "thinks",  # it thought until it was cut off, so it is asked not to
    "responses",  # it calls tools only through the Responses API
]  # fmt: skip

SMALLEST_LIMIT = 16  # the Responses API refuses less

_SIGNS: dict[Quirk, tuple[str, ...]] = {
    "schema": ("response_format", "text.format", "json_schema", "structured output", "grammar"),
    "json_mode": ("response_format", "text.format", "json_object", "json mode"),
    "temperature": ("temperature",),
    "cache": ("prompt_cache",),
    "include": ("encrypted", "'include'"),
    "effort": ("reasoning", "thinking"),
    "limit_name": ("max_tokens", "max_completion_tokens"),
}


@dataclass(frozen=True)
class Profile:
    model: str
    room: int  # tokens of thinking, which count against the output cap
    quirks: frozenset[Quirk] = frozenset()

    @property
    def effort(self) -> Literal["none", "low"] | None:
        """The reasoning effort to ask for, if any."""
        if "effort" in self.quirks:
            return None
        effort = reasoning.effort(self.model) or ("none" if "thinks" in self.quirks else None)
        return "low" if effort == "none" and "effort_none" in self.quirks else effort

    def output_limit(self, request: Request) -> int:
        """The cap that is sent: the visible reply, and the thinking."""
        return max(SMALLEST_LIMIT, request.max_output_tokens + self.room)

    def sampling(self) -> dict[str, Any]:
        """Temperature 0, except for a model that thinks, which refuses it or repeats itself."""
        return {} if self.room or "temperature" in self.quirks else {"temperature": 0}

    def plus(self, *quirks: Quirk) -> "Profile":
        return replace(self, quirks=self.quirks | set(quirks))

    def next_quirk(self, refusal: str) -> Quirk | None:
        """The next parameter to give up, judging by a server's refusal in lower case."""
        for quirk, signs in _SIGNS.items():
            if quirk not in self.quirks and any(sign in refusal for sign in signs):
                return "effort_none" if quirk == "effort" and self.effort == "none" else quirk
        # An effort that was only a guess goes too when the refusal names nothing.
        return "effort" if "thinks" in self.quirks and self.effort else None
