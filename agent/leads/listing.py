"""The answer of a lead search: the count, the best few in full, and the rest by name."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from twosource.agent.leads.evidence import Statements
from twosource.agent.leads.records import Company, Fact, Verdict
from twosource.agent.leads.saved import Lead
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
    shorten,
)

IN_FULL = 5
QUOTE_CHARS = 140
NAMED = 5  # of those skipped for one reason
DRY = "The pool is dry: new searches found no further company. A wider audience may find more."
EXCLUSION = {
    "no": "ruled out",
    "unclear": "no sign of it",
    "yes": "applies",
    "suspected": "suspected",
    "not checked": "not checked",
}


def rank(company: Company) -> tuple[object, ...]:
    """Return a sort key: matches first, and among them the newest dated signal, then the fit."""
    signal = company.reason
    newest = -signal.day.toordinal() if signal and signal.is_dated else 0
    order = ("match", "unclear", "possibly excluded", "no fit").index(company.status)
    return order, newest, signal is None, -company.fit


def count(companies: Sequence[Company], results: LeadResults, names: bool = False) -> str:
    """Say what came of the companies, and with `names` which ones were skipped."""
    statuses = Counter(each.status for each in companies)
    objections = Counter(each.objection for each in companies if each.objection)
    why = ", ".join(f"{count} {objection}" for objection, count in objections.most_common())
    doubted = f"{n} possibly excluded, " if (n := statuses["possibly excluded"]) else ""
    skipped = ", ".join(
        f"{len(found)} {reason}" + (f" ({', '.join(found[:NAMED])})" if names else "")
        for reason, found in sorted(results.skipped.items())
    )
    return (
        f"Checked {len(companies)}: {statuses['match']} match, {statuses['unclear']} unclear, "
        f"{doubted}{statuses['no fit']} rejected{f' ({why})' if why else ''}."
        + (f" Skipped {skipped}." if skipped else "")
    )


def outlook(results: LeadResults) -> str:
    if results.is_dry:
        return DRY
    if left := len(results.pool.waiting):
        return f"Candidates left to check: {left}. Ask for more to go on."
    return "Ask for more to search further."


@dataclass(frozen=True)
class Listing:
    statements: Statements
    cite: Cite

    def blocks(self, leads: Sequence[Lead]) -> Iterator[Block]:
        def having(status: str) -> list[Lead]:
            return [lead for lead in leads if lead.company.status == status]

        for lead in having("match")[:IN_FULL]:
            yield Paragraph(spans=_title(lead))
            yield Items(items=tuple(filter(None, self._in_full(lead.company))))
        yield from listing("More matches", map(self._in_brief, having("match")[IN_FULL:]))
        yield from listing("Unclear", map(self._in_brief, having("unclear")))
        yield from listing("Possibly excluded", map(self._set_aside, having("possibly excluded")))
        yield from listing("Do not fit", map(self._set_aside, having("no fit")))

    def cited(self, fact: Fact, text: str = "") -> Line:
        statement = self.statements.get(fact)
        marks = self.cite(statement) if statement else line(link("(source)", fact.url))
        return line(f"{text or fact.text} ", marks)

    def _in_full(self, company: Company) -> Iterator[Line]:
        profile = (company.does, company.address, company.size)
        yield joined((self.cited(fact) for fact in profile if fact), " · ")
        yield from (self._judged(v) for v in company.verdicts if v.criterion.kind != "exclude")
        yield self._exclusions(company)
        if reason := company.reason:
            yield line("Why now: ", self.cited(reason), f" ({reason.when})")
        for cell in company.cells:
            yield line(f"{cell.question} ", self.cited(cell.fact)) if cell.fact else ()
        contacts = [self.cited(c) for c in (company.person, company.email, company.phone) if c]
        if company.contact_page and not company.email:
            contacts.append(line(link("contact page", company.contact_page)))
        if company.linkedin:
            contacts.append(line(link("LinkedIn", company.linkedin.text)))
        yield line("Contact: ", joined(contacts, ", ")) if contacts else ()

    def _judged(self, verdict: Verdict) -> Line:
        opening = f"{verdict.criterion.text}: {verdict.outcome}"
        if not (fact := verdict.fact):
            return line(opening)
        return self.cited(fact, f"{opening}, “{shorten(fact.wording, QUOTE_CHARS)}”")

    def _exclusions(self, company: Company) -> Line:
        def state(verdict: Verdict) -> Line:
            text = f"{verdict.criterion.text}: {EXCLUSION[verdict.outcome]}"
            return self.cited(verdict.fact, text) if verdict.fact else line(text)

        return joined((state(v) for v in company.verdicts if v.criterion.kind == "exclude"), "; ")

    def _in_brief(self, lead: Lead) -> Line:
        company = lead.company
        facts = (each.fact for each in company.verdicts if each.fact in self.statements)
        marks = {m.source: m for fact in facts if fact for m in self.cite(self.statements[fact])}
        musts = (each for each in company.verdicts if each.criterion.kind == "must")
        missing = "; ".join(each.criterion.text for each in musts if each.outcome != "yes")
        parts = [
            line(_title(lead), " " if marks else "", *marks.values()),
            line(company.does.text if company.does else ""),
            line(company.phone.text if company.phone else ""),
            line(f"not proven: {missing}" if missing else ""),
            self._exclusions(company),
        ]
        return joined(parts, " · ")

    def _set_aside(self, lead: Lead) -> Line:
        company = lead.company
        proof = next((each.fact for each in company.verdicts if each.objection), None)
        doubts = (f"may be “{v.criterion.text}”: {v.doubt} (unproven)" for v in company.suspicions)
        why = company.objection or "; ".join(doubts)
        return line(_name(lead), " · ", self.cited(proof, why) if proof else why)


def _name(lead: Lead) -> Line:
    company = lead.company
    name = Span(text=f"{lead.number}. {company.identity.name}", bold=True)
    return line(name, " · ", link(company.identity.domain, company.url))


def _title(lead: Lead) -> Line:
    return line(_name(lead), f" · fit {lead.company.fit}%")
