"""What the roles of a deep run tell each other. Each is validated and logged on delivery."""

from typing import Literal, TypeVar

from pydantic import BaseModel, Field

from twosource.agent.evidence.findings import Finding
from twosource.agent.runtime.run import Run

Confidence = Literal["high", "medium", "low"]


class Message(BaseModel, frozen=True, revalidate_instances="always"):
    def summary(self) -> str:
        raise NotImplementedError


class Brief(Message, frozen=True):
    name: str  # of its researcher
    topic: str = ""
    question: str = Field(min_length=1)
    purpose: str = ""
    leave_out: str = ""
    definitions: str = ""
    queries: tuple[str, ...]
    max_rounds: int = Field(ge=0)
    budget_usd: float = Field(gt=0)

    def summary(self) -> str:
        return f"{self.question} (at most {self.max_rounds} rounds, ${self.budget_usd:.2f})"


class Plan(Message, frozen=True):
    definitions: str = ""
    briefs: tuple[Brief, ...] = Field(min_length=1)

    def summary(self) -> str:
        return f"{len(self.briefs)} briefs. {self.definitions}".strip()


class ResearchReport(Message, frozen=True):
    brief: Brief
    findings: tuple[Finding, ...] = ()
    confidence: Confidence = "low"
    not_found: tuple[str, ...] = ()

    def summary(self) -> str:
        missing = f"; not found: {'; '.join(self.not_found)}" if self.not_found else ""
        return f"{len(self.findings)} findings, {self.confidence} confidence{missing}"


class Objection(BaseModel, frozen=True):
    claim: int  # counted from 1; 0 for the report as a whole
    rival: int = 0  # for a conflict, the claim that it contradicts
    check: Literal["unsupported", "not answered", "conflict not stated", "promise", "repeat"]
    problem: str


class Critique(Message, frozen=True):
    failures: list[Objection]

    def summary(self) -> str:
        found = (f"claim {each.claim}, {each.check}: {each.problem}" for each in self.failures)
        return "; ".join(found) or "pass"


M = TypeVar("M", bound=Message)


def deliver(run: Run, sender: str, recipient: str, message: M) -> M:
    """The run's id is the trace id."""
    message = type(message).model_validate(message)
    run.journal.note(f"{type(message).__name__}: {sender} → {recipient}", message.summary())
    return message
