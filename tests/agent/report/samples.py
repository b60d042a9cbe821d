"""Invented reports, with the documents that they are rendered from."""

from datetime import UTC, datetime

from twosource.agent import Report
from twosource.agent.report import markdown
from twosource.agent.report.document import (
    Document,
    Heading,
    Items,
    Paragraph,
    Span,
    Table,
    line,
    link,
)
from twosource.agent.schema import Claim, Evidence, Source

URLS = {1: "https://a.example/", 2: "https://b.example/x.pdf", 3: "upload:plan.docx"}
MARKS = {1: ("[1]", URLS[1]), 2: ("[2, p. 12]", f"{URLS[2]}#page=12"), 3: ("[3]", "")}
BILL = Paragraph(spans=line("4 s · pages read: 3 · $0.004"), role="bill")


class Sample:
    """Collects the claims of a report while its blocks are written."""

    def __init__(self, title="Spans"):
        self.claims, self.title = [], title

    def cited(self, text, *evidence, formula=None):
        evidence = evidence or [(1, f"A page says: {text}")]
        found = [Evidence(source=source, quote=quote) for source, quote in evidence]
        position = len(self.claims)
        self.claims.append(Claim(text=text, label="confirmed", evidence=found, formula=formula))
        marks = (
            Span(text=MARKS[n][0], url=MARKS[n][1], source=n, claim=position) for n, _ in evidence
        )
        return line(text, " ", *marks)

    def paragraph(self, text, *evidence, **more):
        return Paragraph(spans=self.cited(text, *evidence, **more))

    def table(self, columns, *rows):
        """Each row is its name and its cells. All cells but "–" are cited."""
        made = (
            (line(name), *(line(cell) if cell == "–" else self.cited(cell) for cell in cells))
            for name, *cells in rows
        )
        return Table(header=((), *map(line, columns)), rows=tuple(made))

    def sources(self, *numbers):
        items = (line(f"[{n}] ", link(self.title, URLS[n])) for n in numbers)
        return [Heading(text="Sources", role="sources"), Items(items=tuple(items), sources=numbers)]

    def finish(self, *blocks, question="How long is it?", language="en"):
        document = Document.of(*blocks, language=language)
        read = datetime(2026, 1, 1, tzinfo=UTC)
        sources = [
            Source(number=n, url=url, title=self.title, published=None, read_at=read)
            for n, url in URLS.items()
        ]
        report = Report(
            run_id="r1",
            question=question,
            method="team",
            status="complete",
            markdown=markdown.render(document),
            claims=self.claims,
            sources=sources,
        )
        return report, document


def section(text):
    return Heading(text=text, role="section")


def note(text, role="trust"):
    return Paragraph(spans=line(text), role=role)
