"""Reading the most useful long pages once more, for the whole question.

Each researcher saw only a few passages of them, and looked only for its own part.
"""

from collections import Counter
from collections.abc import Sequence

from twosource.agent.deep.researchers import Research
from twosource.agent.evidence.findings import Evidence
from twosource.agent.research.read import (
    TOKENS_A_FINDING,
    PageNotes,
    excerpt,
    grounded,
    interleaved,
)
from twosource.agent.runtime.parallel import busy, parallel_map
from twosource.agent.runtime.roles import Role, chars_that_fit, shrink_until_fits
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, attempt, excuse
from twosource.agent.text import figures, ranking, spans
from twosource.agent.text.spans import Span
from twosource.integrations.pages import Page

MOST_PAGES = 3
MOST_FINDINGS = 14  # a page
BREADTH = 10  # it sees so many times TWOSOURCE_PASSAGE_CHARS, if its context allows
MOST_NOTED = 20  # earlier findings that it is told of

REREADER = Role("rereader", "fast", PageNotes, MOST_FINDINGS * TOKENS_A_FINDING)


def read_again(run: Run, found: Research) -> Research:
    evidence = found.evidence
    uses = Counter(finding.page for finding in evidence.findings)
    pages = [page for page, _ in uses.most_common() if len(page.text) > run.config.passage_chars]
    pages = pages[:MOST_PAGES]
    more = interleaved(parallel_map(lambda page: _read(run, found, page), pages))
    known = {finding.quote for finding in evidence.findings}
    new = [finding for finding in more.findings if finding.quote not in known]
    return Research(found.reports, evidence.plus(more._replace(findings=new)))


def _read(run: Run, found: Research, page: Page) -> Evidence:
    reader = REREADER.on(run.tier)
    noted = [each.claim for each in found.evidence.findings if each.page == page][:MOST_NOTED]
    wanted = found.not_found[:MOST_NOTED]
    queries = (query for report in found.reports for query in report.brief.queries)
    wordings = [run.question, *queries, *wanted]
    fitting = chars_that_fit(run, reader)
    fitting = max(fitting - sum(map(len, [*noted, *wanted])), fitting // 2)
    chars = min(run.config.passage_chars * BREADTH, fitting)

    def read(room: float) -> Evidence:
        with busy:
            shown = skim(page.text, wordings, int(chars * room))
        notes = reader.ask(
            run,
            question=run.question,
            page=page,
            excerpts=[excerpt(page, passage) for passage in shown],
            noted=noted,
            wanted=wanted,
            most=MOST_FINDINGS,
        )
        return grounded(run, page, notes.findings[:MOST_FINDINGS], shown)

    if isinstance(done := attempt(run, shrink_until_fits, run, read), Failure):
        excuse(run, done)
        return Evidence([page])
    return done


def skim(text: str, wordings: Sequence[str], chars: int) -> list[Span]:
    """Return what fits of a text, in its order.

    Passages with a price come first, since an option far down a list has few of the question's
    words. They get two thirds of the room at most, and the best of the others get the rest.
    """
    if len(text) <= chars:
        return [Span(0, len(text))]
    ranked = ranking.ranked_passages(text, wordings, chars // 2)
    priced = [each for each in ranked if _has_price(each.of(text))]
    kept: set[Span] = set()
    used = 0
    for passages, limit in ((priced, chars * 2 // 3), (ranked, chars)):
        for passage in passages:
            size = passage.end - passage.start + len(spans.heading_above(text, passage.start))
            if passage not in kept and used + size <= limit:
                kept.add(passage)
                used += size
    joined: list[Span] = []
    for passage in sorted(kept or ranked[:1]):
        if joined and not text[joined[-1].end : passage.start].strip("\n #-"):
            passage = Span(joined.pop().start, passage.end)
        joined.append(passage)
    return joined


def _has_price(text: str) -> bool:
    return any(figure.kind == "money" for figure in figures.find(text))
