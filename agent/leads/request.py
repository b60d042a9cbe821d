"""How many leads are wanted, and on what further condition."""

import re
from typing import NamedTuple

from twosource.agent.errors import UsageError

METHODS = ("leads", "more")
USUAL, MOST = 10, 100
LONGEST_CONDITION = 200

_IN_WORDS = {
    "five": "5",
    "ten": "10",
    "fifteen": "15",
    "twenty": "20",
    "thirty": "30",
    "fifty": "50",
}
_PLAIN = re.compile(
    r"(?:(?:please|can you|could you|bitte),? )*"
    r"(?:find|get|give|show|search for|look for|i need|i want|we need|finde|suche?) "
    r"(?:me |us |mir |uns )?(?:some |a few |another )?"
    rf"(?P<count>\d{{1,6}} |(?:{'|'.join(_IN_WORDS)}) )?(?:(?:new|more|good|sales|neue|weitere) )*"
    r"(?:leads|prospects)(?:,? please)?"
    r"(?:[,:]? (?P<rest>(?:in|from|near|with|that|who|which|among|based|hiring|aus|mit|die) .+?)"
    r"| (?:for|matching) (?:me|us|(?:my|our) (?:target )?audience))?(?:,? please)?[.!?]*",
    re.IGNORECASE,
)
# "20-50 staff" and "50 employees or more" are conditions, not counts.
_COUNT = re.compile(
    r"(-?\d{1,9})(?:[,:]? |$)(?![-–] ?\d|to \d|staff|employees|people|mitarbeiter)(?:leads\b)?",
    re.IGNORECASE,
)


class Request(NamedTuple):
    most: int | None
    condition: str


def wanted(text: str) -> str | None:
    """The order's question, if the text asks for leads in plain words."""
    if not (match := _PLAIN.fullmatch(" ".join(text.split()))):
        return None
    count = (match["count"] or "").strip().lower()
    return f"{_IN_WORDS.get(count, count)} {match['rest'] or ''}".strip() or "leads"


def parse(question: str) -> Request:
    """Raises UsageError."""
    text = re.sub(r"(?i)^(?:leads|more)\b(?! than)", "", " ".join(question.split())).strip()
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
