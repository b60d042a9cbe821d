"""What a finished run leaves for its conversation: its document, its pages and its facts."""

import json
from collections.abc import Mapping

from pydantic import BaseModel

from twosource.agent.evidence.facts import Assessment, Fact, Standing, Value
from twosource.agent.evidence.findings import Evidence, Finding, Proposal
from twosource.agent.evidence.quotes import Quote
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
    direct: bool
    first_hand: bool
    seller: bool
    origin: int | None  # equal for repeats of one report


class _Value(BaseModel):
    text: str
    findings: list[int]  # positions in `_Facts.findings`


class _Fact(BaseModel):
    subject: str
    attribute: str
    standing: Standing
    asked: bool
    values: list[_Value]


class _Facts(BaseModel):
    """All that labels rest on, so that a reworked answer is trusted no more and no less."""

    version: int = 1
    findings: list[_Finding] = []  # also those that were set aside
    facts: list[_Fact] = []
    vetoed: list[Proposal] = []
    retracted: list[tuple[str, int, int]] = []


def facts_json(assessment: Assessment | None) -> str:
    """Return an assessment for storage, with each quote as a span of its stored page."""
    if assessment is None:
        return _Facts().model_dump_json()
    evidence, origins = assessment.evidence, list(assessment.origins.values())
    positions = {each: n for n, each in enumerate(dict.fromkeys(evidence.findings))}

    def finding(each: Finding) -> _Finding:
        origin = assessment.origins.get(each.quote)
        return _Finding(
            url=each.page.url,
            start=each.quote.start,
            end=each.quote.end,
            first_hand=each in assessment.first_hand,
            seller=each in assessment.sellers,
            origin=origins.index(origin) if origin else None,
            **each.model_dump(exclude={"quote"}),
        )

    def fact(each: Fact) -> _Fact:
        values = [
            _Value(text=v.text, findings=[positions[f] for f in v.findings]) for v in each.values
        ]
        names = {"subject": each.subject, "attribute": each.attribute}
        return _Fact(standing=each.standing, asked=each.asked, values=values, **names)

    return _Facts(
        findings=list(map(finding, positions)),
        facts=list(map(fact, assessment.facts)),
        vetoed=list(evidence.vetoed),
        retracted=[(quote.page.url, quote.start, quote.end) for quote in evidence.retracted],
    ).model_dump_json()


async def pages(db: Database, run_id: str) -> dict[str, Page]:
    return {row.url: page_of(row) for row in await sources.of_run(db, run_id)}


def page_of(row: sources.PageRow) -> Page:
    return Page(**json.loads(row.details), text=row.text)


async def assessment(db: Database, row: runs.RunRow, read: Mapping[str, Page]) -> Assessment:
    """Return a run's facts on the pages `read`. Release 0.1.0 stored only its claims' quotes."""

    def quote(url: str, start: int, end: int) -> Quote:
        return Quote(page=read[url], start=start, end=end)

    if row.facts is None:
        rows = (
            r for owner, r in await runs.findings(db, row.id) if owner == row.id and r.url in read
        )
        found = [
            Finding(quote=quote(r.url, r.quote_start, r.quote_end), claim=r.claim) for r in rows
        ]
        return Assessment(
            Evidence(list(read.values()), found), list(map(Fact.of, dict.fromkeys(found)))
        )
    kept = _Facts.model_validate_json(row.facts)
    known = {n: each for n, each in enumerate(kept.findings) if each.url in read}
    findings = {
        n: Finding(
            quote=quote(f.url, f.start, f.end), **f.model_dump(include=set(Finding.model_fields))
        )
        for n, f in known.items()
    }
    facts = []
    for fact in kept.facts:
        values = (
            Value(v.text, tuple(findings[n] for n in v.findings if n in known)) for v in fact.values
        )
        if left := tuple(value for value in values if value.findings):
            facts.append(Fact(fact.subject, fact.attribute, left, fact.standing, fact.asked))
    firsts = {each.origin: findings[n].quote for n, each in known.items()}
    retracted = [quote(*span) for span in kept.retracted if span[0] in read]
    return Assessment(
        Evidence(list(read.values()), list(findings.values()), kept.vetoed, retracted),
        facts,
        first_hand=frozenset(findings[n] for n, each in known.items() if each.first_hand),
        sellers=frozenset(findings[n] for n, each in known.items() if each.seller),
        origins={
            findings[n].quote: firsts[f.origin] for n, f in known.items() if f.origin is not None
        },
    )


async def document(db: Database, report: Report) -> Document:
    """Return a report's document. Release 0.1.0 stored only its Markdown."""
    row = await runs.get(db, report.run_id)
    if row and row.document:
        return Document.model_validate_json(row.document)
    from twosource.agent.report import legacy  # slow to import

    return legacy.parse(report)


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
