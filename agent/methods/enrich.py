"""`column` and `outreach`: more from the leads that are already on the list."""

import re
from functools import partial

from twosource.agent.errors import UsageError
from twosource.agent.evidence.statements import Statement
from twosource.agent.leads import columns, delivery, evidence, outreach, request, saved, sites
from twosource.agent.leads.listing import Listing
from twosource.agent.leads.records import Company
from twosource.agent.leads.saved import NO_LEADS, Lead
from twosource.agent.leads.search import AT_ONCE
from twosource.agent.report.answer import Answer, Cite, Layout
from twosource.agent.report.document import Block, Line, Quotation, Span, Table, line, paragraph
from twosource.agent.runtime.parallel import parallel_map
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, announce, attempt
from twosource.agent.text import words
from twosource.storage import leads as stored

NO_OFFER = "I do not know what you sell: add it to the audience, as in “we sell booking software”."


def column(run: Run) -> Answer:
    """Answer one question for each lead that has no answer to it yet."""
    run.budget.release_reserve()
    question = " ".join(request.argument(run.spec.question, "column").split())
    if not 0 < len(question) <= request.LONGEST_CONDITION:
        raise UsageError(
            f"Give the column as a question of up to {request.LONGEST_CONDITION} characters."
        )
    db, key = run.db, run.spec.conversation
    if not (listed := [lead for lead in db.wait(saved.shown(db, key)) if lead.is_listed]):
        raise UsageError(NO_LEADS)
    whole = {row.number: saved.company(row) for row in db.wait(stored.companies(db, key))}
    run.log.progress("reading")

    def fill(lead: Lead) -> Company:
        company = whole[lead.number]
        site = sites.revisit(run, company, lead.run_id)
        if question not in company.questions:
            company = columns.fill(run, company, site, question)
        delivery.store(run, [(company, True)])
        return company

    outcomes = parallel_map(lambda lead: attempt(run, fill, lead), listed, AT_ONCE)
    return _column(
        run, question, dict(zip((e.number for e in listed), outcomes, strict=True)), whole
    )


def _column(
    run: Run,
    question: str,
    outcomes: dict[int, Company | Failure],
    before: dict[int | None, Company],
) -> Answer:
    filled = {n: each for n, each in outcomes.items() if isinstance(each, Company)}
    for failure in (each for each in outcomes.values() if isinstance(each, Failure)):
        announce(run, failure)
    facts = {
        n: c.fact for n, e in filled.items() for c in e.cells if c.question == question and c.fact
    }
    statements = evidence.statements(filled.values(), run.journal.pages)
    statements = {fact: each for fact, each in statements.items() if fact in facts.values()}

    def cell(number: int, cite: Cite) -> Line:
        if number in facts:
            return Listing(statements, cite).cited(facts[number])
        return line("not on its pages" if number in filled else "could not be checked")

    def blocks(cite: Cite) -> list[Block]:
        rows = tuple((line(f"{n}. {before[n].identity.name}"), cell(n, cite)) for n in outcomes)
        return [
            paragraph(f"Column added, with an answer for {len(facts)} of {len(outcomes)} leads."),
            Table(header=(line("Lead"), line(question)), rows=rows),
        ]

    return Answer(
        parts=(Layout(blocks, tuple(statements.values())),),
        answered="yes" if len(facts) == len(outcomes) else "partly",
        lists_sources=False,
        attachments=delivery.attach(run),
    )


def email(run: Run) -> Answer:
    """Draft a first email to the lead whose number opens the question, or that it names."""
    run.budget.release_reserve()
    db, key = run.db, run.spec.conversation
    lead = _meant(db.wait(saved.shown(db, key)), request.argument(run.spec.question, "outreach"))
    audience = db.wait(saved.audience(db, key))
    if not (audience and (audience.offer or audience.by_rules or run.notes)):
        raise UsageError(NO_OFFER)
    company = lead.company

    def write() -> tuple[list[list[Statement]], int]:
        sites.revisit(run, company, lead.run_id)
        known = evidence.statements([company.replace(email=None, phone=None)], run.journal.pages)
        run.log.progress("writing")
        return outreach.draft(run, company, audience, list(known.values()))

    if isinstance(drafted := attempt(run, write), Failure):
        announce(run, drafted, "failed")
        return Answer()
    paragraphs, lost = drafted
    if lost:
        run.log.notice(run.phrase("part_removed"), "partial")
    if not any(paragraphs[1:]):
        return Answer()
    claims = tuple(each for block in paragraphs for each in block if each.quotes)
    return Answer((Layout(partial(_email, lead, paragraphs), claims),), "yes")


def _email(lead: Lead, paragraphs: list[list[Statement]], _: Cite) -> list[Block]:
    company, (subject, *body) = lead.company, [" ".join(s.text for s in p) for p in paragraphs]
    address = company.email.text if company.email else company.contact_page or company.url
    return [
        paragraph(
            f"A draft for {lead.number}, {company.identity.name} ({address}). Nothing is sent."
        ),
        *([Quotation(spans=line(Span(text=f"Subject: {subject}", bold=True)))] if subject else []),
        *(Quotation(spans=line(text)) for text in body if text),
    ]


def _meant(shown: list[Lead], text: str) -> Lead:
    if number := re.match(r"\d{1,6}\b", text):
        return saved.pick(shown, [int(number[0])])[0]
    named = [lead for lead in shown if words.holds(text, lead.company.identity.name)]
    if len(named) != 1:
        raise UsageError("Say which lead to write to, by its number." if shown else NO_LEADS)
    return named[0]
