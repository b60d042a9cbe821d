"""Quotes, findings, and the answer that a method makes of them."""

from collections.abc import Callable, Collection
from datetime import date
from pathlib import Path

from pydantic import BaseModel

from twosource.agent.schema import Label, Verdict
from twosource.agent.text import spans
from twosource.integrations.pages import Page

CONTEXT_CHARS = 160


class Quote(BaseModel, frozen=True):
    """A span of a page that was read. It has no text of its own, so it cannot be invented."""

    page: Page
    start: int
    end: int

    def __hash__(self) -> int:
        return hash((self.page.url, self.start))

    @property
    def text(self) -> str:
        return self.page.text[self.start : self.end]

    @property
    def heading(self) -> str:
        """A page number or a time is no heading: it must not vouch for a figure."""
        heading = spans.heading_above(self.page.text, self.start)
        return "" if spans.MARKER.match(f"# {heading}") else heading

    @property
    def table_header(self) -> str:
        return spans.table_header(self.page.text, self.start)

    @property
    def framed(self) -> str:
        """The quote with all else that a claim may take a figure from."""
        frame = (self.page.title, str(self.page.dated or ""), self.heading, self.table_header)
        return "\n".join(filter(None, (*frame, self.text)))

    @property
    def before(self) -> str:
        text = self.page.text[max(self.start - CONTEXT_CHARS, 0) : self.start]
        return text if self.start <= CONTEXT_CHARS else text.partition(" ")[2]

    @property
    def after(self) -> str:
        text = self.page.text[self.end : self.end + CONTEXT_CHARS]
        return text if len(text) < CONTEXT_CHARS else text.rpartition(" ")[0]


class Finding(BaseModel, frozen=True):
    """A claim with the quotes that it rests on."""

    text: str
    quotes: tuple[Quote, ...]
    label: Label = "unconfirmed"
    language: str | None = None  # that a model was asked to write it in
    basis: tuple["Finding", ...] = ()  # for a writer's sentence, the findings that it cites
    opening: str = ""  # for a table's cell, the part of its text that names its row and column
    formula: str = ""  # for a calculated one
    verdict: Verdict | None = None  # for the user's own claim, which may have no quote

    def __hash__(self) -> int:
        return hash(self.text)

    @property
    def page(self) -> Page:
        return self.quotes[0].page

    @property
    def published(self) -> date | None:
        """A claim is as old as the oldest page that it needs, or the newest that confirms it."""
        dates = filter(None, (quote.page.dated for quote in self.quotes))
        pick = max if self.label in ("confirmed", "disputed") and not self.basis[1:] else min
        return pick(dates, default=None)

    @property
    def is_derived(self) -> bool:
        return self.label in ("calculated", "inferred")

    @property
    def inputs(self) -> tuple["Finding", ...]:
        """The statements of fact that it rests on: itself, unless it is a sum or a conclusion."""
        return self.basis if self.is_derived else (self,)

    def but(self, **changes: object) -> "Finding":
        return self.model_copy(update=changes)


class Dispute(BaseModel, frozen=True):
    topic: str
    sides: tuple[Finding, ...]  # newest first


class Appendix(BaseModel, frozen=True):
    """A list that code rendered from stored data, such as references."""

    heading: str
    lines: tuple[str, ...]  # Markdown


Change = Callable[[Finding], Finding | None]  # None removes the claim


class Section(BaseModel, frozen=True):
    heading: str = ""
    claims: tuple[Finding, ...] = ()
    is_open: bool = False  # its claims are about what is not known


class Table(BaseModel, frozen=True):
    columns: tuple[str, ...]
    rows: tuple[tuple[str, tuple[Finding | None, ...]], ...]  # each a subject and its cells

    def changed(self, change: Change) -> "Table | None":
        rows = tuple((name, tuple(c and change(c) for c in cells)) for name, cells in self.rows)
        return Table(columns=self.columns, rows=rows).trimmed()

    def trimmed(self) -> "Table | None":
        used = [i for i in range(len(self.columns)) if any(cells[i] for _, cells in self.rows)]
        rows = tuple(
            (name, tuple(cells[i] for i in used)) for name, cells in self.rows if any(cells)
        )
        return Table(columns=tuple(self.columns[i] for i in used), rows=rows) if rows else None


class Answer(BaseModel, frozen=True):
    """What a method hands over. Every text in it has passed the checks."""

    lead: tuple[Finding, ...] = ()
    table: Table | None = None
    findings: tuple[Finding, ...] = ()
    sections: tuple[Section, ...] = ()
    disputes: tuple[Dispute, ...] = ()
    gaps: tuple[str, ...] = ()
    appendices: tuple[Appendix, ...] = ()
    remark: str = ""  # code's own words, in place of research
    # For another kind of output, such as leads: its Markdown, given a way to cite a quote.
    body: Callable[[Callable[[Quote], str]], str] | None = None
    is_empty: bool = False  # the body only says that there is no answer
    attachments: tuple[Path, ...] = ()

    @property
    def claims(self) -> tuple[Finding, ...]:
        """In reading order, each once."""
        cells = (c for _, row in (self.table.rows if self.table else ()) for c in row if c)
        settled, unsettled = (
            [claim for each in self.sections if each.is_open == is_open for claim in each.claims]
            for is_open in (False, True)
        )
        sides = (side for dispute in self.disputes for side in dispute.sides)
        return tuple(
            dict.fromkeys((*self.lead, *cells, *self.findings, *settled, *sides, *unsettled))
        )

    def but(self, **changes: object) -> "Answer":
        return self.model_copy(update=changes)

    def changed(self, change: Change) -> "Answer":
        """With the change made to every claim outside the disputes."""

        def apply(claims: tuple[Finding, ...]) -> tuple[Finding, ...]:
            return tuple(filter(None, map(change, claims)))

        return self.but(
            lead=apply(self.lead),
            table=self.table and self.table.changed(change),
            findings=apply(self.findings),
            sections=tuple(s.model_copy(update={"claims": apply(s.claims)}) for s in self.sections),
        )

    def without(self, texts: Collection[str]) -> "Answer":
        def kept(claim: Finding) -> Finding | None:
            return None if claim.text in texts else claim

        disputes = [
            dispute.model_copy(update={"sides": tuple(filter(kept, dispute.sides))})
            for dispute in self.disputes
        ]
        standing = tuple(dispute for dispute in disputes if len(dispute.sides) > 1)
        unopposed = [side for each in disputes if each not in standing for side in each.sides]
        freed = {side.text for side in unopposed}

        def relabelled(claim: Finding) -> Finding | None:
            is_freed = freed & {each.text for each in (claim, *claim.basis)}
            return kept(
                claim.but(label="unconfirmed") if is_freed and not claim.is_derived else claim
            )

        return self.but(findings=(*self.findings, *unopposed), disputes=standing).changed(
            relabelled
        )
