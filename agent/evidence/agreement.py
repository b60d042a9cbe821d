"""Looking for a claim in the other pages that were read."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from heapq import nlargest
from itertools import chain, islice
from operator import itemgetter

from twosource.agent.evidence import checks
from twosource.agent.evidence.findings import Finding, Quote
from twosource.agent.evidence.independence import are_independent
from twosource.agent.evidence.lifetime import once_a_page
from twosource.agent.text import figures, languages, names, spans, words
from twosource.agent.text.spans import Span
from twosource.integrations.pages import Page

RELATED = 0.4
WORTH_CHECKING = 0.5  # the share of a claim's words in a sentence that may bear it out
SAME_POINT = 0.75
MOST_ALIKE = 40  # sentences that are checked for a claim
DOUBT = re.compile(
    r"\b(?:myth|wrongly|false|claim|rumou?r|hoax|alleged|mistaken|misconception|debunk|denied"
    r"|believed|supposed|angeblich|fälschlich)",
    re.IGNORECASE,
)


def second_sources(
    claim: Finding, findings: Iterable[Finding], pages: Iterable[Page]
) -> Iterator[Quote]:
    """One likely quote a page: from findings that say the same, then from the pages' text."""
    wanted = words.vocabulary(claim.text)
    alike = (
        quote
        for finding in findings
        if words.share(wanted, words.vocabulary(finding.text)) >= WORTH_CHECKING
        for quote in finding.quotes
        if is_second_source(claim, quote)
    )
    return _one_a_page(chain(alike, echoes(claim, pages)))


def echoes(claim: Finding, pages: Iterable[Page]) -> Iterator[Quote]:
    """Sentences of independent sources that pass code's checks for a claim, most alike first.

    A claim in another language than its source is looked for in its source's words too.
    """
    wordings = [claim.text]
    if languages.guess(claim.text) != languages.guess(claim.page.text):
        wordings.append(claim.quotes[0].text)
    others = (page for page in pages if page.url != claim.page.url)
    yield from _one_a_page(
        quote
        for quote in _alike(wordings, others, WORTH_CHECKING)
        if is_second_source(claim, quote)
    )


def bearing_on(wordings: Iterable[str], pages: Iterable[Page]) -> list[Quote]:
    """Each page's sentence that is most about a claim, whether it agrees or not."""
    statements = (
        quote
        for quote in _alike(wordings, pages, RELATED)
        if not quote.text.endswith("?")
        and not spans.is_heading(quote.page.text, Span(quote.start, quote.end))
    )
    return list(_one_a_page(statements))


def is_second_source(claim: Finding, quote: Quote) -> bool:
    """By code alone: every figure and name of the claim is there, on an independent page."""
    return (
        _may_have_figures(claim.text, quote)
        and _names_are_in(claim, quote)
        and checks.claim_fault(claim.text, [quote], language=claim.language) is None
        and all(are_independent(quote, first) for first in claim.quotes)
    )


def plain_echo(claim: Finding, pages: Iterable[Page]) -> Quote | None:
    """A second source that needs no verifier."""
    return next((q for q in echoes(claim, pages) if plainly_says(q, claim.text)), None)


def plainly_says(quote: Quote, text: str) -> bool:
    """The quote has all the claim's words, its names in order, and no "not" or doubt of its own."""
    ours, theirs = words.terms(text), words.terms(quote.text)
    negations = set(map(words.stem, languages.negations(languages.guess(text))))
    named = {words.stem(word) for word in words.WORD.findall(text) if word[0].isupper()}

    def order(terms: list[str]) -> list[str]:
        return list(dict.fromkeys(term for term in terms if term in named))

    return (
        words.vocabulary(text) <= set(theirs)
        and not (set(ours) ^ set(theirs)) & negations
        and bool(DOUBT.search(text)) == bool(DOUBT.search(quote.text))
        and order(ours) == order(theirs)
    )


def distinct(findings: Iterable[Finding], after: Iterable[Finding] = ()) -> list[Finding]:
    """The findings that say something which those before them, and `after`, do not."""
    seen = list(after)
    already = len(seen)
    for finding in findings:
        if not any(repeats(finding.text, other.text) for other in seen):
            seen.append(finding)
    return seen[already:]


def repeats(text: str, earlier: str) -> bool:
    there = _digits(earlier)
    return text == earlier or (
        all(digits in there for digits in _exact_digits(text))
        and words.share(words.vocabulary(text), words.vocabulary(earlier)) >= SAME_POINT
        and not figures.missing(text, earlier)
    )


@once_a_page
def indexed_sentences(page: Page) -> tuple[tuple[Span, frozenset[str]], ...]:
    text = page.text
    language = languages.guess(text)
    return tuple(
        (span, frozenset(words.terms(span.of(text), language))) for span in spans.sentences(text)
    )


def _may_have_figures(text: str, quote: Quote) -> bool:
    """A quick sieve before the real check: an exact figure has the same digits in any locale."""
    needed = _exact_digits(text)
    there = _digits(quote.framed) if needed else ""
    return not there.isascii() or all(digits in there for digits in needed)


@lru_cache(maxsize=1024)
def _exact_digits(text: str) -> tuple[str, ...]:
    """Of three digits or more, since those are not spelt in words."""
    exact = (f for f in figures.find(text) if f.values and not f.hedge and f.kind != "time")
    found = (_digits(figure.text).strip("0") for figure in exact)
    return tuple(digits for digits in found if len(digits) > 2 and digits.isascii())


@lru_cache(maxsize=1024)
def _digits(text: str) -> str:
    return re.sub(r"\D+", "", text)


def _names_are_in(claim: Finding, quote: Quote) -> bool:
    """Each name that the first source gives must stand in the second quote or its frame."""
    first, second = (set(words.terms(each.framed)) for each in (claim.quotes[0], quote))
    given = (set(map(words.stem, name)) & first for name in names.find(claim.text, claim.page.text))
    return all(name & second for name in given if name)


def _alike(wordings: Iterable[str], pages: Iterable[Page], least: float) -> list[Quote]:
    wanted = [terms for text in wordings if (terms := set(words.terms(text)))]
    scored = [
        (overlap, page, span)
        for page in pages
        for span, terms in indexed_sentences(page)
        for each in wanted
        if (overlap := len(terms & each) / len(each)) >= least
    ]
    ranked = nlargest(MOST_ALIKE * len(wanted), scored, key=itemgetter(0))  # once for each wording
    best = islice(dict.fromkeys(row[1:] for row in ranked), MOST_ALIKE)
    return [Quote(page=page, start=span.start, end=span.end) for page, span in best]


def _one_a_page(quotes: Iterable[Quote]) -> Iterator[Quote]:
    seen: set[str] = set()
    for quote in quotes:
        if quote.page.url not in seen:
            seen.add(quote.page.url)
            yield quote
