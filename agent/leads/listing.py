"""The answer of a lead search: the count, the best few in full, and the rest by name."""

from collections import Counter
from collections.abc import Iterator, Mapping

from twosource.agent.evidence.statements import Statement
from twosource.agent.leads.judging import Checked
from twosource.agent.leads.records import Company, Fact, Verdict
from twosource.agent.leads.search import LeadResults
from twosource.agent.report.answer import Cite
from twosource.agent.report.document import (
    Block,
    Items,
    Line,
    Paragraph,
    Span,
    joined,
    line,
    link,
    listing,
    paragraph,
    shorten,
)

IN_FULL = 5
QUOTE_CHARS = 140
DRY = "The pool is dry: new searches found no further company. A wider audience may find more."


def statements(shown: Mapping[int, Checked]) -> tuple[Statement, ...]:
    return tuple(lead.findings[fact] for lead in shown.values() for fact in _facts(lead.company))


def blocks(results: LeadResults, shown: Mapping[int, Checked], cite: Cite) -> list[Block]:
    matches = {number: lead for number, lead in shown.items() if lead.company.is_match}
    unclear = [number for number in shown if number not in matches]
    best, rest = list(matches)[:IN_FULL], list(matches)[IN_FULL:]
    return [
        paragraph(f"{_count(results)} {_outlook(results)}"),  # chat may show only the opening
        *(block for number in best for block in _in_full(number, shown[number], cite)),
        *listing("More matches", (_in_brief(number, shown[number], cite) for number in rest)),
        *listing("Unclear", (_in_brief(number, shown[number], cite) for number in unclear)),
    ]


def _count(results: LeadResults) -> str:
    companies = [each.company for each in results.checked]
    objections = Counter(each.objection for each in companies if each.objection)
    matches, rejected = sum(each.is_match for each in companies), objections.total()
    why = ", ".join(f"{count} {objection}" for objection, count in objections.most_common())
    skipped = ", ".join(f"{count} {reason}" for reason, count in sorted(results.skipped.items()))
    unclear = len(companies) - matches - rejected
    count = f"Checked {len(companies)}: {matches} match, {unclear} unclear, {rejected} rejected"
    return count + (f" ({why})." if why else ".") + (f" Skipped {skipped}." if skipped else "")


def _outlook(results: LeadResults) -> str:
    if results.is_dry:
        return DRY
    left = len(results.pool.waiting)
    return (
        f"Candidates left to check: {left}. Ask for more to go on."
        if left
        else "Ask for more to search further."
    )


def _title(number: int, company: Company) -> Line:
    name = Span(text=f"{number}. {company.identity.name}", bold=True)
    return line(name, " · ", link(company.identity.domain, company.url), f" · fit {company.fit}%")


def _in_full(number: int, lead: Checked, cite: Cite) -> list[Block]:
    def cited(text: str, fact: Fact, is_dated: bool = True) -> Line:
        return line(f"{text} ", cite(lead.findings[fact]), f" ({fact.when})" if is_dated else "")

    def judged(verdict: Verdict) -> Line:
        opening = f"{verdict.criterion.text}: {verdict.outcome}"
        if not (fact := verdict.fact):
            return line(opening)
        return cited(f"{opening}, “{shorten(fact.quote, QUOTE_CHARS)}”", fact)

    company = lead.company
    lines = [judged(each) for each in company.verdicts if each.criterion.kind != "exclude"]
    if reason := company.reason:
        lines.append(cited(f"Why now: {reason.text}", reason))
    if contacts := [cited(c.text, c, is_dated=False) for c in (company.email, company.phone) if c]:
        lines.append(line("Contact: ", joined(contacts, ", ")))
    return [Paragraph(spans=_title(number, company)), Items(items=tuple(lines))]


def _in_brief(number: int, lead: Checked, cite: Cite) -> Line:
    verdicts = lead.company.verdicts
    marks = {m.source: m for v in verdicts if v.fact for m in cite(lead.findings[v.fact])}
    missing = "; ".join(
        v.criterion.text for v in verdicts if v.criterion.kind == "must" and not v.fact
    )
    unproven = f" · not proven: {missing}" if missing else ""
    return line(_title(number, lead.company), " ", *marks.values(), unproven)


def _facts(company: Company) -> Iterator[Fact]:
    verdicts = (verdict.fact for verdict in company.verdicts)
    return filter(None, (*verdicts, company.reason, company.email, company.phone))
