"""Summaries of a link or file: all of it is read, in order, and nothing is searched."""

import math
from collections.abc import Sequence

from twosource.agent.evidence.findings import Evidence
from twosource.agent.report.answer import Answer
from twosource.agent.research.assess import ungrouped
from twosource.agent.research.compose import finish
from twosource.agent.research.draft import Draft
from twosource.agent.research.keyless import fall_back
from twosource.agent.research.read import TOKENS_A_FINDING, PageNotes, excerpt, grounded
from twosource.agent.research.write import write
from twosource.agent.runtime.parallel import parallel_map
from twosource.agent.runtime.roles import LEAST_ROOM, Role, chars_that_fit, shrink_until_fits
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, announce, attempt
from twosource.agent.text import ranking
from twosource.agent.text.spans import Span
from twosource.integrations.errors import ServiceError
from twosource.integrations.pages import Page

MOST_POINTS, MOST_IN_PART, FEWEST_IN_PART = 60, 16, 2
LONGEST_PART = 40_000
MOST_PARTS = 60

DIGESTER = Role("digest", "fast", PageNotes, max_output_tokens=MOST_IN_PART * TOKENS_A_FINDING)
SUMMARISER = Role("summariser", "strong", Draft, max_output_tokens=3000)


def summarise(run: Run, pages: Sequence[Page]) -> Answer:
    if not pages:
        run.log.notice("", "failed")  # the notice of the link that could not be read says why
        return Answer()
    run.log.progress("reading")
    evidence = shrink_until_fits(run, lambda room: _read(run, pages, room))
    run.budget.release_reserve()
    if not evidence.findings:
        return fall_back(run, evidence)
    run.log.progress("writing")
    # A text is its own only source: other pages are not looked through for a second one.
    assessment = ungrouped(evidence._replace(pages=()))
    answer = finish(run, assessment, write(run, SUMMARISER, assessment))
    is_whole = answer.answered != "yes" or run.log.status == "complete"
    return answer.replace(shows_marks=False, answered=answer.answered if is_whole else "partly")


def _read(run: Run, pages: Sequence[Page], room: float) -> Evidence:
    chars = int(min(chars_that_fit(run, DIGESTER), LONGEST_PART) * room)
    parts = [(page, part) for page in pages for part in ranking.in_order(page.text, chars)]
    most = max(min(math.ceil(MOST_POINTS / max(len(parts), 1)), MOST_IN_PART), FEWEST_IN_PART)

    def digest(numbered: tuple[int, tuple[Page, Span]]) -> Evidence | Failure:
        number, (page, part) = numbered
        values = {"question": run.question, "most": most, "part": number, "parts": len(parts)}
        notes = attempt(run, DIGESTER.ask, run, page=page, excerpts=[excerpt(page, part)], **values)
        if isinstance(notes, Failure):
            return notes
        found = grounded(run, page, notes.findings[:most], [part])
        return found._replace(findings=sorted(found.findings, key=lambda each: each.quote.start))

    outcomes = parallel_map(digest, enumerate(parts[:MOST_PARTS], 1))
    evidence = Evidence(pages)
    for outcome in outcomes:
        if isinstance(outcome, Evidence):
            evidence = evidence.plus(outcome)
        elif outcome.cause == "too_large" and room > LEAST_ROOM:
            raise ServiceError(outcome.cause, outcome.message)
        else:
            announce(run, outcome)
    if (read := sum(isinstance(outcome, Evidence) for outcome in outcomes)) < len(parts):
        run.log.notice(run.phrase("partly_read", read=read, parts=len(parts)), "partial")
    return evidence
