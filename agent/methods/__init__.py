"""Research methods. Each is a short function from a run to a checked answer."""

from collections.abc import Callable

from twosource.agent.config import Config
from twosource.agent.context import Run
from twosource.agent.errors import UsageError
from twosource.agent.evidence.findings import Answer
from twosource.agent.methods.check import check
from twosource.agent.methods.quick import quick
from twosource.agent.methods.quotes import quotes
from twosource.agent.methods.solo import auto, solo

METHODS: dict[str, Callable[[Run], Answer]] = {
    "auto": auto,
    "quick": quick,
    "solo": solo,
    "quotes": quotes,
    "check": check,
}
KEYLESS = ("quotes", "check")


def choose(config: Config, name: str | None) -> str:
    """The method to run. Raises UsageError for one that does not exist or cannot work."""
    if name in (None, "auto"):
        return "auto" if config.has_model else "quotes"
    if name not in METHODS:
        raise UsageError(f"There is no method {name[:40]!r}: choose from {', '.join(METHODS)}.")
    if name not in KEYLESS and not config.has_model:
        raise UsageError(
            f"The {name} method needs a model: set OPENAI_API_KEY or OPENAI_BASE_URL, "
            "or use the quotes method."
        )
    return name
