"""One fresh call judges all that is claimed about a company."""

from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel

from twosource.agent.evidence.quotes import Quote
from twosource.agent.leads.identity import Identity
from twosource.agent.runtime.roles import Role
from twosource.agent.runtime.run import Run


class Claim(NamedTuple):
    text: str
    quotes: tuple[Quote, ...] = ()
    evidence: str = ""  # what stands outside a page's text, such as its title or a link


class Supported(BaseModel, frozen=True):
    supported: list[int]


VERIFIER = Role("lead_verifier", "strong", Supported, max_output_tokens=120)


def upheld(run: Run, company: Identity, claims: Sequence[Claim]) -> set[Claim]:
    """Return the claims that their evidence supports. Raises as the gateway does."""
    claims = list(dict.fromkeys(claims))
    if not claims:
        return set()
    numbers = VERIFIER.ask(run, company=company, claims=claims).supported
    for number, claim in enumerate(claims, 1):
        if number in numbers:
            run.log.accept()
        else:
            run.log.reject(claim.text, "its evidence does not support it")
    return {claim for number, claim in enumerate(claims, 1) if number in numbers}
