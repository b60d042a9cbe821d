"""What stands next to a quote on its page, where a caveat often is."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from twosource.agent.evidence.findings import Finding
from twosource.agent.evidence.quotes import Quote
from twosource.agent.text import spans
from twosource.agent.text.spans import Span

REACH = 320  # characters on either side


def neighbours(
    findings: Sequence[Finding], retracted: Sequence[Quote]
) -> dict[Finding, tuple[Finding, ...]]:
    """Return the sentences around each quote as findings, apart from those quoted already."""
    taken = [*retracted, *(finding.quote for finding in findings)]
    found: dict[Finding, tuple[Finding, ...]] = {}
    for finding in findings:
        for quote in _around(finding.quote):
            if not any(map(quote.overlaps, taken)):
                taken.append(quote)
                found[finding] = (*found.get(finding, ()), Finding(quote=quote, claim=quote.text))
    return found


def _around(quote: Quote) -> Iterator[Quote]:
    """Yield the sentence before it in its paragraph, and the two after it under its heading."""
    text = quote.page.text
    reach = Span(max(quote.start - REACH, 0), min(quote.end + REACH, len(text)))
    near = spans.sentences(text, reach)
    before = [s for s in near if s.end <= quote.start and "\n" not in text[s.end : quote.start]]
    after = takewhile(
        lambda s: not spans.is_heading(text, s) and not spans.table_header(text, s.start),
        (s for s in near if s.start >= quote.end),
    )
    for span in (*before[-1:], *list(after)[:2]):
        yield Quote(page=quote.page, start=span.start, end=span.end)
