"""What a finished run leaves for its conversation: its document, its pages and its facts."""

import json
from collections.abc import Iterable, Mapping

from pydantic import BaseModel

from twosource.agent.evidence.facts import Fact, Standing, Value
from twosource.agent.evidence.findings import Finding
from twosource.agent.evidence.quotes import Quote
from twosource.agent.report import legacy
from twosource.agent.report.document import Document
from twosource.agent.schema import Report
from twosource.integrations.pages import Page
from twosource.storage import Database, runs, sources

REPORT_VERSION = 2


class _Finding(BaseModel):
    url: str
    start: int
    end: int
    claim: str
    value: str
    speaker: str


class _Value(BaseModel):
    text: str
    findings: list[_Finding]


class _Fact(BaseModel):
    subject: str
    attribute: str
    standing: Standing
    asked: bool
    values: list[_Value]


class _Facts(BaseModel):
    version: int = 1
    facts: list[_Fact]


def facts_json(facts: Iterable[Fact]) -> str:
    """Return facts for storage, with each quote as a span of its stored page."""

    def finding(each: Finding) -> _Finding:
        span = {"url": each.page.url, "start": each.quote.start, "end": each.quote.end}
        return _Finding.model_validate(span | each.model_dump(exclude={"quote"}))

    return _Facts(
        facts=[
            _Fact(
                subject=fact.subject,
                attribute=fact.attribute,
                standing=fact.standing,
                asked=fact.asked,
                values=[
                    _Value(text=v.text, findings=list(map(finding, v.findings)))
                    for v in fact.values
                ],
            )
            for fact in facts
        ]
    ).model_dump_json()


async def pages(db: Database, run_id: str) -> dict[str, Page]:
    return {row.url: page_of(row) for row in await sources.of_run(db, run_id)}


def page_of(row: sources.PageRow) -> Page:
    return Page(**json.loads(row.details), text=row.text)


async def facts(db: Database, row: runs.RunRow, read: Mapping[str, Page]) -> list[Fact]:
    """Return a run's facts on the pages `read`. Release 0.1.0 stored only its claims' quotes."""
    if row.facts is None:
        rows = (each for owner, each in await runs.findings(db, row.id) if owner == row.id)
        return [
            Fact.of(
                Finding(
                    quote=Quote(page=read[r.url], start=r.quote_start, end=r.quote_end),
                    claim=r.claim,
                )
            )
            for r in rows
            if r.url in read
        ]

    def finding(each: _Finding) -> Finding:
        quote = Quote(page=read[each.url], start=each.start, end=each.end)
        return Finding(quote=quote, claim=each.claim, value=each.value, speaker=each.speaker)

    found = []
    for fact in _Facts.model_validate_json(row.facts).facts:
        values = (
            Value(v.text, tuple(finding(f) for f in v.findings if f.url in read))
            for v in fact.values
        )
        if kept := tuple(value for value in values if value.findings):
            found.append(Fact(fact.subject, fact.attribute, kept, fact.standing, fact.asked))
    return found


async def document(db: Database, report: Report) -> Document:
    """Return a report's document. Release 0.1.0 stored only its Markdown."""
    row = await runs.get(db, report.run_id)
    return (
        Document.model_validate_json(row.document) if row and row.document else legacy.parse(report)
    )


def report_json(db: Database, report: Report) -> str:
    """Return a report for storage: with a version, and with paths within the data folder."""
    folder = db.path.parent
    paths = [path.relative_to(folder).as_posix() for path in report.attachments]
    fields = report.model_dump(mode="json") | {"version": REPORT_VERSION, "attachments": paths}
    return json.dumps(fields, ensure_ascii=False)


def report(db: Database, stored: str) -> Report:
    """Return a stored report, with its attachments wherever the data folder now is."""
    fields = json.loads(stored)
    paths = [db.path.parent / path for path in fields.get("attachments", [])]
    return Report.model_validate(fields | {"attachments": paths})
