"""Quotes as spans of a page, and finding the page's own words behind a model's copy.

Models misquote, so the match is loose. It only locates: 49 changed to 94 still matches.
"""

import re
from collections.abc import Iterator, Sequence

from pydantic import BaseModel
from rapidfuzz import fuzz

from twosource.agent.text import spans, words
from twosource.agent.text.spans import Span
from twosource.integrations.pages import Page

CONTEXT_CHARS = 140
LONGEST_QUOTE = 900
SHORTEST_QUOTE = 8
MATCH_SCORE = 85
CLAIM_OVERLAP = 0.6

ELLIPSIS = re.compile(r"\[?(?:\.\.\.|…)\]?")
LOOKALIKES = str.maketrans("‘’“”„«»–—\n\xa0İ", '\'\'"""""--  I')  # keeps every offset


class Quote(BaseModel, frozen=True):
    """A span of a page that was read. It has no text of its own, so it cannot be invented."""

    page: Page
    start: int
    end: int

    def __hash__(self) -> int:
        return hash((self.page.url, self.start))

    @property
    def text(self) -> str:
        return self.page.text[self.start : self.end]

    @property
    def heading(self) -> str:
        """The heading above it. A page number or a time is none: it must vouch for no figure."""
        heading = spans.heading_above(self.page.text, self.start)
        return "" if spans.MARKER.match(f"# {heading}") else heading

    @property
    def table_header(self) -> str:
        return spans.table_header(self.page.text, self.start)

    @property
    def in_place(self) -> str:
        """The quote under its heading and table header."""
        return "\n".join(filter(None, (self.heading, self.table_header, self.text)))

    @property
    def framed(self) -> str:
        """The quote with all else that a statement may take a figure from."""
        dates = map(str, filter(None, dict.fromkeys((self.page.published, self.page.dated))))
        return "\n".join([self.page.title, *dates, self.in_place])

    @property
    def before(self) -> str:
        text = self.page.text[max(self.start - CONTEXT_CHARS, 0) : self.start]
        return text if self.start <= CONTEXT_CHARS else text.partition(" ")[2]

    @property
    def after(self) -> str:
        text = self.page.text[self.end : self.end + CONTEXT_CHARS]
        return text if len(text) < CONTEXT_CHARS else text.rpartition(" ")[0]

    def overlaps(self, other: "Quote") -> bool:
        return self.page.url == other.page.url and self.start < other.end and other.start < self.end


def locate(page: Page, quote: str, within: Sequence[Span]) -> list[Quote]:
    """Return the whole sentences that hold a quote.

    Parts around a "…" give one span if they stand close together, and else one each.
    """
    if whole := _match(page, quote, within, cutoff=97):
        return [whole]
    parts = [part for part in ELLIPSIS.split(quote) if len(part.strip()) >= SHORTEST_QUOTE][:4]
    found = list(filter(None, (_match(page, part, within, MATCH_SCORE) for part in parts)))
    if not found or len(found) < len(parts):
        return []
    start, end = min(each.start for each in found), max(each.end for each in found)
    return [Quote(page=page, start=start, end=end)] if end - start <= LONGEST_QUOTE else found


def like_claim(page: Page, claim: str, within: Sequence[Span]) -> Iterator[Quote]:
    """Yield the two sentences most like a claim, for a model that cannot copy."""
    wanted = set(words.terms(claim))
    overlap = {
        sentence: words.share(wanted, set(words.terms(sentence.of(page.text))))
        for passage in within
        for sentence in spans.sentences(page.text, passage)
    }
    for sentence in sorted(overlap, key=lambda sentence: -overlap[sentence])[:2]:
        if overlap[sentence] >= CLAIM_OVERLAP:
            yield Quote(page=page, start=sentence.start, end=sentence.end)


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
