"""Optional parameters that a compatible server may refuse."""

from typing import Any, Literal

# Each names what the server refused: `limit_name` is our first choice of name for the output cap.
Quirk = Literal["schema", "json_mode", "temperature", "effort", "limit_name"]
Quirks = frozenset[Quirk]

_SIGNS: dict[Quirk, tuple[str, ...]] = {
    "schema": ("response_format", "text.format", "json_schema", "structured output", "grammar"),
    "json_mode": ("response_format", "text.format", "json_object", "json mode"),
    "temperature": ("temperature",),
    "effort": ("reasoning", "thinking"),
    "limit_name": ("max_tokens", "max_completion_tokens"),
}


def next_quirk(complaint: str, known: Quirks) -> Quirk | None:
    """The next thing to give up, judging by a server's complaint in lower case."""
    for quirk, signs in _SIGNS.items():
        if quirk not in known and any(sign in complaint for sign in signs):
            return quirk
    return None


def sampling(effort: str | None, quirks: Quirks) -> dict[str, Any]:
    """Temperature 0, except while reasoning is on, when it is refused."""
    return {} if effort == "low" or "temperature" in quirks else {"temperature": 0}
