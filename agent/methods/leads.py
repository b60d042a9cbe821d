"""`leads` and `more`: companies that fit the conversation's audience, each with its evidence."""

import threading
from functools import cache, partial
from pathlib import Path

from twosource.agent.leads import criteria, listing, request, sheet
from twosource.agent.leads.audience import TEMPLATE
from twosource.agent.leads.records import Company, Pool
from twosource.agent.leads.search import LeadResults, LeadSearch, Start
from twosource.agent.report.answer import Answer, Layout
from twosource.agent.runtime.run import Run
from twosource.storage import audience, conversations
from twosource.storage import leads as saved


def leads(run: Run, goes_on: bool = False) -> Answer:
    run.budget.release_reserve()  # code writes the report
    frozen = run.journal.choice("lead search", [], lambda: _start(run, goes_on))
    if not frozen:
        return Answer((Layout(lambda _: TEMPLATE.blocks),), "partly")
    search, turn = LeadSearch(run, Start.model_validate_json(frozen[0])), threading.Lock()
    deliver = cache(lambda: _deliver(run, search.results()))

    def once() -> Answer:
        with turn:  # Stop may come just as the search ends
            return deliver()

    run.log.salvage = once
    search.go()
    return once()


def more(run: Run) -> Answer:
    return leads(run, goes_on=True)


def _start(run: Run, goes_on: bool) -> list[str]:
    """The start as JSON, or nothing without an audience."""
    db, asked = run.db, request.parse(run.spec.question)
    if (note := db.wait(audience.get(db, run.spec.conversation))) is None:
        return []
    stored = db.wait(saved.pool(db, run.spec.conversation)) if goes_on else None
    pool = Pool.model_validate_json(stored) if stored else Pool(most=request.USUAL)
    changes = {"most": asked.most or pool.most, "condition": asked.condition or pool.condition}
    pool = pool.model_copy(update=changes)
    wanted = tuple(dict.fromkeys([*criteria.parse(note), *criteria.parse(pool.condition)]))
    earlier = [
        (row.state, Company.model_validate_json(row.details))
        for row in db.wait(saved.companies(db, run.spec.conversation))
    ]
    start = Start(
        criteria=wanted,
        pool=pool,
        known=tuple(
            c.identity for state, c in earlier if state != "misfit" or c.still_fails(wanted)
        ),
        customers=tuple(db.wait(saved.customers(db, run.spec.conversation))),
    )
    return [start.model_dump_json()]


def _deliver(run: Run, results: LeadResults) -> Answer:
    """Store the results, which numbers its leads, and show what was stored."""
    if not results.checked and run.log.status == "failed":
        return Answer()
    db = run.db
    ranked = sorted(
        results.checked, key=lambda each: (not each.company.is_match, -each.company.fit)
    )
    by_domain = {each.company.identity.domain: each for each in ranked}
    rows = [
        saved.CompanyRow(
            domain, "misfit" if company.objection else "lead", company.model_dump_json()
        )
        for domain, (company, _) in by_domain.items()
    ]
    db.wait(
        saved.record(db, run.spec.conversation, run.spec.id, rows, results.pool.model_dump_json())
    )
    shown = {
        row.number: by_domain[row.domain]
        for row in db.wait(saved.companies(db, run.spec.conversation))
        if row.number and row.run_id == run.spec.id and row.domain in by_domain
    }
    return Answer(
        parts=(Layout(partial(listing.blocks, results, shown), listing.statements(shown)),),
        answered="yes" if shown and run.log.status == "complete" else "partly",
        lists_sources=False,
        attachments=_files(run) if shown else (),
    )


def _files(run: Run) -> tuple[Path, ...]:
    table = sheet.rows(run.db, run.spec.conversation)
    folder = conversations.folder(run.db, run.spec.conversation) / run.spec.id
    files = {folder / "leads.csv": sheet.as_csv(table), folder / "leads.xlsx": sheet.as_xlsx(table)}
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for path, data in files.items():
            path.write_bytes(data)
    except OSError as error:
        run.log.notice(
            f"The leads are saved, but their files are not ({error.strerror}).", "partial"
        )
        return ()
    return tuple(files)
