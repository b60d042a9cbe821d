"""Assessing: one strong call sees all findings with their quotes, and groups them into facts."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from pydantic import BaseModel

from twosource.agent.evidence import checks
from twosource.agent.evidence.facts import Assessment, Fact, Missing, Standing, Value
from twosource.agent.evidence.findings import Evidence, Finding
from twosource.agent.evidence.independence import is_own_page
from twosource.agent.runtime.parallel import parallel_map
from twosource.agent.runtime.roles import Role, shrink_until_fits
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, attempt, excuse
from twosource.agent.text import words

MOST_IN_PART = 60  # findings
MOST_MISSING = 3
LONGEST_TEXT = 120


class ValueGroup(BaseModel, frozen=True):
    value: str
    findings: list[int]


class FactGroup(BaseModel, frozen=True):
    subject: str
    attribute: str
    asked: bool = False
    values: list[ValueGroup]
    standing: Standing = "agreed"


class Lack(BaseModel, frozen=True):
    what: str
    query: str


class Sorting(BaseModel, frozen=True):
    facts: list[FactGroup]
    alone: list[int] = []
    first_hand: list[int] = []
    sellers: list[int] = []
    repeats: list[list[int]] = []
    missing: list[Lack] = []


ASSESSOR = Role("assessor", "strong", Sorting, max_output_tokens=600)


def assess(run: Run, evidence: Evidence) -> Assessment:
    """Group the findings into facts. After an unusable reply, each is a fact of its own."""
    if not evidence.findings:
        return Assessment(evidence)
    run.log.progress("checking")

    def in_parts(room: float) -> list[Assessment]:
        parts = _parts(evidence.findings, int(MOST_IN_PART * room))
        return parallel_map(lambda part: _assess_part(run, evidence, part), parts)

    if isinstance(done := attempt(run, shrink_until_fits, run, in_parts), Failure):
        excuse(run, done)
        return ungrouped(evidence)
    facts = sorted((fact for part in done for fact in part.facts), key=lambda fact: not fact.asked)
    # Each part sees only some findings, so what it misses may be in another.
    missing = done[0].missing if len(done) == 1 else ()
    return Assessment(
        evidence,
        facts=[*facts[:1], *(replace(fact, asked=False) for fact in facts[1:])],
        missing=missing,
        is_whole=len(done) == 1,
        first_hand=frozenset(finding for part in done for finding in part.first_hand),
        sellers=frozenset(finding for part in done for finding in part.sellers),
        origins={quote: origin for part in done for quote, origin in part.origins.items()},
    )


def ungrouped(evidence: Evidence) -> Assessment:
    return Assessment(evidence, [Fact.of(finding) for finding in evidence.findings])


def _assess_part(run: Run, evidence: Evidence, findings: Sequence[Finding]) -> Assessment:
    said = ASSESSOR.with_room(40 * len(findings)).ask(run, question=run.question, findings=findings)
    numbered = dict(enumerate(findings, 1))
    unplaced = dict(numbered)

    def named(numbers: Iterable[int]) -> list[Finding]:
        return [numbered[number] for number in numbers if number in numbered]

    def place(numbers: Iterable[int]) -> tuple[Finding, ...]:
        return tuple(unplaced.pop(number) for number in numbers if number in unplaced)

    def value(group: ValueGroup) -> Value:
        shared = tuple(named(number for number in group.findings if number not in unplaced))
        return Value(_short(group.value), place(group.findings), shared)

    facts = []
    for group in said.facts:
        if kept := tuple(each for each in map(value, group.values) if each.findings):
            subject, attribute = _short(group.subject), _short(group.attribute)
            facts.append(Fact(subject, attribute, kept, group.standing, group.asked))
    facts += map(Fact.of, place(said.alone))
    subjects = {each: f"{fact.subject} {each.claim}" for fact in facts for each in fact.findings}
    own = (each for each in named(said.first_hand) if each in subjects)
    return Assessment(
        evidence,
        facts,
        missing=[Missing(_short(m.what), _short(m.query)) for m in said.missing[:MOST_MISSING]],
        first_hand=frozenset(each for each in own if is_own_page(subjects[each], each.page.url)),
        sellers=frozenset(named(said.sellers)),
        origins={
            each.quote: group[0].quote for group in map(named, said.repeats) for each in group
        },
    )


def _parts(findings: Sequence[Finding], most: int) -> list[Sequence[Finding]]:
    """Split a large set, keeping together the direct answers and findings with like words."""
    if len(findings) <= most:
        return [findings]
    ordered = [finding for finding in findings if finding.direct] or [findings[0]]
    left = {each: words.vocabulary(each.claim) for each in findings if each not in ordered}
    while left:
        last = words.vocabulary(ordered[-1].claim)
        ordered.append(nearest := max(left, key=lambda each: words.share(left[each], last)))
        del left[nearest]
    size = math.ceil(len(ordered) / math.ceil(len(ordered) / most))
    return [ordered[start : start + size] for start in range(0, len(ordered), size)]


def _short(text: str) -> str:
    return checks.tidy(text)[:LONGEST_TEXT]
