"""The report. Its JSON form is public: add fields, never rename or remove one."""

from datetime import date, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

Status = Literal["complete", "partial", "nothing_found", "stopped", "failed"]
Label = Literal["confirmed", "unconfirmed", "disputed", "calculated", "inferred"]
Verdict = Literal["verified", "disputed", "unverifiable"]


class Evidence(BaseModel, frozen=True):
    source: int
    quote: str


class Claim(BaseModel, frozen=True):
    text: str
    label: Label
    evidence: list[Evidence]
    verdict: Verdict | None = Field(None, exclude_if=lambda verdict: verdict is None)  # `check`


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


class Report(BaseModel, frozen=True):
    run_id: str
    question: str
    method: str
    status: Status
    markdown: str
    claims: list[Claim] = []
    conflicts: list[Conflict] = []
    gaps: list[str] = []
    rejected: list[Rejected] = []
    sources: list[Source] = []
    notices: list[str] = []  # why the report is partial or failed, and other caveats
    attachments: list[Path] = []  # files that belong to it
    usage: Usage = Usage()

    def __str__(self) -> str:
        return self.markdown
