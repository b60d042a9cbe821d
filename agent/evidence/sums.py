"""A writer asks for arithmetic as {= 49 * 12}. Code does it, from cited figures only."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from twosource.agent.evidence.findings import Quote
from twosource.agent.text import figures

REQUEST = re.compile(r"[$€£¥]?\{\s*=([^{}]*)\}(%?)")


class Worked(NamedTuple):
    text: str  # with the results in place
    rest: str  # without them: what is left to check against the quotes
    formula: str


def work_out(text: str, quotes: Sequence[Quote]) -> Worked:
    """Raises ValueError, with the reason, for a sum that the quotes do not allow."""
    evidence = "\n".join(quote.framed for quote in quotes)
    done = {
        request[1]: figures.calculate(request[1], evidence) for request in REQUEST.finditer(text)
    }

    def result(request: re.Match[str]) -> str:
        value = done[request[1]].text
        return value if value.endswith("%") else value + request[2]

    formula = "; ".join(calculation.formula for calculation in done.values())
    finished = REQUEST.sub(result, text)
    results = "\n".join(map(result, REQUEST.finditer(text)))
    if done and (absent := figures.missing(finished, f"{evidence}\n{results}")):
        raise ValueError(f"{absent[0].text} is neither a result nor in the quote.")
    return Worked(finished, REQUEST.sub("…", text), formula)
