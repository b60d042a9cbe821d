"""Findings: what a reader took from a page, tied by code to that page's own words."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from pydantic import BaseModel

from twosource.agent.evidence import checks, quotes
from twosource.agent.evidence.quotes import Quote
from twosource.agent.text import figures
from twosource.agent.text.spans import Span
from twosource.integrations.pages import Page

LONGEST_CLAIM, LONGEST_VALUE = 300, 120


class Proposal(BaseModel, frozen=True):
    quote: str
    claim: str
    value: str = ""
    speaker: str = ""
    direct: bool = False


class Finding(BaseModel, frozen=True):
    """Only its quote is ever shown as it is. The rest is a model's wording, for other models."""

    quote: Quote
    claim: str
    value: str = ""  # the figure, date, name or stance that it gives
    speaker: str = ""  # whose word it is, if not the page's
    direct: bool = False  # it is its page's own answer to the question

    def __hash__(self) -> int:
        return hash(self.quote)

    @property
    def page(self) -> Page:
        return self.quote.page


class Vetoed(NamedTuple):
    proposal: Proposal
    reason: str


class Evidence(NamedTuple):
    """What research has turned up."""

    pages: Sequence[Page] = ()
    findings: Sequence[Finding] = ()  # each page's best, then each page's next
    vetoed: Sequence[Proposal] = ()  # direct answers that code could not find on their page
    retracted: Sequence[Quote] = ()  # an audit rejected them, so they support nothing

    def plus(self, more: "Evidence") -> "Evidence":
        return Evidence(
            list(dict.fromkeys([*self.pages, *more.pages])),
            list(dict.fromkeys([*self.findings, *more.findings])),
            [*self.vetoed, *more.vetoed],
            [*self.retracted, *more.retracted],
        )

    def without(self, rejected: Sequence[Finding]) -> "Evidence":
        retracted = [*self.retracted, *(finding.quote for finding in rejected)]
        kept = [each for each in self.findings if not any(map(each.quote.overlaps, retracted))]
        return self._replace(findings=kept, retracted=retracted)


def ground(page: Page, proposal: Proposal, within: Sequence[Span], given: str) -> Finding | Vetoed:
    """Tie a proposal to the page's own words, or say why that cannot be done.

    The value must be in the quote. A claim that says more than its quote gives way to the quote.
    """
    claim = checks.tidy(proposal.claim, page.text)
    value = checks.tidy(proposal.value, page.text)[:LONGEST_VALUE]
    located = quotes.locate(page, proposal.quote, within)
    # The sentence beside a paper's entry is much like it, and has another paper's DOI.
    has_id = any(figure.is_id for figure in figures.find(f"{claim}\n{value}"))
    reasons = []
    for quote in chain(located, () if has_id else quotes.like_claim(page, claim, within)):
        reason = checks.veto(value, [quote]) if value else None
        is_own = not checks.veto(claim, [quote], given) and len(claim) <= LONGEST_CLAIM
        if not reason and (is_own or (quote in located and not has_id)):
            return Finding(
                quote=quote,
                claim=claim if claim and is_own else checks.tidy(quote.text, quote.text),
                value=value,
                speaker=checks.tidy(proposal.speaker)[:LONGEST_VALUE],
                direct=proposal.direct,
            )
        reasons.append(reason or checks.veto(claim, [quote], given))
    return Vetoed(proposal, next(filter(None, reasons), "the quote is not on the page"))
