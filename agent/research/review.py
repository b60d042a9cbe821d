"""Checking the writer's draft like any other claim. What fails is removed."""

from collections.abc import Iterable
from functools import partial

from twosource.agent.evidence import agreement, checks, sums
from twosource.agent.evidence.conflicts import Pair
from twosource.agent.evidence.findings import Answer, Finding
from twosource.agent.research.factcheck import verify
from twosource.agent.research.tabulate import checked_table
from twosource.agent.research.write import Assignment, Draft, Sentence
from twosource.agent.runtime.parallel import each, spawn
from twosource.agent.runtime.run import Run
from twosource.agent.text import words

MOST_SENTENCES = 3
MOST_CITED = 4
MOST_GAPS = 3
ON_QUESTION = 0.5  # a share of words


def review(run: Run, assignment: Assignment, draft: Draft) -> Answer:
    sentences = draft.answer[:MOST_SENTENCES]
    check = partial(check_sentence, run, assignment)
    table = spawn(checked_table, draft.table, check) if draft.table else None
    lead = checked_sentences(run, assignment, sentences)
    if sentences and not lead:
        return unwritten(assignment)
    more = agreement.distinct(cited(assignment, draft.more), after=lead)
    if not lead and not more:  # an empty draft does not hide what bears on the question
        asked = words.vocabulary(assignment.question)
        more = agreement.distinct(
            finding
            for finding in assignment.findings
            if words.share(asked, words.vocabulary(finding.text)) > ON_QUESTION
        )
    return Answer(
        lead=tuple(lead),
        table=table.result() if table else None,
        findings=tuple(more[: assignment.most]),
        gaps=tuple(_checked_gaps(run, assignment.question, draft.gaps[:MOST_GAPS])),
    )


def checked_sentences(run: Run, assignment: Assignment, sentences: list[Sentence]) -> list[Finding]:
    """Where the writer's wording fails, the finding that it cites speaks for itself."""
    checked = each(partial(check_sentence, run, assignment), sentences)
    return agreement.distinct(
        claim
        for sentence, kept in zip(sentences, checked, strict=True)
        for claim in (
            [kept]
            if kept and not checks.is_fragment(kept.text)
            else cited(assignment, sentence.findings)[:1]
        )
    )


def unwritten(assignment: Assignment) -> Answer:
    """An answer with no writer: the best findings in their own words."""
    findings = agreement.distinct(assignment.findings)
    return Answer(lead=tuple(findings[:1]), findings=tuple(findings[1 : assignment.most + 1]))


def suspected(assignment: Assignment, draft: Draft) -> list[Pair]:
    """The conflicts that the writer saw, for the cross-check to test."""
    groups = (cited(assignment, numbers) for numbers in draft.conflicts)
    return [(group[0], other) for group in groups for other in group[1:]]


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
    try:
        text, rest, formula = sums.work_out(text, quotes)
    except ValueError as error:
        run.reject(text, f"its sum cannot be done: {error}")
        return None
    fault = checks.claim_fault(rest, quotes, known, run.language) or checks.name_fault(rest, seen)
    if fault:
        run.reject(text, fault)
        return None
    claim = Finding(text=text, quotes=quotes, language=run.language, basis=basis, formula=formula)
    if formula or sentence.inferred:
        claim = claim.but(label="calculated" if formula else "inferred")
    return verify(run, claim)


def _checked_gaps(run: Run, question: str, gaps: list[str]) -> Iterable[str]:
    """A gap cites nothing, so it must be a part of the question, in the question's words."""
    asked = words.vocabulary(question)
    for gap in dict.fromkeys(filter(None, map(checks.tidy, gaps))):
        if fault := checks.topic_fault(gap, question):
            run.reject(gap, fault)
        elif words.vocabulary(gap) != asked:  # all of it is no gap: it has an answer or has none
            yield gap
