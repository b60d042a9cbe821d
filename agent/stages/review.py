"""Checking the writer's draft like any other claim. What fails is removed."""

from collections.abc import Iterable

from twosource.agent.context import Run
from twosource.agent.evidence import agreement, checks
from twosource.agent.evidence.findings import Answer, Finding
from twosource.agent.stages.factcheck import verify
from twosource.agent.stages.write import Assignment, Draft, Sentence
from twosource.agent.tasks import each

MOST_SENTENCES = 3
MOST_CITED = 4
MOST_GAPS = 3


def review(run: Run, assignment: Assignment, draft: Draft) -> Answer:
    sentences = draft.answer[:MOST_SENTENCES]
    checked = each(lambda sentence: check_sentence(run, assignment, sentence), sentences)
    # Where the writer's wording fails, the finding that it cites speaks for itself.
    lead = agreement.distinct(
        claim
        for sentence, kept in zip(sentences, checked, strict=True)
        for claim in ([kept] if kept else cited(assignment, sentence.findings)[:1])
    )
    if sentences and not lead:
        return unwritten(assignment)
    more = agreement.distinct(cited(assignment, draft.more), after=lead)
    return Answer(
        lead=tuple(lead),
        findings=tuple(more[: assignment.most]),
        gaps=tuple(_checked_gaps(run, assignment.question, draft.gaps[:MOST_GAPS])),
    )


def unwritten(assignment: Assignment) -> Answer:
    """An answer with no writer: the best findings in their own words."""
    findings = agreement.distinct(assignment.findings)
    return Answer(lead=tuple(findings[:1]), findings=tuple(findings[1 : assignment.most + 1]))


def cited(assignment: Assignment, numbers: Iterable[int]) -> list[Finding]:
    findings = assignment.findings
    return [findings[n - 1] for n in dict.fromkeys(numbers) if 1 <= n <= len(findings)]


def check_sentence(run: Run, assignment: Assignment, sentence: Sentence) -> Finding | None:
    text = checks.tidy(sentence.text)
    basis = tuple(cited(assignment, sentence.findings)[:MOST_CITED])
    if not basis:
        run.reject(text, "it cites no verified finding")
        return None
    if same := next((finding for finding in basis if finding.text == text), None):
        return same

    quotes = tuple(dict.fromkeys(quote for finding in basis for quote in finding.quotes))
    known = "\n".join([assignment.question, *(finding.text for finding in basis)])
    seen = "\n".join([known, *(quote.framed for quote in quotes)])
    if fault := checks.claim_fault(text, quotes, known) or checks.name_fault(text, seen):
        run.reject(text, fault)
        return None
    claim = Finding(text=text, quotes=quotes, basis=basis)
    return verify(run, claim.but(label="inferred") if sentence.inferred else claim)


def _checked_gaps(run: Run, question: str, gaps: list[str]) -> Iterable[str]:
    """A gap cites nothing, so it may hold no figure, name or address that the question lacks."""
    for gap in dict.fromkeys(filter(None, map(checks.tidy, gaps))):
        if fault := checks.remark_fault(gap, question):
            run.reject(gap, fault)
        else:
            yield gap
