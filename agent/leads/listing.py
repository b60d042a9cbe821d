"""The answer of a lead search: the count, the best few in full, and the rest by name."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping

from twosource.agent.evidence.findings import Finding, Quote
from twosource.agent.leads.hunt import Haul
from twosource.agent.leads.judging import Checked
from twosource.agent.leads.records import Company, Fact, Verdict
from twosource.agent.report.markup import escape, link, section, shorten

IN_FULL = 5
QUOTE_CHARS = 140
DRY = "The pool is dry: new searches found no further company. A wider audience may find more."

Cite = Callable[[Quote], str]


def findings(shown: Mapping[int, Checked]) -> tuple[Finding, ...]:
    return tuple(lead.findings[fact] for lead in shown.values() for fact in _facts(lead.company))


def markdown(haul: Haul, shown: Mapping[int, Checked], cite: Cite) -> str:
    matches = {number: lead for number, lead in shown.items() if lead.company.is_match}
    unclear = [number for number in shown if number not in matches]
    best, rest = list(matches)[:IN_FULL], list(matches)[IN_FULL:]
    blocks = [
        f"{escape(_count(haul))} {_outlook(haul)}",  # chat may show only the opening
        *(_in_full(number, shown[number], cite) for number in best),
        section("More matches", [_in_brief(number, shown[number], cite) for number in rest]),
        section("Unclear", [_in_brief(number, shown[number], cite) for number in unclear]),
    ]
    return "\n\n".join(filter(None, blocks))


def _count(haul: Haul) -> str:
    companies = [each.company for each in haul.checked]
    objections = Counter(each.objection for each in companies if each.objection)
    matches, rejected = sum(each.is_match for each in companies), objections.total()
    why = ", ".join(f"{count} {objection}" for objection, count in objections.most_common())
    skipped = ", ".join(f"{count} {reason}" for reason, count in sorted(haul.skipped.items()))
    unclear = len(companies) - matches - rejected
    count = f"Checked {len(companies)}: {matches} match, {unclear} unclear, {rejected} rejected"
    return count + (f" ({why})." if why else ".") + (f" Skipped {skipped}." if skipped else "")


def _outlook(haul: Haul) -> str:
    if haul.is_dry:
        return DRY
    left = len(haul.pool.waiting)
    return (
        f"Candidates left to check: {left}. Ask for more to go on."
        if left
        else "Ask for more to search further."
    )


def _title(number: int, company: Company) -> str:
    site = link(escape(company.identity.domain), company.url)
    return f"**{number}. {escape(company.identity.name)}** · {site} · fit {company.fit}%"


def _in_full(number: int, lead: Checked, cite: Cite) -> str:
    def cited(fact: Fact) -> str:
        return cite(lead.findings[fact].quotes[0])

    def line(verdict: Verdict) -> str:
        opening = f"{escape(verdict.criterion.text)}: {verdict.outcome}"
        if not (fact := verdict.fact):
            return opening
        return (
            f"{opening}, “{escape(shorten(fact.quote, QUOTE_CHARS))}” {cited(fact)} ({fact.when})"
        )

    company = lead.company
    lines = [line(each) for each in company.verdicts if each.criterion.kind != "exclude"]
    if reason := company.reason:
        lines.append(f"Why now: {escape(reason.text)} {cited(reason)} ({reason.when})")
    if contacts := [f"{escape(c.text)} {cited(c)}" for c in (company.email, company.phone) if c]:
        lines.append(f"Contact: {', '.join(contacts)}")
    return "\n".join([_title(number, company), "", *(f"- {each}" for each in lines)])


def _in_brief(number: int, lead: Checked, cite: Cite) -> str:
    verdicts = lead.company.verdicts
    marks = dict.fromkeys(cite(lead.findings[v.fact].quotes[0]) for v in verdicts if v.fact)
    missing = "; ".join(
        v.criterion.text for v in verdicts if v.criterion.kind == "must" and not v.fact
    )
    unproven = f" · not proven: {escape(missing)}" if missing else ""
    return f"{_title(number, lead.company)} {''.join(marks)}{unproven}"


def _facts(company: Company) -> Iterator[Fact]:
    verdicts = (verdict.fact for verdict in company.verdicts)
    return filter(None, (*verdicts, company.reason, company.email, company.phone))
