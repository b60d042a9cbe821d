"""The verifier sees one claim and its quotes, and none of the reasoning that led there."""

from typing import Literal

from pydantic import BaseModel

from twosource.agent.evidence import checks
from twosource.agent.evidence.findings import Finding
from twosource.agent.runtime.roles import Role
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, step

Judgement = Literal["supported", "contradicted", "unsupported"]


class Verdict(BaseModel, frozen=True):
    reason: str
    verdict: Judgement


VERIFIER = Role("verifier", "strong", Verdict, max_output_tokens=120)


@step
def fact_check(run: Run, claim: Finding) -> Verdict:
    return VERIFIER.ask(run, claim=claim)


def judge(run: Run, claim: Finding) -> Judgement | None:
    """None if the claim could not be checked, and then the report says why."""
    outcome = fact_check(run, claim)
    if isinstance(outcome, Failure):
        run.notice(outcome.message, "partial")
        return None
    return outcome.verdict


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


def keep_if_verified(run: Run, finding: Finding) -> Finding | None:
    """Verify a new finding, and put it where a stopped run can still offer it."""
    if verified := verify(run, finding):
        run.verified.append(verified)
    return verified
