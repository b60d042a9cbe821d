"""Looking through the text of pages that were read."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from heapq import nlargest
from itertools import chain, islice
from operator import itemgetter
from weakref import WeakKeyDictionary

from cachetools import cached

from twosource.agent.evidence.quotes import Quote
from twosource.agent.text import languages, spans, words
from twosource.agent.text.spans import Span
from twosource.integrations.pages import Page

RELEVANCE_FLOOR = 0.5  # the share of a query's words that a page must have
STRETCH_CHARS = 1500
MOST_ALIKE = 40


def bears_on(page: Page, queries: Iterable[str]) -> bool:
    """Tell whether a page is worth a model's reading: some stretch has half of a query's words.

    A long page has most words somewhere, so they must stand near each other or in its title.
    """
    language = languages.guess(page.text)
    named = set(words.terms(f"{page.title} {page.url}", language))
    sentences = indexed_sentences(page)
    for wanted in filter(None, (words.query_terms(query, language) for query in queries)):
        last_seen = dict.fromkeys(wanted & named, len(page.text))
        needed = len(wanted) * RELEVANCE_FLOOR
        for span, terms in sentences:
            last_seen |= dict.fromkeys(wanted & terms - named, span.end)
            if sum(span.start - seen <= STRETCH_CHARS for seen in last_seen.values()) >= needed:
                return True
    return False


def alike(wordings: Sequence[str], pages: Iterable[Page], least: float) -> list[Quote]:
    """Return the sentences that have `least` of some wording's words, most alike first."""
    scored: list[tuple[float, Page, Span]] = []

    @cache
    def terms_in(language: str) -> list[set[str]]:
        return list(filter(None, (words.query_terms(text, language) for text in wordings)))

    for page in pages:
        sentences, places = indexed_sentences(page), _places(page)
        for wanted in terms_in(languages.guess(page.text)):
            shared = Counter(chain.from_iterable(places.get(term, ()) for term in wanted))
            near = sorted(at for at, count in shared.items() if count / len(wanted) >= least)
            scored += [(shared[at] / len(wanted), page, sentences[at][0]) for at in near]
    ranked = nlargest(MOST_ALIKE * len(wordings), scored, key=itemgetter(0))
    best = islice(dict.fromkeys(row[1:] for row in ranked), MOST_ALIKE)
    return [Quote(page=page, start=span.start, end=span.end) for page, span in best]


def mentions(value: str, clause: str, pages: Iterable[Page], least: float) -> list[Quote]:
    """Return the places with a value's very text and `least` of a clause's other words, best first.

    A value on a line of its own, as in a timeline, is taken with the two sentences after it.
    """
    scored = []
    for page in (page for page in pages if value in page.text):
        language = languages.guess(page.text)
        own = words.query_terms(value, language)
        wanted, sentences = words.query_terms(clause, language) - own, indexed_sentences(page)
        for at, (span, terms) in enumerate(sentences):
            if value in span.of(page.text):
                taken = sentences[at : at + (3 if terms <= own else 1)]
                shared = wanted & frozenset().union(*(terms for _, terms in taken))
                if shared and len(shared) >= least * len(wanted):
                    quote = Quote(page=page, start=span.start, end=taken[-1][0].end)
                    scored.append((len(shared), quote))
    return [quote for _, quote in nlargest(MOST_ALIKE, scored, key=itemgetter(0))]


# Kept while some run holds the page: a cache of fixed size would thrash, or hold on to huge PDFs.
@cached(WeakKeyDictionary(), key=lambda page: page, condition=threading.Condition())
def indexed_sentences(page: Page) -> tuple[tuple[Span, frozenset[str]], ...]:
    """Return each sentence's place and terms."""
    text = page.text
    language = languages.guess(text)
    return tuple(
        (span, frozenset(words.terms(span.of(text), language))) for span in spans.sentences(text)
    )


@cached(WeakKeyDictionary(), key=lambda page: page, condition=threading.Condition())
def _places(page: Page) -> dict[str, list[int]]:
    """Return, for each term, the numbers of the sentences that have it."""
    places = defaultdict(list)
    for at, (_, terms) in enumerate(indexed_sentences(page)):
        for term in terms:
            places[term].append(at)
    return places


def private_words(
    text: str, typed: str, pages: Iterable[Page], also: Iterable[str] = ()
) -> list[str]:
    """Return a text's words that only private pages, or the texts in `also`, have."""

    def stems(texts: Iterable[str]) -> set[str]:
        return {term for each in texts for term in words.terms(each, languages.ENGLISH)}

    pages = list(pages)
    if not (private := [*also, *(f"{page.title}\n{page.text}" for page in pages if page.private)]):
        return []
    secret = stems(private) - stems([typed, *(page.text for page in pages if not page.private)])
    return [word for word in words.WORD.findall(text) if stems([word]) & secret]
