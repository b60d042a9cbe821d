"""Writing: last, and once. The writer sees the facts with their quotes, and has no tools."""

from collections.abc import Collection, Sequence
from typing import TypeVar

from pydantic import BaseModel

from twosource.agent.evidence.facts import Assessment, Fact
from twosource.agent.research.draft import Draft
from twosource.agent.runtime.roles import Role, shrink_until_fits
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, attempt
from twosource.agent.text import languages

MOST_QUOTES, QUOTES_A_VALUE = 120, 3
STANDINGS = {
    "agreed": "nearly the same",
    "changed": "changed over time, current first",
    "scope": "for different scopes",
    "disputed": "sources disagree",
}

Output = TypeVar("Output", bound=BaseModel)

WRITER = Role("writer", "strong", Draft, max_output_tokens=2000)


def write(
    run: Run,
    writer: Role[Output],
    assessment: Assessment,
    needed: Collection[int] | None = None,
    **values: object,
) -> Output | Failure:
    """Ask a role that writes from the facts. If not all fit, the `needed` findings come first."""
    wanted = {assessment.findings.get(number) for number in needed or ()}
    wanted |= {finding for finding, near in assessment.beside.items() if wanted & set(near)}
    first = [fact for fact in assessment.facts if fact.asked or wanted & set(fact.findings)]

    def ask(room: float) -> Output:
        shown = _fitting(assessment.facts, first, int(MOST_QUOTES * room))
        beside = {
            finding: near
            for finding, near in assessment.beside.items()
            if wanted & set(near) or (room == 1 and (needed is None or finding in wanted))
        }
        reply = writer.on(run.tier).ask(
            run,
            question=run.question,
            language=languages.name(run.log.language),
            assessment=assessment,
            facts=shown,
            beside=beside,
            standings=STANDINGS,
            quotes_a_value=QUOTES_A_VALUE,
            **values,
        )
        if needed is None and len(shown) < len(assessment.facts):
            used, found = (
                sum(1 for f in facts for _ in f.findings) for facts in (shown, assessment.facts)
            )
            said = run.phrase("facts_left_out", used=used, found=found)
            run.log.notice(said, "partial")
        return reply

    return attempt(run, shrink_until_fits, run, ask)


def _fitting(facts: Sequence[Fact], first: Sequence[Fact], most: int) -> list[Fact]:
    """Return the facts whose quotes fit, in order: `first`, and others from start to end."""

    def size(some: Sequence[Fact]) -> int:
        return sum(len(value.findings[:QUOTES_A_VALUE]) for fact in some for value in fact.values)

    kept: list[Fact] = []
    for group in (first, [fact for fact in facts if fact not in first]):
        for count in range(len(group), 0, -1):
            spread = [group[n * (len(group) - 1) // max(count - 1, 1)] for n in range(count)]
            if size([*kept, *spread]) <= most:
                kept += spread
                break
    return [fact for fact in facts if fact in kept] or list(facts[:1])
