"""Second sources. A claim is confirmed when two independent quotes each bear all of it."""

from collections.abc import Sequence
from itertools import islice

from twosource.agent.context import Run
from twosource.agent.evidence import agreement, checks
from twosource.agent.evidence.findings import Answer, Finding, Quote
from twosource.agent.evidence.independence import independent
from twosource.agent.stages.factcheck import is_supported
from twosource.agent.tasks import each
from twosource.integrations.pages import Page

TRIES = 2  # pages that the verifier is asked about, for each claim


def cross_check(run: Run, answer: Answer, pages: Sequence[Page]) -> Answer:
    claims = each(lambda claim: corroborate(run, claim, pages), answer.claims)
    split = len(answer.lead)
    return answer.model_copy(
        update={"lead": tuple(claims[:split]), "findings": tuple(claims[split:])}
    )


def corroborate(run: Run, claim: Finding, pages: Sequence[Page]) -> Finding:
    if claim.label != "unconfirmed":
        return claim
    first = _standing_alone(run, claim)
    if len(first) > 1:
        return claim.but(quotes=tuple(first), label="confirmed")
    if first:
        claim = claim.but(quotes=tuple(first))
    seconds = _bearing(run, claim, list(islice(agreement.echoes(claim, pages), TRIES)))
    if seconds:
        return claim.but(quotes=(*claim.quotes, seconds[0]), label="confirmed")
    return claim


def _standing_alone(run: Run, claim: Finding) -> list[Quote]:
    """Of a sentence's cited quotes, the independent ones that need none of the others."""
    if len({quote.page.url for quote in claim.quotes}) == 1:
        return []
    known = "\n".join([run.question, *(finding.text for finding in claim.basis)])
    whole = [quote for quote in claim.quotes if not checks.claim_fault(claim.text, [quote], known)]
    return _bearing(run, claim, independent(whole))


def _bearing(run: Run, claim: Finding, quotes: list[Quote]) -> list[Quote]:
    verdicts = each(lambda quote: is_supported(run, claim.but(quotes=(quote,))), quotes)
    return [quote for quote, supported in zip(quotes, verdicts, strict=True) if supported]
