"""The fast model reads one page's best passages and proposes findings. It has no tools."""

from pydantic import BaseModel

from twosource.agent.evidence import checks, location
from twosource.agent.evidence.findings import Finding
from twosource.agent.runtime.parallel import busy
from twosource.agent.runtime.roles import Role, fitted
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import step
from twosource.agent.schema import Rejected
from twosource.agent.text import languages, ranking, spans
from twosource.agent.text.spans import Span
from twosource.integrations.pages import Page


class Reading(BaseModel, frozen=True):
    question: str
    queries: list[str]  # other wordings of it, for picking passages
    page: Page
    most: int


class Summary(BaseModel, frozen=True):
    summary: str  # unchecked, so never shown to the reader
    findings: list[Finding]  # located and checked by code, not yet verified
    rejected: list[Rejected]


class Proposal(BaseModel):
    quote: str
    claim: str


class PageNotes(BaseModel):
    summary: str
    findings: list[Proposal]


READER = Role("reader", "fast", PageNotes, max_output_tokens=700)


@step
def summarise(run: Run, reading: Reading) -> Summary:
    notes, shown = fitted(run, lambda room: _read(run, reading, room))
    with busy:
        outcomes = [
            ground(reading.page, proposal, shown, run.question, run.language)
            for proposal in notes.findings[: reading.most]
        ]
    return Summary(
        summary=checks.tidy(notes.summary),
        findings=[outcome for outcome in outcomes if isinstance(outcome, Finding)],
        rejected=[outcome for outcome in outcomes if isinstance(outcome, Rejected)],
    )


def ground(
    page: Page, proposal: Proposal, within: list[Span], known: str, language: str
) -> Finding | Rejected:
    """Tie a proposed claim to the page's own words, or say why that cannot be done."""
    claim = checks.tidy(proposal.claim)
    if claim and checks.is_fragment(claim):
        return Rejected(text=claim, reason="it is a name or a title, not a statement")
    faults = []
    for quotes in location.candidates(page, claim, proposal.quote, within):
        if (fault := checks.claim_fault(claim, quotes, known, language)) is None:
            return Finding(text=claim, quotes=quotes, language=language)
        faults.append(fault)
    return Rejected(text=claim, reason=faults[0] if faults else "the quote is not on the page")


def excerpt(page: Page, passage: Span) -> str:
    """A passage under its heading and table header, if it does not start with them."""
    text = passage.of(page.text)
    heading = spans.heading_above(page.text, passage.start)
    header = spans.table_header(page.text, passage.start)
    lines = [f"## {heading}"] if heading and heading not in text and heading != page.title else []
    return "\n".join([*lines, *([header] if header not in text else []), text])


def _read(run: Run, reading: Reading, room: float) -> tuple[PageNotes, list[Span]]:
    page, chars = reading.page, int(run.config.passage_chars * room)
    with busy:
        shown = ranking.best_passages(page.text, [reading.question, *reading.queries], chars)
    notes = READER.on(run.tier).ask(
        run,
        question=reading.question,
        most=reading.most,
        language=languages.name(run.language),
        page=page,
        excerpts=[excerpt(page, passage) for passage in shown],
    )
    return notes, shown
