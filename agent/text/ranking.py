"""Ranking passages by the words that they share with a question."""

import math
from collections import Counter
from collections.abc import Sequence

from twosource.agent.text import languages, spans, words
from twosource.agent.text.spans import Span

SATURATION, LENGTH_WEIGHT = 1.2, 0.6  # BM25's k1 and b


def bm25(query: set[str], documents: Sequence[Sequence[str]]) -> list[float]:
    counts = [Counter(term for term in document if term in query) for document in documents]
    having = Counter(term for count in counts for term in count)
    rarity = {
        term: math.log(1 + (len(documents) - n + 0.5) / (n + 0.5)) for term, n in having.items()
    }
    usual = sum(map(len, documents)) / len(documents) if documents else 0
    scores = []
    for count, document in zip(counts, documents, strict=True):
        damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * len(document) / (usual or 1))
        scores.append(sum(rarity[term] * n / (n + damping) for term, n in count.items()))
    return scores


def ranked_passages(text: str, queries: Sequence[str], longest: int) -> list[Span]:
    """Return a text's passages, best first. A table of up to `longest` characters is one."""
    language = languages.guess(text)
    passages = _with_whole_tables(text, spans.passages(text), longest)
    query = {term for query in queries for term in words.query_terms(query, language)}
    scores = bm25(query, [words.terms(passage.of(text), language) for passage in passages])
    return [passages[i] for i in sorted(range(len(passages)), key=lambda i: -scores[i])]


def best_passages(text: str, queries: Sequence[str], chars: int) -> list[Span]:
    return in_parts(text, queries, chars)[0]


def in_parts(text: str, queries: Sequence[str], chars: int) -> list[list[Span]]:
    """The best `chars` characters of a text, then the next best, and so on, each in page order."""
    if len(text) <= chars:
        return [[Span(0, len(text))]]
    parts: list[list[Span]] = [[]]
    room = chars
    for passage in ranked_passages(text, queries, chars):
        if passage.end - passage.start > room and parts[-1]:
            parts.append([])
            room = chars
        parts[-1].append(passage)
        room -= passage.end - passage.start
    return [_joined(text, part) for part in parts]


def in_order(text: str, chars: int) -> list[Span]:
    """Cut a text into parts of about `chars` characters, between passages."""
    parts: list[Span] = []
    for passage in _with_whole_tables(text, spans.passages(text), chars):
        if parts and passage.end - parts[-1].start <= chars:
            passage = Span(parts.pop().start, passage.end)
        parts.append(passage)
    return parts


def _with_whole_tables(text: str, passages: list[Span], longest: int) -> list[Span]:
    joined: list[Span] = []
    for passage in passages:
        goes_on = joined and text[joined[-1].end - 1 : passage.start + 1] == "|\n|"
        if goes_on and passage.end - joined[-1].start <= longest:
            passage = Span(joined.pop().start, passage.end)
        joined.append(passage)
    return joined


def _joined(text: str, passages: list[Span]) -> list[Span]:
    joined: list[Span] = []
    for passage in sorted(passages):
        gap = Span(joined[-1].end, passage.start) if joined else None
        if gap and gap.end - gap.start < 10 and not gap.of(text).strip("\n #-"):
            passage = Span(joined.pop().start, passage.end)
        joined.append(passage)
    return joined
