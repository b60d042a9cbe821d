"""The report. Its JSON form is public: add fields, never rename or remove one."""

from datetime import date, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, model_validator

WatchStatus = Literal["baseline", "unchanged", "changed", "failed"]
Status = Literal["complete", "partial", "nothing_found", "stopped", "failed"]
Label = Literal["confirmed", "unconfirmed", "disputed", "calculated", "inferred"]
Verdict = Literal["verified", "disputed", "unverifiable"]
Answered = Literal["yes", "partly", "no"]


class Evidence(BaseModel, frozen=True):
    source: int
    quote: str


class Claim(BaseModel, frozen=True):
    text: str
    label: Label
    evidence: list[Evidence]
    verdict: Verdict | None = Field(None, exclude_if=lambda verdict: verdict is None)  # `check`
    correction: str | None = None  # under `check`, what the sources say instead
    formula: str | None = Field(None, exclude_if=lambda formula: formula is None)


class Conflict(BaseModel, frozen=True):
    topic: str
    claims: list[int]  # positions in `Report.claims`


class Rejected(BaseModel, frozen=True):
    text: str
    reason: str


class Source(BaseModel, frozen=True):
    number: int
    url: str
    title: str
    published: date | None
    updated: date | None = None
    read_at: datetime
    snapshot: date | None = Field(None, exclude_if=lambda day: day is None)  # an archive's copy


class Usage(BaseModel, frozen=True):
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    searches: int = 0
    pages_read: int = 0
    cost_usd: float | None = None  # None when a model's price is unknown
    seconds: float = 0.0

    def plus(self, other: "Usage") -> "Usage":
        sums = {name: value + getattr(other, name) for name, value in self if name != "cost_usd"}
        is_known = self.cost_usd is not None and other.cost_usd is not None
        return Usage(
            cost_usd=(self.cost_usd or 0) + (other.cost_usd or 0) if is_known else None, **sums
        )


class Sighting(BaseModel, frozen=True):
    quote: str
    url: str
    read_at: datetime


class Change(BaseModel, frozen=True):
    text: str
    before: Sighting | None = None  # None for a fact that is new
    after: Sighting | None = None  # None for one that is gone


class WatchRun(BaseModel, frozen=True):
    watch: int
    status: WatchStatus
    unread: list[str] = []
    changes: list[Change] = []
    is_news: bool = True  # false if a scheduled run says nothing


class Report(BaseModel, frozen=True):
    run_id: str
    question: str
    method: str
    status: Status
    answered: Answered = "no"
    markdown: str
    claims: list[Claim] = []
    conflicts: list[Conflict] = []
    gaps: list[str] = []
    rejected: list[Rejected] = []
    sources: list[Source] = []
    notices: list[str] = []  # why the report is partial or failed, and other caveats
    attachments: list[Path] = []  # files that belong to it
    usage: Usage = Usage()
    watch: WatchRun | None = Field(None, exclude_if=lambda watch: watch is None)

    @model_validator(mode="before")
    @classmethod
    def _answered_by_status(cls, fields: Any) -> Any:
        """Reports of release 0.1.0 do not say whether they answer their question."""
        if not isinstance(fields, dict) or "answered" in fields:
            return fields
        is_whole = fields.get("status") == "complete"
        return fields | {
            "answered": "yes" if is_whole else "partly" if fields.get("claims") else "no"
        }

    def __str__(self) -> str:
        return self.markdown
