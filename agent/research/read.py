"""Reading: the fast model sees one page's best passages and proposes findings. It has no tools."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from pydantic import BaseModel

from twosource.agent.evidence import checks
from twosource.agent.evidence.findings import Evidence, Finding, Proposal, Vetoed, ground
from twosource.agent.runtime.parallel import busy, parallel_map
from twosource.agent.runtime.roles import Role, chars_that_fit, shrink_until_fits
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, attempt, excuse
from twosource.agent.text import ranking, spans
from twosource.agent.text.spans import Span
from twosource.integrations.pages import Page

TOKENS_A_FINDING = 160


class Focus(NamedTuple):
    """What a reader looks for."""

    question: str
    queries: Sequence[str] = ()  # other wordings of it, for picking pages and passages
    most: int = 2  # findings a page
    breadth: int = 1  # it sees so many times TWOSOURCE_PASSAGE_CHARS, if its context allows
    wanted: str = ""  # the part of the question that is still open


class PageNotes(BaseModel):
    findings: list[Proposal]


READER = Role("reader", "fast", PageNotes, max_output_tokens=700)


def extract_findings(run: Run, focus: Focus, page: Page) -> Evidence:
    """Return a page with those of its findings that code can tie to its words."""
    reader = READER.on(run.tier).with_room(focus.most * TOKENS_A_FINDING)
    wordings = [focus.wanted or focus.question, *focus.queries]
    chars = min(run.config.passage_chars * focus.breadth, chars_that_fit(run, reader))

    def read(room: float) -> Evidence:
        with busy:
            shown = ranking.best_passages(page.text, wordings, int(chars * room))
        excerpts = [excerpt(page, passage) for passage in shown]
        notes = reader.ask(run, page=page, excerpts=excerpts, **focus._asdict())
        return grounded(run, page, notes.findings[: focus.most], shown)

    if isinstance(found := attempt(run, shrink_until_fits, run, read), Failure):
        excuse(run, found)
        return Evidence([page])
    return found


def extract_all(run: Run, focus: Focus, pages: Iterable[Page]) -> Evidence:
    return interleaved(parallel_map(lambda page: extract_findings(run, focus, page), pages))


def grounded(
    run: Run, page: Page, proposals: Iterable[Proposal], within: Sequence[Span]
) -> Evidence:
    """Tie each proposal to the page, and log what was accepted and what vetoed."""
    with busy:
        outcomes = [ground(page, proposal, within, run.question) for proposal in proposals]
    findings = list(dict.fromkeys(each for each in outcomes if isinstance(each, Finding)))
    vetoed = [each for each in outcomes if isinstance(each, Vetoed)]
    for proposal, reason in vetoed:
        run.log.reject(checks.tidy(proposal.claim), reason)
    run.log.findings += findings
    run.log.accept(len(findings))
    return Evidence([page], findings, [each for each, _ in vetoed if each.direct])


def interleaved(by_page: Iterable[Evidence]) -> Evidence:
    """Join pages' evidence: each page's best finding, then each page's next."""
    found = list(by_page)
    ranks = zip_longest(*(each.findings for each in found))
    return Evidence(
        [page for each in found for page in each.pages],
        [finding for rank in ranks for finding in rank if finding],
        [proposal for each in found for proposal in each.vetoed],
    )


def excerpt(page: Page, passage: Span) -> str:
    """Return a passage under its heading and table header, if it does not start with them."""
    text = passage.of(page.text)
    heading = spans.heading_above(page.text, passage.start)
    header = spans.table_header(page.text, passage.start)
    lines = [f"## {heading}"] if heading and heading not in text and heading != page.title else []
    return "\n".join([*lines, *([header] if header not in text else []), text])
