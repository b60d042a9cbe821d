"""The writer sees only verified findings and cites them by number. It has no tools."""

from pydantic import BaseModel

from twosource.agent.evidence.findings import Finding
from twosource.agent.runtime.roles import Role, fitted
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import step
from twosource.agent.text import languages

MOST_FINDINGS = 60


class Assignment(BaseModel, frozen=True):
    question: str
    findings: list[Finding]  # best first
    most: int  # further findings to show below the answer


class Sentence(BaseModel, frozen=True):
    text: str
    findings: list[int]  # counted from 1
    inferred: bool = False


class RowDraft(BaseModel, frozen=True):
    subject: str
    cells: list[Sentence]


class TableDraft(BaseModel, frozen=True):
    columns: list[str]
    rows: list[RowDraft]


class Draft(BaseModel, frozen=True):
    """Unchecked: only `review` may turn it into an answer."""

    answer: list[Sentence]
    table: TableDraft | None = None
    more: list[int] = []
    conflicts: list[list[int]] = []
    gaps: list[str] = []


WRITER = Role("writer", "strong", Draft, max_output_tokens=1200)


@step
def write_report(run: Run, assignment: Assignment) -> Draft:
    return fitted(
        run,
        lambda room: WRITER.on(run.tier).ask(
            run,
            question=assignment.question,
            findings=assignment.findings[: int(MOST_FINDINGS * room)],
            most=assignment.most,
            language=languages.name(run.language),
        ),
    )
