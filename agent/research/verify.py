"""The verifier sees each statement over its own quotes, and none of the reasoning behind it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from pydantic import BaseModel

from twosource.agent.evidence import checks
from twosource.agent.evidence.quotes import Quote
from twosource.agent.evidence.statements import Supported
from twosource.agent.research.draft import GAP
from twosource.agent.runtime.parallel import parallel_map
from twosource.agent.runtime.roles import Role, shrink_until_fits
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, announce, attempt
from twosource.agent.text.figures.headers import framed

BATCH = 20  # statements
MOST_OF_ANSWER = 120  # statements, shown beside the gaps
NO_VERDICT = "the verifier gave no verdict on it"


class Verdict(BaseModel, frozen=True):
    n: int
    verdict: Literal["supported", "follows", "neutral", "answered", "unsupported"]
    quotes: list[int] = []
    reason: str = ""


class Verdicts(BaseModel, frozen=True):
    statements: list[Verdict]
    contradicting: list[int] = []


VERIFIER = Role("verifier", "strong", Verdicts, max_output_tokens=300)


@dataclass
class Verified:
    """A statement in neither `passed` nor `faults` could not be checked: a notice says why."""

    passed: dict[Supported, Supported] = field(default_factory=dict)  # with the accepted quotes
    faults: dict[Supported, str] = field(default_factory=dict)
    contradicting: set[Quote] = field(default_factory=set)
    closing: dict[Supported, list[Supported]] = field(default_factory=dict)  # by the gap


def verify(
    run: Run,
    statements: Sequence[Supported],
    direct: Sequence[Quote] = (),
    batch: int = BATCH,
    answer: Sequence[Supported] = (),
) -> Verified:
    """Judge statements that code has passed. `direct` are the pages' answers to the question.

    A gap is held against the whole `answer`, which may give what it calls not found.
    """
    verified = Verified()

    def in_batches(room: float) -> None:
        left = [s for s in dict.fromkeys(statements) if s not in verified.passed | verified.faults]
        size = math.ceil(len(left) / math.ceil(len(left) / max(int(batch * room), 1)))
        batches = [left[start : start + size] for start in range(0, len(left), size)]
        told = [said for said in answer if said.quotes][: int(MOST_OF_ANSWER * room)]
        parallel_map(
            lambda some: _judge(run, some, direct if statements[0] in some else (), told, verified),
            batches,
        )

    if statements and isinstance(done := attempt(run, shrink_until_fits, run, in_batches), Failure):
        announce(run, done)
    return verified


def _judge(
    run: Run,
    batch: list[Supported],
    direct: Sequence[Quote],
    answer: Sequence[Supported],
    verified: Verified,
) -> None:
    quotes = list(dict.fromkeys([*(quote for said in batch for quote in said.quotes), *direct]))
    numbers = {quote: number for number, quote in enumerate(quotes, 1)}
    doubts = {said: list(checks.doubts(_own_words(said), said.quotes, run.given)) for said in batch}
    typed = [*run.earlier.typed.splitlines(), run.spec.question] if run.earlier.typed else []
    reply = VERIFIER.with_room(60 * len(batch)).ask(
        run,
        question=run.question,
        typed=typed,
        statements=batch,
        doubts=doubts,
        numbers=numbers,
        direct=direct,
        answer=answer if any(said.context == GAP for said in batch) else (),
    )
    verified.contradicting.update(
        quote for quote in direct if numbers[quote] in reply.contradicting
    )
    # Of two verdicts on one statement, a refusal stands.
    verdicts = {
        each.n: each for each in sorted(reply.statements, key=lambda v: v.verdict == "unsupported")
    }
    for number, said in enumerate(batch, 1):
        verdict = verdicts.get(number)
        if verdict and verdict.verdict == "answered" and said.context == GAP:
            verified.closing[said] = [s for n, s in enumerate(answer, 1) if n in verdict.quotes]
            verdict = Verdict(n=number, verdict="neutral")
        named = [quote for quote in said.quotes if verdict and numbers[quote] in verdict.quotes]
        if isinstance(outcome := _outcome(run, said, verdict, named), str):
            verified.faults[said] = outcome
        else:
            verified.passed[said] = outcome


def _outcome(
    run: Run, said: Supported, verdict: Verdict | None, named: list[Quote]
) -> Supported | str:
    if verdict is None or verdict.verdict == "answered":
        return NO_VERDICT
    if verdict.verdict == "unsupported":
        return f"unsupported: {checks.tidy(verdict.reason)[:200]}"
    if not said.quotes:
        is_fine = verdict.verdict == "neutral" or said.sums
        return said if is_fine else "it says something about the world, and cites nothing"
    if verdict.verdict == "neutral" and not said.sums and not checks.veto(said.text, (), run.given):
        return Supported(said.text, context=said.context)
    # A quote that the verifier did not name is no second source. It stays only if it is needed.
    kept = named or list(said.quotes[:1])
    for quote in said.quotes:
        if len(_lacking(said, [*kept, quote])) < len(_lacking(said, kept)):
            kept.append(quote)
    return replace(said, quotes=tuple(kept), is_conclusion=verdict.verdict == "follows")


def _lacking(said: Supported, quotes: list[Quote]) -> list[object]:
    """Return the figures and the inputs of sums that these quotes do not have."""
    inputs = {value for each in said.sums for value in each.inputs}
    held = {v for quote in quotes for figure in framed(quote.framed) for v in figure.values}
    return [*checks.unquoted(_own_words(said), quotes, ""), *(inputs - held)]


def _own_words(said: Supported) -> str:
    """Return the text without the results that code put in."""
    text = said.text
    for each in reversed(said.sums):
        text = f"{text[: each.place.start]}…{text[each.place.end :]}"
    return text
