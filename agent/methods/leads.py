"""`leads`, `more`, `update` and `qualify`: judging companies against the audience."""

import re
import threading
from collections.abc import Callable, Iterator
from functools import cache

from twosource.agent.errors import UsageError
from twosource.agent.leads import (
    audience,
    compiling,
    customers,
    delivery,
    evidence,
    listing,
    request,
    saved,
)
from twosource.agent.leads.criteria import Audience
from twosource.agent.leads.records import Candidate, Pool
from twosource.agent.leads.search import LeadResults, LeadSearch, Start
from twosource.agent.report.answer import Answer, Cite, Layout
from twosource.agent.report.document import Block, paragraph
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, announce, attempt
from twosource.agent.text import addresses
from twosource.storage import leads as stored

NO_AUDIENCE = Answer((Layout(lambda _: audience.TEMPLATE.blocks),), "partly")
NO_SITE = (
    "These have no website or work email in the file, and a file's words are never searched for. "
    "Type their names to have them looked up: {names}."
)


def leads(run: Run) -> Answer:
    return _judge(run, lambda search: search.go())


def update(run: Run) -> Answer:
    """Judge the stored companies on the audience's new criteria, and search for no others."""
    return _judge(run, lambda _: None)


def qualify(run: Run) -> Answer:
    """Judge the companies in the user's files, and those that the question lists."""
    candidates = list(_given(run))
    if not 0 < len(candidates) <= request.MOST:
        raise UsageError(
            f"Give 1 to {request.MOST} companies at a time: a file with their websites or work "
            "emails, or their names with commas between."
        )
    return _judge(run, lambda search: search.check(candidates))


def _judge(run: Run, work: Callable[[LeadSearch], None]) -> Answer:
    run.budget.release_reserve()  # code writes the report
    if not (frozen := run.journal.choice("lead list", [], lambda: _start(run))):
        return NO_AUDIENCE
    as_saved = Start.model_validate_json(frozen[0])
    if isinstance(start := attempt(run, _compiled, run, as_saved), Failure):
        announce(run, start, "failed")
        return Answer()
    newly_read = start.audience if as_saved.audience.by_rules else None
    search, turn = LeadSearch(run, start), threading.Lock()
    deliver = cache(lambda: _deliver(run, start, search.results(), newly_read))

    def once() -> Answer:
        with turn:  # Stop may come just as the search ends
            return deliver()

    run.log.salvage = once
    search.update()
    work(search)
    return once()


def _start(run: Run) -> list[str]:
    """Return the start as JSON, or nothing without an audience."""
    db, key, method = run.db, run.spec.conversation, run.log.method
    if not (wanted := db.wait(saved.audience(db, key))):
        return []
    left = db.wait(stored.pool(db, key)) if method == "more" else None
    pool = Pool.model_validate_json(left) if left else Pool(most=request.USUAL)
    if method in ("leads", "more"):
        most, condition = request.parse(run.spec.question)
        changes = {"condition": condition, "criteria": ()} if condition else {}
        pool = pool.model_copy(update={"most": most or pool.most, **changes})
    return [delivery.start(run, wanted, pool).model_dump_json()]


def _compiled(run: Run, start: Start) -> Start:
    """Return the start with the audience read by a model, and this search's condition in it."""
    wanted, pool = audience.compiled(run, start.audience), start.pool
    if pool.condition and not pool.criteria:
        said = compiling.read(run, Audience(note=pool.condition, criteria=()))
        if not said.criteria:
            run.log.notice(f"“{pool.condition}” names nothing to check, and was left out.")
        pool = pool.model_copy(update={"criteria": said.criteria})
    criteria = {each.key: each for each in (*wanted.criteria, *pool.criteria)}
    wanted = wanted.replace(criteria=tuple(criteria.values()))
    return start.model_copy(update={"audience": wanted, "pool": pool.under(wanted.criteria)})


def _given(run: Run) -> Iterator[Candidate]:
    for path in run.spec.files:
        companies = customers.read(path).companies
        for name, domain in companies.items():
            if domain:
                yield Candidate(url=f"//{domain}/", name=name, is_private=True)
        if names := [name for name, domain in companies.items() if not domain]:
            run.log.notice(NO_SITE.format(names="; ".join(names[:20])), "partial")
    for item in re.split(r"[,;\n]", request.argument(run.spec.question, "qualify")):
        if found := addresses.find(item):
            yield Candidate(url=f"//{addresses.domain(found[0])}/")
        elif item.strip():
            yield Candidate(name=item.strip())


def _deliver(run: Run, start: Start, results: LeadResults, newly_read: Audience | None) -> Answer:
    """Store the results, which numbers the new leads, and show what was stored."""
    if not results.checked and run.log.status == "failed":
        return Answer()
    criteria, searches = start.audience.criteria, run.log.method in ("leads", "more")
    ranked = sorted(results.checked, key=lambda each: listing.rank(each.under(criteria)))
    now = {each.identity.domain: each.under(criteria) for each in ranked}
    is_lead = [each.is_given or not each.objection for each in now.values()]
    delivery.store(run, zip(ranked, is_lead, strict=True), results.pool if searches else None)
    listed = {each.company.identity.domain for each in start.known if each.is_lead}
    shown = [
        lead._replace(company=now[domain])
        for lead in run.db.wait(saved.shown(run.db, run.spec.conversation))
        if (domain := lead.company.identity.domain) in now
        if not (searches and domain in listed and now[domain].is_match)
    ]
    statements = evidence.statements((lead.company for lead in shown), run.journal.pages)
    count = listing.count(list(now.values()), results, names=not searches)

    def blocks(cite: Cite) -> list[Block]:
        reading = [paragraph("I read your audience like this:")] if newly_read else []
        return [
            paragraph(count, f" {listing.outlook(results)}" if searches else ""),
            *listing.Listing(statements, cite).blocks(shown),
            *reading,
            *(audience.described(newly_read) if newly_read else ()),
        ]

    return Answer(
        parts=(Layout(blocks, tuple(statements.values())),),
        answered="yes" if shown and run.log.status == "complete" else "partly",
        lists_sources=False,
        attachments=delivery.attach(run) if shown else (),
    )
