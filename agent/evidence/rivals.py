"""What other pages give in place of a value that the answer uses."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from twosource.agent.evidence.facts import Assessment, Fact, Value
from twosource.agent.evidence.findings import Finding
from twosource.agent.evidence.statements import Relation
from twosource.agent.text import figures, names, words
from twosource.agent.text.figures.comparison import relation

LONGEST_VALUE = 60


class Side(NamedTuple):
    relation: Relation
    findings: tuple[Finding, ...]


def sides(
    assessment: Assessment, fact: Fact, used: Value, asked: bool, contradicting: Collection[Finding]
) -> list[Side]:
    """Return the fact's other values and, if it was asked for, each direct answer that differs.

    `contradicting` are the direct answers that the verifier found at odds with the answer.
    """
    ours = _wording(used)
    found = list(_other_values(fact, used, ours))
    if asked:
        listed = {finding for side in found for finding in side.findings}
        for finding in assessment.evidence.findings:
            if finding.direct and finding not in listed:
                found += _direct_answer(assessment, fact, ours, finding, finding in contradicting)
    return _merged(found)


def has_vetoed_rival(assessment: Assessment, used: Value) -> bool:
    """Tell whether a reader gave another direct answer, which code could not find on its page."""
    ours = _wording(used)
    known = words.vocabulary(" ".join([ours, *(finding.value for finding in used.findings)]))
    return any(
        relation(ours, vetoed.value) == "different"
        if figures.find(ours)
        else not words.vocabulary(vetoed.value) & known
        for vetoed in assessment.evidence.vetoed
    )


def own_words(finding: Finding) -> str:
    """Return a finding's value if it is a figure or name that its quote has word for word."""
    value, quote = finding.value, finding.quote
    found = figures.find(value)
    is_name = names.find(value, quote.page.text) and value[:1].isupper()
    if len(value) <= LONGEST_VALUE and words.holds(quote.text, value) and (found or is_name):
        return value
    return found[0].text if len(found) == 1 and not found[0].hedge else ""


def _wording(value: Value) -> str:
    """The assessor's, unless a reader's is more exact: a year must not pass for a whole date."""
    exact = (
        finding.value
        for finding in value.findings
        if figures.missing(finding.value, value.text)
        and not figures.missing(value.text, finding.value)
    )
    return next(exact, value.text or value.findings[0].value)


def _other_values(fact: Fact, used: Value, ours: str) -> Iterator[Side]:
    for position, value in enumerate(fact.values):
        if value is used:
            continue
        compared = relation(ours, _wording(value))
        if fact.standing == "changed" and position < fact.values.index(used):
            yield Side("newer", value.findings)
        elif fact.standing in ("changed", "scope"):
            # Last year's winner is no rival, unless some page gives it as the answer.
            if direct := tuple(finding for finding in value.findings if finding.direct):
                yield Side("older" if fact.standing == "changed" else "scope", direct)
        elif compared == "close":
            yield Side("near", value.findings)
        elif compared == "different" or fact.standing == "disputed":
            yield Side("differs", value.findings)


def _direct_answer(
    assessment: Assessment, fact: Fact, ours: str, finding: Finding, contradicts: bool
) -> Iterator[Side]:
    compared, placed = relation(ours, finding.value), assessment.fact_of.get(finding)
    if compared == "close" and not contradicts:
        yield Side("near" if placed is fact else "scope" if placed else "doubt", (finding,))
    elif compared == "different" or (contradicts and compared != "same"):
        is_same_fact = placed is fact or contradicts
        yield Side("doubt" if not placed else "differs" if is_same_fact else "scope", (finding,))


def _merged(found: list[Side]) -> list[Side]:
    merged: list[Side] = []
    for side in found:
        for position, other in enumerate(merged):
            values = other.findings[0].value, side.findings[0].value
            if other.relation == side.relation and values[0] == values[1] != "":
                merged[position] = Side(side.relation, other.findings + side.findings)
                break
        else:
            merged.append(side)
    return merged
