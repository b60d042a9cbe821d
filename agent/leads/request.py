"""How many leads are wanted, and on what further condition."""

import re
from typing import NamedTuple

from twosource.agent.errors import UsageError

USUAL, MOST = 10, 100
LONGEST_CONDITION = 200

# "20-50 staff" and "50 employees or more" are conditions, not counts.
_COUNT = re.compile(
    r"(-?\d{1,9})(?:[,:]? |$)(?![-–] ?\d|to \d|staff|employees|people|mitarbeiter)(?:leads\b)?",
    re.IGNORECASE,
)


class Request(NamedTuple):
    most: int | None
    condition: str


def parse(question: str) -> Request:
    """Read "leads 20 in Graz" or "more 5". Raises UsageError."""
    text = re.sub(r"(?i)^(?:(?:leads|more)(?! than)(?: |$))+", "", " ".join(question.split()))
    match = _COUNT.match(text)
    count, condition = (int(match[1]), text[match.end() :].strip()) if match else (None, text)
    if count is not None and not 1 <= count <= MOST:
        raise UsageError(f"Ask for 1 to {MOST} leads at a time, and then for more.")
    if len(condition) > LONGEST_CONDITION:
        raise UsageError(
            f"The condition is too long: keep it to {LONGEST_CONDITION} characters, "
            "and put the rest in the audience."
        )
    return Request(count, condition)


def argument(question: str, method: str) -> str:
    """Return what follows the method's name in a question."""
    return question.strip().removeprefix(method).strip()
