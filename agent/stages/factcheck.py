"""The verifier sees one claim and its quotes, and none of the reasoning that led there."""

from typing import Literal

from pydantic import BaseModel

from twosource.agent.context import Run
from twosource.agent.evidence import checks
from twosource.agent.evidence.findings import Finding
from twosource.agent.roles import Role
from twosource.agent.stages.step import Failure, step


class Verdict(BaseModel, frozen=True):
    reason: str
    verdict: Literal["supported", "contradicted", "unsupported"]


VERIFIER = Role("verifier", "strong", Verdict, max_output_tokens=120)


@step
def fact_check(run: Run, claim: Finding) -> Verdict:
    inferred = claim.label == "inferred"
    return VERIFIER.ask(run, claim=claim.text, quotes=claim.quotes, inferred=inferred)


def is_supported(run: Run, claim: Finding) -> bool:
    """A claim that could not be checked is not supported, and the report says why."""
    outcome = fact_check(run, claim)
    if isinstance(outcome, Failure):
        run.notice(outcome.message, "partial")
    return isinstance(outcome, Verdict) and outcome.verdict == "supported"


def verify(run: Run, claim: Finding) -> Finding | None:
    """Keep a claim that code has accepted, or record why the verifier does not."""
    outcome = fact_check(run, claim)
    if isinstance(outcome, Failure):
        run.notice(outcome.message, "partial")
        return None
    if outcome.verdict != "supported":
        run.reject(claim.text, f"{outcome.verdict}: {checks.tidy(outcome.reason)[:200]}")
        return None
    return claim
