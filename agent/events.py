"""What a run tells its caller while it works."""

from collections.abc import Callable
from typing import Literal

from pydantic import BaseModel

Step = Literal["searching", "reading", "digging", "checking", "writing"]


class Progress(BaseModel, frozen=True):
    """A snapshot, so a listener may skip any but the last. It holds no page or model text."""

    run_id: str
    step: Step
    searches: int = 0
    pages_read: int = 0
    claims_checked: int = 0
    cost_usd: float | None = None


# Called from the run's threads, so it must be quick and thread-safe.
Listener = Callable[[Progress], None]
