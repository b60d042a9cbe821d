"""What a run tells its caller while it works."""

from collections.abc import Callable
from typing import Literal

from pydantic import BaseModel

Step = Literal["searching", "reading", "digging", "analysing", "checking", "writing"]


class Progress(BaseModel, frozen=True):
    """A snapshot, so a listener may skip any but the last. It holds no unchecked text."""

    run_id: str
    step: Step
    searches: int = 0
    pages_read: int = 0
    claims_checked: int = 0
    cost_usd: float | None = None
    found: tuple[str, ...] = ()  # early results, such as the first leads, as plain text


# Called from the run's threads, so it must be quick and thread-safe.
Listener = Callable[[Progress], None]
