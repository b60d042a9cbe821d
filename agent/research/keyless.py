"""An answer in the pages' own words: for a run with no model, a failed one, or one stopped."""

from collections.abc import Sequence

from twosource.agent.evidence import wording
from twosource.agent.evidence.findings import Evidence, Finding
from twosource.agent.evidence.quotes import Quote
from twosource.agent.evidence.statements import Mark, Relation, Rival, Statement, Trust
from twosource.agent.report.answer import Answer, Prose
from twosource.agent.research.passages import relevant
from twosource.agent.runtime.run import Run
from twosource.agent.text import figures, names
from twosource.integrations.pages import Page

SHOWN = 4
MOST_RIVALS = 2
ALL_REJECTED = "None of the model's claims passed the checks: try a stronger TWOSOURCE_MODEL."


def fall_back(run: Run, evidence: Evidence) -> Answer:
    """Return passages in place of a written answer, unless the model just found nothing."""
    log = run.log
    if log.status == "complete" and not (evidence.findings or log.rejected or log.excuses):
        return Answer()
    quotes = _direct_first(evidence.findings) or [
        quote
        for quote in relevant(run, evidence.pages)
        if not any(map(quote.overlaps, evidence.retracted))
    ]
    answer = in_own_words(run, quotes, () if evidence.retracted else evidence.pages)
    if answer.claims:
        log.method = "quotes"
        if log.status == "complete" and not log.excuses:
            log.notice(ALL_REJECTED, "partial")
    return answer


def so_far(run: Run) -> Answer:
    """Return what a run that was cut short had found."""
    findings = list(run.log.findings)
    return in_own_words(run, _direct_first(findings), [finding.page for finding in findings])


def in_own_words(run: Run, quotes: Sequence[Quote], pages: Sequence[Page]) -> Answer:
    """Return the best distinct quotes, with the second sources and conflicts that code can see."""
    statements: list[Statement] = []
    trust: list[Trust] = []
    told: list[Quote] = []
    for quote in wording.distinct(quotes):
        if quote in told or len(statements) >= SHOWN:
            continue
        against = [other for other in quotes if wording.plainly_differ(quote, other, run.question)]
        sides = wording.distinct(sorted([quote, *against], key=wording.as_of, reverse=True))
        lead = sides[0] if wording.is_older(quote, sides[0]) else quote  # the current value leads
        others = [side for side in wording.distinct([lead, *sides]) if side != lead][:MOST_RIVALS]
        told += [quote, *against]
        statement, standing = _weighed(run, lead, others, pages, asked=not statements)
        statements.append(statement)
        trust += [standing] if standing.asked or others else []
    if not statements:
        return Answer()
    run.log.notice(run.phrase("quotes_only"))
    parts = tuple(Prose("passage", (statement,)) for statement in statements)
    return Answer(parts, "partly", tuple(trust))


def _weighed(
    run: Run, quote: Quote, others: list[Quote], pages: Sequence[Page], asked: bool
) -> tuple[Statement, Trust]:
    text, second = _text(quote), wording.second_source(quote, pages)
    rivals = tuple(_rival(run, quote, other) for other in others)
    against = sum(rival.relation == "differs" for rival in rivals)
    statement = Statement(
        text, (quote, second) if second else (quote,), "confirmed" if second else "unconfirmed"
    )
    if against > bool(second):
        statement = statement.replace(label="disputed")
    if not asked and (figures.find(text) or names.find(text, quote.page.text)):
        statement = statement.replace(marks=(Mark(len(text), statement.label),))
    return statement, Trust(
        statement, _value(run, text), statement.label, rivals=rivals, asked=asked
    )


def _rival(run: Run, lead: Quote, other: Quote) -> Rival:
    relation: Relation = "older" if wording.is_older(other, lead) else "differs"
    return Rival(relation, _value(run, _text(other)), Statement(_text(other), (other,), "disputed"))


def _value(run: Run, text: str) -> str:
    """Return a passage's figure, if it has just one that the question does not."""
    new = figures.missing(text, run.question)
    return new[0].text if len(new) == 1 and not new[0].hedge else ""


def _text(quote: Quote) -> str:
    return quote.text.replace("\n", " ")


def _direct_first(findings: Sequence[Finding]) -> list[Quote]:
    return [finding.quote for finding in sorted(findings, key=lambda each: not each.direct)]
