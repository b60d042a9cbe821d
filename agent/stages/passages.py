"""An answer without a model: the pages' best sentences, in their own words."""

from collections.abc import Sequence

from twosource.agent.context import Run
from twosource.agent.evidence import agreement
from twosource.agent.evidence.findings import Answer, Finding, Quote
from twosource.agent.text import ranking, spans, words
from twosource.integrations.pages import Page

SHOWN = 4
RELEVANT = 12
SHORTEST = 25
ON_TOPIC = 0.5  # the share of the question's words that a passage and its frame must have


def relevant(run: Run, pages: Sequence[Page]) -> list[Finding]:
    """The passages that answer the question, best first, repeats included."""
    return [Finding(text=q.text, quotes=(q,)) for q in _ranked(run.question, pages)[:RELEVANT]]


def best_quotes(run: Run, pages: Sequence[Page], found: Sequence[Finding] | None = None) -> Answer:
    """`found` is what `relevant` gave, for a caller that has ranked the pages already."""
    ranked = relevant(run, pages) if found is None else found
    shown = [_labelled(finding, pages) for finding in agreement.distinct(ranked)[:SHOWN]]
    if shown:
        run.notice(run.phrase("quotes_only"))
    return Answer(lead=tuple(shown[:1]), findings=tuple(shown[1:]))


def _ranked(question: str, pages: Sequence[Page]) -> list[Quote]:
    wanted = set(words.terms(question))
    sentences = [
        (page, span, terms)
        for page in pages
        for span, terms in agreement.indexed_sentences(page.text)
        if span.end - span.start >= SHORTEST and not span.of(page.text).endswith("?")
    ]
    scores = ranking.bm25(wanted, [list(terms) for _, _, terms in sentences])
    best = sorted(zip(scores, sentences, strict=True), key=lambda pair: -pair[0])[:40]
    quotes = [
        Quote(page=page, start=span.start, end=span.end)
        for score, (page, span, _) in best
        if score and not spans.is_heading(page.text, span)
    ]
    return [q for q in quotes if words.share(wanted, set(words.terms(q.framed))) >= ON_TOPIC]


def _labelled(finding: Finding, pages: Sequence[Page]) -> Finding:
    if second := next(agreement.echoes(finding, pages, agreement.PLAIN), None):
        return finding.but(quotes=(*finding.quotes, second), label="confirmed")
    return finding
