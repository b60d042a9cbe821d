"""From a checked answer to its document: the answer, then trust, gaps, sources and the bill."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from twosource.agent.evidence.independence import site_of
from twosource.agent.evidence.statements import CONFLICTS, Rival, Statement, Trust
from twosource.agent.report import trust
from twosource.agent.report.answer import Answer, Comparison, Layout, Part, Prose
from twosource.agent.report.citations import Citations
from twosource.agent.report.document import (
    Block,
    Document,
    Heading,
    Items,
    Line,
    Paragraph,
    Quotation,
    Table,
    joined,
    line,
    link,
    listing,
    paragraph,
    shorten,
)
from twosource.agent.report.trust import Signs
from twosource.agent.schema import Label, Source, Status, Usage
from twosource.agent.text import figures, languages

LONGEST_TITLE = 70
MOST_TRIED = 5  # searches, named under an answer that has only the nearest facts


class Outcome(NamedTuple):
    """How the run went."""

    language: str
    status: Status
    notices: Sequence[str]
    queries: Sequence[str]
    usage: Usage


def lay_out(answer: Answer, citations: Citations, outcome: Outcome) -> Document:
    if outcome.status == "failed" or answer.remark:
        blocks: Sequence[Block] = [paragraph(answer.remark or " ".join(outcome.notices))]
    else:
        shown = _with_stances_below(answer) if answer.is_report else answer
        blocks = list(_Page(shown, citations, outcome).blocks())
    return Document.of(*blocks, language=outcome.language)


def dollars(amount: float) -> str:
    return f"${amount:.{2 if amount >= 0.1 or not amount else 4 if amount < 0.001 else 3}f}"


class _Page:
    def __init__(self, answer: Answer, citations: Citations, outcome: Outcome) -> None:
        self._answer = answer
        self._outcome = outcome
        self._citations = citations
        self._cite = citations.marks
        self._say = partial(languages.phrase, outcome.language)

    def blocks(self) -> Iterator[Block]:
        answer, say = self._answer, self._say
        yield from self._opening()
        sections = _sections(answer.parts) if answer.is_report else [list(answer.parts)]
        stated = [[each for part in parts for each in part.statements] for parts in sections]
        stated = [list(map(self._to_mark, each)) if answer.shows_marks else [] for each in stated]
        whole = [each for statements in stated for each in statements]
        if once := trust.in_words(whole, say):  # then no section needs to say it again
            stated = [whole] * len(stated)
        explained: set[Label] = {"disputed"} if any(map(_untold, answer.trust)) else set()
        for position, (parts, statements) in enumerate(zip(sections, stated, strict=True)):
            for part in parts:
                yield from self._part(part, trust.signs_for(statements) if statements else {})
            in_words = trust.in_words(statements, say) if position == 0 or not once else ""
            asked = (_above(e, sections[1:]) for e in answer.trust if e.asked and position == 0)
            news = [e for e in asked if e.label != "unconfirmed" or e.rivals or not in_words]
            explained |= {e.label for e in news if trust.has_sign(e)}
            yield from _notes(
                *(trust.verdict(each, say, self._cite) for each in news), line(in_words)
            )
        yield from self._closing(trust.legend(stated, say, () if answer.is_report else explained))
        lists: dict[str, list[Line]] = {}
        for appendix in answer.appendices:
            lists.setdefault(appendix.heading, []).extend(appendix.lines)
        for heading, lines in lists.items():
            yield from listing(heading, sorted(set(lines), key=repr))
        yield from self._caveats()
        if answer.lists_sources and (sources := self._citations.sources()):
            yield Heading(text=say("sources"), role="sources")
            numbers = tuple(source.number for source in sources)
            yield Items(items=tuple(map(self._source, sources)), sources=numbers)
        yield self._bill()

    def _opening(self) -> Iterator[Block]:
        """Not answered never looks like an answer."""
        answer, outcome = self._answer, self._outcome
        if answer.answered != "no" or any(isinstance(part, Layout) for part in answer.parts):
            return
        if answer.claims:
            yield paragraph(self._say("no_direct_answer"))
        elif outcome.status == "nothing_found":
            yield paragraph(self._say("nothing_found"))
            yield from listing(self._say("queries_tried"), map(line, outcome.queries))

    def _part(self, part: Part, signs: Signs) -> Iterator[Block]:
        if isinstance(part, Layout):
            yield from part.blocks(self._cite)
        elif isinstance(part, Comparison):
            yield self._table(part, signs)
        else:
            yield self._prose(part, signs)

    def _prose(self, part: Prose, signs: Signs) -> Block:
        if part.kind == "heading":
            role = "section" if self._answer.is_report else "label"
            return Heading(text=part.statements[0].text, role=role)
        if part.kind == "message":  # its citations stand behind it, so that it can be copied
            text = " ".join(trust.marked(each, signs) for each in part.statements)
            marks = {mark.source: mark for each in part.statements for mark in self._cite(each)}
            behind = tuple(marks.values()) if self._answer.lists_sources else ()
            return Quotation(spans=joined([line(text), behind], " "))
        lines = tuple(self._cited(each, signs) for each in part.statements)
        if part.kind in ("steps", "list"):
            return Items(items=lines, ordered=part.kind == "steps")
        if part.kind == "passage":
            (said,) = part.statements
            sign = "".join(signs.get(mark.label, "") for mark in said.marks)
            return paragraph(f"“{said.text}”{sign} ", self._cite(said))
        # A bare conclusion beside a sentence with the same quotes needs no marks of its own.
        quotes = [set(each.quotes) for each in part.statements]
        cited = set().union(
            *(p for p, s in zip(quotes, part.statements, strict=True) if not _is_bare(s))
        )
        shown = (
            line(each.text) if _is_bare(each) and own <= cited else text
            for each, own, text in zip(part.statements, quotes, lines, strict=True)
        )
        return Paragraph(spans=joined(shown, " "))

    def _table(self, table: Comparison, signs: Signs) -> Table:
        rows = (
            (line(name), *(self._cited(cell, signs) if cell else line("–") for cell in cells))
            for name, cells in table.rows
        )
        return Table(header=((), *map(line, table.columns)), rows=tuple(rows))

    def _cited(self, statement: Statement, signs: Signs) -> Line:
        text = trust.marked(self._to_mark(statement), signs)
        return joined([line(text), self._cite(statement)], " ")

    def _to_mark(self, statement: Statement) -> Statement:
        """In a report only an amount gets a tick. On a name or model year it reads as a slip."""
        if not self._answer.is_report:
            return statement
        found = [f for f in figures.find(statement.text) if f.unit or (f.noun and not f.days)]
        marks = (
            mark
            for mark in statement.marks
            if mark.label != "confirmed" or any(f.start < mark.end <= f.end for f in found)
        )
        return statement.replace(marks=tuple(marks))

    def _closing(self, legend: str) -> Iterator[Block]:
        """A report has sections for disputes and gaps. A short answer has a line for each."""
        answer, say = self._answer, self._say
        others = [each for each in answer.trust if not each.asked]
        if answer.is_report:
            yield from _notes(line(legend))
            disputes = [trust.dispute(each, each.rivals, say, self._cite) for each in others]
            for key, items in (
                ("conflicts", disputes),
                ("open_questions", list(map(line, answer.gaps))),
            ):
                if items:
                    yield Heading(text=say(key), role="section")
                    yield Items(items=tuple(items))
            return
        if answer.gaps:
            gaps = "; ".join(gap.rstrip(".") for gap in answer.gaps)
            yield paragraph(f"{say('gaps')}: {gaps}.")
        if (
            answer.answered == "no"
            and answer.assessment
            and self._outcome.status != "nothing_found"
        ):
            tried = "; ".join(self._outcome.queries[-MOST_TRIED:])
            yield from _notes(line(f"{say('queries_tried')}: {tried}" if tried else ""))
        for each in others:
            if untold := _untold(each):
                yield from _notes(line("‡ ", trust.dispute(each, untold, say, self._cite)))
        yield from _notes(line(legend))

    def _caveats(self) -> Iterator[Block]:
        opening = []
        if self._outcome.status == "partial":
            opening = [self._say("partial")]
        elif self._outcome.status == "stopped":
            opening = [self._say("stopped" if self._answer.claims else "stopped_early")]
        if said := " ".join([*opening, *self._outcome.notices]):
            yield Paragraph(spans=line(said), role="caveat")

    def _source(self, source: Source) -> Line:
        site = site_of(source.url)
        when = source.updated or source.published or ""
        parts = [
            line(link(shorten(source.title, LONGEST_TITLE), source.url)),
            line(site if site != source.title else ""),
            line(f"Wayback Machine {source.snapshot}" if source.snapshot else str(when)),
        ]
        return line(f"[{source.number}] ", joined(parts, ", "))

    def _bill(self) -> Paragraph:
        usage, say = self._outcome.usage, self._say
        parts = [
            say("seconds", seconds=f"{usage.seconds:.0f}"),
            say("pages_read", count=usage.pages_read) if usage.pages_read else "",
            say("cost_unknown") if usage.cost_usd is None else dollars(usage.cost_usd),
        ]
        return Paragraph(spans=line(" · ".join(filter(None, parts))), role="bill")


def _sections(parts: Sequence[Part]) -> list[list[Part]]:
    sections: list[list[Part]] = [[]]
    for part in parts:
        if isinstance(part, Prose) and part.kind == "heading":
            sections.append([])
        sections[-1].append(part)
    return sections


def _with_stances_below(report: Answer) -> Answer:
    """A line under the opening needs a value to name. Without one, its rivals go to the end.

    A view that the report gives in its own words is not quoted again.
    """
    kept = []
    for each in report.trust:
        if each.value or not each.asked:
            kept.append(each)
            continue
        if each.label == "unconfirmed":
            kept.append(replace(each, rivals=()))
        if rivals := tuple(rival for rival in each.rivals if rival.value or not rival.is_told):
            kept.append(replace(each, asked=False, rivals=rivals))
    return replace(report, trust=tuple(kept))


def _above(standing: Trust, sections: Sequence[Sequence[Part]]) -> Trust:
    """Return it for a reader who has yet to come to these sections, and to the rivals in them."""
    below = [each for parts in sections for part in parts for each in part.statements]
    rivals = (
        replace(rival, is_told=False)
        if rival.relation in CONFLICTS and rival.statement in below
        else rival
        for rival in standing.rivals
    )
    return replace(standing, rivals=tuple(rivals))


def _untold(standing: Trust) -> list[Rival]:
    """Return the rivals that need a line of their own, those of the value asked apart."""
    return [rival for rival in standing.rivals if not rival.is_told and not standing.asked]


def _is_bare(statement: Statement) -> bool:
    return statement.label == "inferred" and not statement.marks


def _notes(*lines: Line) -> Iterator[Paragraph]:
    return (Paragraph(spans=each, role="trust") for each in lines if each)
