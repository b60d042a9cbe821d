"""What other pages give in place of a value that the answer uses."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from twosource.agent.evidence.facts import Assessment, Fact, Value
from twosource.agent.evidence.findings import Finding
from twosource.agent.evidence.statements import Relation
from twosource.agent.evidence.terms import gist, is_amount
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
    if not asked:
        found = [side for side in found if not _is_variant(side, used)]
    else:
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
    for text in (value, gist(value)):
        is_name = names.find(text, quote.page.text) and text[:1].isupper()
        is_quoted = len(text) <= LONGEST_VALUE and words.holds(quote.text, text)
        if is_quoted and (figures.find(text) or is_name):
            return text
    found = figures.find(gist(value))
    return found[0].text if len(found) == 1 and not found[0].hedge else ""


def is_worth_a_line(side: Side, contradicting: Collection[Finding]) -> bool:
    """An old or otherwise scoped answer is not, if it is no figure or name and contradicts none."""
    return side.relation not in ("older", "scope") or any(
        own_words(each) or is_amount(each.value) or each in contradicting for each in side.findings
    )


def as_one_stance(found: list[Side]) -> list[Side]:
    """Join the stances that oppose the answer's, so that one quote speaks for them."""
    opposed = [s for s in found if s.relation == "differs" and not own_words(s.findings[0])]
    opposed = [side for side in opposed if not is_amount(side.findings[0].value)]
    joined = Side("differs", tuple(each for side in opposed for each in side.findings))
    return [*([joined] if opposed else []), *(side for side in found if side not in opposed)]


def _is_variant(side: Side, used: Value) -> bool:
    """Tell whether only pages with our amount give the other: they list two plans or trims."""
    voices = {(each.page.url, each.speaker) for each in used.findings}
    return side.relation == "differs" and all(
        is_amount(each.value) and (each.page.url, each.speaker) in voices for each in side.findings
    )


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
