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
_NUMBER = rf"(?P<count>\d{{1,6}} |(?:{'|'.join(_IN_WORDS)}) )?"
_ASKING = (
    r"(?:(?:please|can you|could you|bitte),? )*"
    r"(?:find|get|give|show|search for|look for|i need|i want|we need|finde|suche?) "
    r"(?:me |us |mir |uns )?"
)
_OURS = r"(?:for|matching|that (?:fit|match)) (?:my|our) (?:target )?audience"
_PLAIN = re.compile(
    rf"(?:{_ASKING}|(?=\d+ (?:more )?leads[.!]*$|more leads(?:,? please)?[.!]*$))"
    rf"(?:some |a few |(?P<another>another ))?{_NUMBER}"
    r"(?:(?P<more>more|weitere) |(?:new|good|sales|neue) )*"
    rf"(?:(?:leads|prospects)(?: {_OURS}| for (?:me|us))?|companies {_OURS})(?:,? please)?"
    r"(?:[,:]? (?P<rest>(?:in|from|near|with|that|who|which|among|based|hiring|aus|mit|die) .+?))?"
    r"(?:,? please)?[.!?]*",
    re.IGNORECASE,
)
_MORE = re.compile(rf"(?i)(?:{_ASKING})?(?:some )?{_NUMBER}(?:more|mehr)(?:,? please)?[.!?]*")
# "20-50 staff" and "50 employees or more" are conditions, not counts.
_COUNT = re.compile(
    r"(-?\d{1,9})(?:[,:]? |$)(?![-–] ?\d|to \d|staff|employees|people|mitarbeiter)(?:leads\b)?",
    re.IGNORECASE,
)


class Request(NamedTuple):
    most: int | None
    condition: str


def wanted(text: str) -> str | None:
    """If the text asks for leads in plain words, as a command: "leads 20 in Graz", "more 5"."""
    if not (match := _PLAIN.fullmatch(" ".join(text.split()))):
        return None
    method = "more" if match["more"] or match["another"] else "leads"
    return _command(method, match["count"], match["rest"])


def more_wanted(text: str) -> str | None:
    """The same for words such as "10 more", which mean leads only after a search for them."""
    match = _MORE.fullmatch(" ".join(text.split()))
    return _command("more", match["count"], None) if match else None


def parse(question: str) -> Request:
    """Raises UsageError."""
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


def _command(method: str, count: str | None, condition: str | None) -> str:
    count = (count or "").strip().lower()
    return " ".join(filter(None, (method, _IN_WORDS.get(count, count), condition)))
