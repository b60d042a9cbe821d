"""Looking for a report's gaps on the pages already read, before any is stated."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from pydantic import BaseModel

from twosource.agent.evidence.findings import Evidence, Finding, Proposal
from twosource.agent.research.read import TOKENS_A_FINDING, excerpt, grounded
from twosource.agent.runtime.parallel import busy
from twosource.agent.runtime.roles import Role, chars_that_fit, shrink_until_fits
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, attempt, excuse
from twosource.agent.text import languages, ranking, spans, words
from twosource.agent.text.spans import Span
from twosource.integrations.pages import Page

MOST_FINDINGS = 8
BREADTH = 8  # it sees so many times TWOSOURCE_PASSAGE_CHARS, if its context allows


class Note(Proposal, frozen=True):
    page: int
    section: int


class Closing(BaseModel, frozen=True):
    gap: int
    findings: list[Note]
    still_missing: str


class GapNotes(BaseModel, frozen=True):
    gaps: list[Closing]


GAP_READER = Role("gap_reader", "fast", GapNotes, MOST_FINDINGS * TOKENS_A_FINDING)


class Looked(NamedTuple):
    gaps: list[str]  # what is left of them
    found: dict[Finding, int]  # each with the index of its section


def look_for(
    run: Run,
    evidence: Evidence,
    gaps: Sequence[str],
    searches: Sequence[str],
    headings: Sequence[str],
) -> Looked:
    """A gap changes only if code can tie a quote for it to a page."""
    if not (gaps and headings):
        return Looked(list(gaps), {})
    reader = GAP_READER.on(run.tier)
    chars = min(run.config.passage_chars * BREADTH, chars_that_fit(run, reader))

    def read(room: float) -> Looked:
        with busy:
            shown = _likeliest(evidence.pages, [*searches, *gaps], int(chars * room))
        if not shown:
            return Looked(list(gaps), {})
        notes = reader.ask(
            run,
            question=run.question,
            language=languages.name(run.log.language),
            gaps=gaps,
            headings=headings,
            pages=[(page, [excerpt(page, each) for each in own]) for page, own in shown.items()],
            most=MOST_FINDINGS,
        )
        pages, left = dict(enumerate(shown, 1)), dict(enumerate(gaps, 1))
        found: dict[Finding, int] = {}
        for closing in (each for each in notes.gaps if each.gap in left):
            for note in closing.findings[:MOST_FINDINGS]:
                if page := pages.get(note.page):
                    tied = grounded(run, page, [note], shown[page])
                    for finding in tied._replace(retracted=evidence.retracted).without([]).findings:
                        found[finding] = min(max(note.section, 1), len(headings)) - 1
                        left[closing.gap] = closing.still_missing
        return Looked(list(filter(None, left.values())), found)

    if isinstance(looked := attempt(run, shrink_until_fits, run, read), Failure):
        excuse(run, looked)
        return Looked(list(gaps), {})
    return looked


def _likeliest(
    pages: Sequence[Page], searches: Sequence[str], chars: int
) -> dict[Page, list[Span]]:
    """Return each search's best passage of all pages, then each one's next, while they fit."""
    places = [(page, passage) for page in pages for passage in spans.passages(page.text)]
    texts = [excerpt(page, passage) for page, passage in places]
    language = {page: languages.guess(page.text) for page in pages}
    terms = [words.terms(t, language[page]) for t, (page, _) in zip(texts, places, strict=True)]

    def ranked(search: str) -> list[int]:
        wanted = {t for each in set(language.values()) for t in words.query_terms(search, each)}
        scores = ranking.bm25(wanted, terms)
        return sorted((i for i, score in enumerate(scores) if score), key=lambda i: -scores[i])

    kept = []
    for index in dict.fromkeys(chain(*zip_longest(*map(ranked, searches)))):
        if index is not None and len(texts[index]) <= chars:
            kept.append(index)
            chars -= len(texts[index])
    shown: dict[Page, list[Span]] = {}
    for page, passage in (places[index] for index in sorted(kept)):
        shown.setdefault(page, []).append(passage)
    return shown
