"""Finding the page's own words behind a model's quote.

Models misquote, so the match is loose. It only locates: 49 changed to 94 still matches.
"""

import re
from collections.abc import Iterator, Sequence

from rapidfuzz import fuzz

from twosource.agent.evidence.findings import Quote
from twosource.agent.text import spans, words
from twosource.agent.text.spans import Span
from twosource.integrations.pages import Page

LONGEST_QUOTE = 900
SHORTEST_QUOTE = 8
MATCH_SCORE = 85
CLAIM_OVERLAP = 0.6

ELLIPSIS = re.compile(r"\[?(?:\.\.\.|…)\]?")
LOOKALIKES = str.maketrans("‘’“”„«»–—\n\xa0İ", '\'\'"""""--  I')  # keeps every offset


def locate(page: Page, quote: str, within: Sequence[Span]) -> tuple[Quote, ...]:
    """The whole sentences that hold a quote: one span, or one for each part around a "…"."""
    if whole := _match(page, quote, within, cutoff=97):
        return (whole,)
    parts = [part for part in ELLIPSIS.split(quote) if part.strip()][:3]
    found = [_match(page, part, within, MATCH_SCORE) for part in parts]
    return tuple(dict.fromkeys(filter(None, found))) if all(found) else ()


def candidates(
    page: Page, claim: str, quote: str, within: Sequence[Span]
) -> Iterator[tuple[Quote, ...]]:
    """Where a claim may stand: at its quote, or else in the sentences most like the claim."""
    if quoted := locate(page, quote, within):
        yield quoted
    wanted = set(words.terms(claim))
    overlap = {
        sentence: words.share(wanted, set(words.terms(sentence.of(page.text))))
        for passage in within
        for sentence in spans.sentences(page.text, passage)
    }
    for sentence in sorted(overlap, key=lambda sentence: -overlap[sentence])[:2]:
        if overlap[sentence] >= CLAIM_OVERLAP:
            yield (Quote(page=page, start=sentence.start, end=sentence.end),)


def _match(page: Page, quote: str, within: Sequence[Span], cutoff: int) -> Quote | None:
    needle = _plain(" ".join(quote.split())).strip("\"' ")
    if not SHORTEST_QUOTE <= len(needle) <= LONGEST_QUOTE:
        return None
    best: tuple[float, Span] | None = None
    for passage in within:
        text = _plain(passage.of(page.text)).ljust(len(needle))
        match = fuzz.partial_ratio_alignment(needle, text, score_cutoff=cutoff)
        if match and (best is None or match.score > best[0]):
            end = min(passage.start + match.dest_end, passage.end)
            best = (match.score, Span(passage.start + match.dest_start, end))
    return _whole_sentences(page, best[1]) if best else None


def _whole_sentences(page: Page, span: Span) -> Quote | None:
    """Widened, so that no quote leaves out its sentence's "not" or "until 2019"."""
    touched = [
        sentence
        for sentence in spans.sentences(page.text, span)
        # A loose match may spill a few characters into a neighbour.
        if min(sentence.end, span.end) - max(sentence.start, span.start)
        >= min(SHORTEST_QUOTE, sentence.end - sentence.start)
    ]
    return Quote(page=page, start=touched[0].start, end=touched[-1].end) if touched else None


def _plain(text: str) -> str:
    return text.translate(LOOKALIKES).lower()
