"""Looking for a claim in the other pages that were read."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from twosource.agent import figures, languages
from twosource.agent.evidence import checks
from twosource.agent.evidence.findings import Finding, Quote
from twosource.agent.evidence.independence import are_independent
from twosource.agent.text import spans, words
from twosource.agent.text.spans import Span
from twosource.integrations.pages import Page

WORTH_CHECKING = 0.5  # the share of a claim's words in a sentence that may bear it out
PLAIN = 0.85  # the share at which it plainly does, with no model to ask
SAME_POINT = 0.75


def echoes(claim: Finding, pages: Iterable[Page], least: float = WORTH_CHECKING) -> Iterator[Quote]:
    """Sentences of independent sources that pass code's checks for a claim, most alike first.

    A claim in another language than its source is looked for in its source's words too.
    """
    wordings = [set(words.terms(text)) for text in (claim.text, claim.quotes[0].text)]
    if languages.guess(claim.text) == languages.guess(claim.page.text):
        del wordings[1]
    scored = [
        (overlap, Quote(page=page, start=span.start, end=span.end))
        for page in pages
        if page.url != claim.page.url
        for span, terms in indexed_sentences(page.text)
        if (overlap := max(len(terms & wanted) / (len(wanted) or 1) for wanted in wordings))
        >= least
    ]
    seen: set[str] = set()
    for _, quote in sorted(scored, key=lambda pair: -pair[0])[:40]:
        if quote.page.url not in seen and is_second_source(claim, quote):
            seen.add(quote.page.url)
            yield quote


def is_second_source(claim: Finding, quote: Quote) -> bool:
    """By code alone: every figure and name of the claim is there, on an independent page."""
    return (
        checks.claim_fault(claim.text, [quote]) is None
        and _names_are_in(claim, quote)
        and all(are_independent(quote, first) for first in claim.quotes)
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
    alike = words.share(words.vocabulary(text), words.vocabulary(earlier)) >= SAME_POINT
    return text == earlier or (alike and not figures.missing(text, earlier))


@lru_cache(maxsize=32)
def indexed_sentences(text: str) -> tuple[tuple[Span, frozenset[str]], ...]:
    language = languages.guess(text)
    return tuple(
        (span, frozenset(words.terms(span.of(text), language))) for span in spans.sentences(text)
    )


def _names_are_in(claim: Finding, quote: Quote) -> bool:
    """Each name that the first source gives must stand in the second quote or its frame."""
    first, second = (set(words.terms(each.framed)) for each in (claim.quotes[0], quote))
    names = ({words.stem(word) for word in name} & first for name in words.names(claim.text))
    return all(name & second for name in names if name)
