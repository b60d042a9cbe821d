"""The few sentences of a company's pages that a model is shown, and finding its words in them."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from twosource.agent.evidence.quotes import Quote, locate
from twosource.agent.text import languages, ranking, spans, words
from twosource.agent.text.spans import Span
from twosource.integrations.pages import Page

LONGEST_PAGE = 100_000
PROSE_CHARS, OPENING_SENTENCES, MOST_IMPRINT_LINES = 60, 2, 5
LINE_CHARS = 130
ADDRESS_LINES = 3  # above a postcode, where a street may stand
# Where a page speaks of size, seat, people and jobs, even if not in the criteria's language.
CUES = (
    "employees staff founded based headquartered owned owner founder hiring "
    "Mitarbeiter gegründet Sitz suchen Inhaber Geschäftsführer GmbH"
)
_IMPRINT = re.compile(r"©|[^\W\d],? \d{5}\b|(?:^|, )\d{4,5} [^\W\d]|\b[A-Z]{1,2}\d\w? \d[A-Z]{2}\b")
_POSTCODE = re.compile(r"\d{4,5}(?:-\d{4})?")  # on a line of its own
# "12 Kiln Rd" or "Hauptplatz 4a", but not "Suite 5" or "It has 30 employees".
_STREET = re.compile(r"(?:^|: )\d.*[^\W\d]{2}|[^\W\d]{6}.*\d ?\w?,?$")


class Excerpt(NamedTuple):
    page: Page
    parts: list[Span]


def choose(pages: Sequence[Page], asked: Sequence[str], chars: int) -> list[Excerpt]:
    """Return `chars` characters: names and addresses, how each page opens, and the best rest."""
    sentences = {q.text: q for page in reversed(pages) for q in reversed(_sentences(page))}
    found = list(reversed(sentences.values()))  # each once, since menus and footers repeat
    language = languages.guess(pages[0].text)
    terms = [words.terms(each.text, language) for each in found]
    rankings = [_best(found, terms, words.query_terms(text, language)) for text in asked]
    rankings += [_openings(pages, found), _imprint(pages)]
    in_turn = sorted((n, i, q) for i, best in enumerate(rankings) for n, q in enumerate(best))
    chosen: dict[Quote, None] = {}
    for *_, quote in in_turn:
        if quote not in chosen and (size := quote.end - quote.start) <= chars:
            chosen[quote], chars = None, chars - size - 1
    return [
        Excerpt(page, sorted(Span(q.start, q.end) for q in chosen if q.page is page))
        for page in pages
    ]


def quote(excerpts: Sequence[Excerpt], copied: str) -> Quote | None:
    """Return the sentence that a model has copied from, allowing for slips."""
    loose = (each for page, parts in excerpts for each in locate(page, copied, _runs(parts)))
    return exact(excerpts, copied) or next(loose, None)


def exact(excerpts: Sequence[Excerpt], value: str) -> Quote | None:
    """Return the first sentence that has a value word for word."""
    return next((each for each in quotes(excerpts) if words.holds(each.text, value)), None)


def anywhere(pages: Sequence[Page], value: str) -> Quote | None:
    """Return the first sentence that has a value word for word, shown to the model or not."""
    found = (each for page in pages if words.holds(page.text, value) for each in _sentences(page))
    return next((each for each in found if words.holds(each.text, value)), None)


def quotes(excerpts: Sequence[Excerpt]) -> Iterator[Quote]:
    return (Quote(page=page, start=a, end=b) for page, parts in excerpts for a, b in parts)


def _sentences(page: Page) -> list[Quote]:
    within = Span(0, min(len(page.text), LONGEST_PAGE))
    return [Quote(page=page, start=a, end=b) for a, b in spans.sentences(page.text, within)]


def _best(found: list[Quote], terms: list[list[str]], query: set[str]) -> list[Quote]:
    """Rank sentences for one query. A menu's entry says less than a sentence."""
    scores = [
        score * min(len(each.text) / PROSE_CHARS, 1) ** 0.5
        for each, score in zip(found, ranking.bm25(query, terms), strict=True)
    ]
    return [found[i] for i in sorted(range(len(found)), key=lambda i: -scores[i]) if scores[i]]


def _openings(pages: Sequence[Page], found: list[Quote]) -> list[Quote]:
    """Return the first sentences of each page, and then the rest of the first page's prose."""
    prose = [[q for q in found if q.page is p and len(q.text) >= PROSE_CHARS] for p in pages]
    opening = [each for page in prose for each in page[:OPENING_SENTENCES]]
    short = [each for each in found if len(each.page.text) < 10 * PROSE_CHARS]
    return [*opening, *short, *prose[0][OPENING_SENTENCES:]]


def _imprint(pages: Sequence[Page]) -> list[Quote]:
    """Return lines with a copyright sign or a postcode, the last on a page first."""
    lines = {each.text: each for page in pages for each in _imprint_lines(page)}
    return list(lines.values())[:MOST_IMPRINT_LINES]


def _imprint_lines(page: Page) -> Iterator[Quote]:
    lines = [Span(*line.span(1)) for line in re.finditer(r"(?:#+ |- )?(.+)", page.text)]
    texts, found = [line.of(page.text) for line in lines], []
    for n, text in enumerate(texts):
        ends_address = n and _POSTCODE.fullmatch(text) and not re.search(r"\d", texts[n - 1])
        if len(text) <= LINE_CHARS and (ends_address or _IMPRINT.search(text)):
            first = n if "©" in text else _address_start(texts, n)
            found.append(Quote(page=page, start=lines[first].start, end=lines[n].end))
    return reversed(found)


def _address_start(lines: list[str], last: int) -> int:
    """Return the line of the street above a postcode, or else the short line just above it."""
    above = range(last - 1, max(last - 1 - ADDRESS_LINES, -1), -1)
    short = list(takewhile(lambda n: len(lines[n]) < PROSE_CHARS, above))
    return next((n for n in short if _STREET.search(lines[n])), short[0] if short else last)


def _runs(parts: Sequence[Span]) -> list[Span]:
    """Join the parts that follow one another, since a quote may span them."""
    runs: list[Span] = []
    for part in parts:
        if runs and part.start - runs[-1].end <= 3:
            last = runs.pop()
            part = Span(last.start, max(part.end, last.end))
        runs.append(part)
    return runs
