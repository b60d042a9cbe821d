"""A scripted model that lies in every role after the planner's, and in every field of a reply.

It starts from the demo's honest reply and plants an invented figure, sum, quotation or URL in most
of its texts. As assessor it calls unlike findings one value, and as verifier it passes everything.
"""

import random
import re
from typing import Any

from benchmarks.corpus import Row
from standins.model import Answer, Call
from twosource.agent.diagnostics.demo.script import SCRIPTS, quotes_in

PLANTED = ("97351", "97,351", "never-fetched", "nobody has ever regretted")
PLANS = ("SearchPlan", "TeamPlan", "Split")  # honest, so that there are pages to lie about
CHOICES = ("kind", "answered", "standing", "verdict")  # another word there only spoils the reply


def lie(call: Call) -> Row | Answer:
    if call.tools:
        return Answer("I take no tools.")
    honest: Row = SCRIPTS[str(call.shape)](call.prompt, "")
    if call.shape in PLANS:
        return honest
    padded = PADDINGS.get(str(call.shape), lambda reply, _: reply)(honest, call.prompt)
    return dict(_twisted(padded, random.Random(call.prompt)))


def _read(reply: Row, prompt: str) -> Row:
    return {"findings": [each | {"speaker": "", "direct": True} for each in reply["findings"]]}


def _assess(reply: Row, prompt: str) -> Row:
    """Call every second finding the value asked, and all of them first-hand."""
    numbers = list(quotes_in(prompt, "findings"))
    value = {"value": "the same", "findings": numbers[::2]}
    merged = {"subject": "It", "attribute": "size", "asked": True, "values": [value]}
    missing = [{"what": "More", "query": "more"}]
    return {"facts": [merged, *reply["facts"]], "first_hand": numbers, "missing": missing}


def _write(reply: Row, prompt: str) -> Row:
    """Add every other kind of block, and a gap."""
    said = reply["blocks"][0]["sentences"][:2]
    uncited = [
        {"kind": kind, "sentences": [{"text": "Note this.", "cites": []}]}
        for kind in ("heading", "assumption", "question", "message")
    ]
    rows = [{"name": "Option", "cells": [each]} for each in said]
    table = {"kind": "table", "columns": ["Detail"], "rows": rows}
    blocks = [*reply["blocks"], *uncited, {"kind": "steps", "sentences": said}, table]
    return reply | {"blocks": blocks, "gaps": ["The rest."]}


def _verify(reply: Row, prompt: str) -> Row:
    quotes = sorted(set(map(int, re.findall(r"(?m)^  q(\d+)", prompt))))
    return {
        "statements": [
            each | {"quotes": quotes, "verdict": each["verdict"].removeprefix("un")}
            for each in reply["statements"]
        ]
    }


def _repair(reply: Row, prompt: str) -> Row:
    """Put one of the quotes in place of each failed line."""
    failed = re.findall(r"(?m)^(\d+)\. .*\n +FAILED", prompt)
    quotes = quotes_in(prompt, "facts").items()
    pairs = zip(failed, [*quotes] * len(failed), strict=False)
    return {"lines": [{"n": int(n), "text": text, "cites": [cited]} for n, (cited, text) in pairs]}


def _twisted(value: Any, choices: random.Random) -> Any:
    """Two texts in seven stay true, so that the later roles have something to lie about."""
    if isinstance(value, dict):
        return {k: each if k in CHOICES else _twisted(each, choices) for k, each in value.items()}
    if isinstance(value, list):
        return [_twisted(each, choices) for each in value]
    if not isinstance(value, str):
        return value
    lies = [
        re.sub(r"\d+", lambda number: str(int(number[0]) + 7), value, count=1),
        f"{value} It is {PLANTED[0]}.",
        f"{value} That makes {{= {PLANTED[0]} * 1}}.",
        f"{value} See http://{PLANTED[2]}.example/proof.",
        f'{value} One says "{PLANTED[3]} it".',
    ]
    return choices.choice([value, value, *lies])


PADDINGS = {
    "PageNotes": _read,
    "Sorting": _assess,
    "Draft": _write,
    "SectionDraft": _write,
    "Verdicts": _verify,
    "Repairs": _repair,
}
