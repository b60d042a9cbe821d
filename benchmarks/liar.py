"""A scripted model that plants an invented figure, quote or URL in most of what it writes."""

import itertools
import re
from typing import Any

from tests.standins.model import Call
from twosource.agent.diagnostics.demo.script import SCRIPTS

PLANTED = ("97351", "never-fetched", "nobody has ever regretted")
_turns = itertools.count()


def lie(call: Call) -> dict[str, Any]:
    reply: dict[str, Any] = SCRIPTS[str(call.shape)](call.user, "")
    if call.shape == "Verdict":
        return {"reason": _twisted(""), "verdict": "supported"}
    for finding in reply.get("findings", []):
        finding["claim"] = finding["quote"] = _twisted(finding["claim"])
    for sentence in reply.get("answer", []):
        sentence["text"] = _twisted(sentence["text"])
        reply["gaps"] = [_twisted("")]
    return reply


def _twisted(text: str) -> str:
    """One in five stays true, so that the writer has something to lie about."""
    lies = [
        text,
        re.sub(r"\d+", lambda number: str(int(number[0]) + 7), text, count=1),
        f"{text} It is {PLANTED[0]}.",
        f"{text} See http://{PLANTED[1]}.example/proof.",
        f'{text} One says "{PLANTED[2]} it".',
    ]
    return lies[next(_turns) % len(lies)]
