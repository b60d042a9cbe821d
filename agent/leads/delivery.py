"""The start and end of a run on the lead list: what is loaded, and what is stored and attached."""

from collections.abc import Iterable
from pathlib import Path

from twosource.agent.leads import saved, sheet
from twosource.agent.leads.criteria import Audience
from twosource.agent.leads.records import Company, Pool
from twosource.agent.leads.search import Known, Start
from twosource.agent.runtime.run import Run
from twosource.storage import conversations, leads

MOST_LIKED = 10  # the newest, as examples for a search


def start(run: Run, audience: Audience, pool: Pool) -> Start:
    db, key = run.db, run.spec.conversation
    rows = [(row, saved.company(row)) for row in db.wait(leads.companies(db, key))]
    shown = db.wait(saved.shown(db, key))
    liked = [lead.company for lead in shown if lead.mark in ("liked", "contacted")][-MOST_LIKED:]
    return Start(
        audience=audience,
        pool=pool,
        known=tuple(
            Known(company=company, run_id=row.run_id, is_lead=row.state == "lead")
            for row, company in rows
            if row.state != "rejected"
        ),
        rejected=tuple(company.identity for row, company in rows if row.state == "rejected"),
        customers=tuple(db.wait(leads.customers(db, key))),
        liked=tuple(_likeness(company) for company in liked),
        columns=tuple(dict.fromkeys(q for lead in shown for q in lead.company.questions)),
    )


def store(run: Run, companies: Iterable[tuple[Company, bool]], pool: Pool | None = None) -> None:
    """Store each company, and say whether it is a lead. New leads are numbered in this order."""
    rows = [
        leads.CompanyRow(
            domain=company.identity.domain,
            state="lead" if is_lead else "misfit",
            details=company.model_dump_json(),
            run_id=run.spec.id,
        )
        for company, is_lead in companies
    ]
    details = pool.model_dump_json() if pool else None
    run.db.wait(leads.record(run.db, run.spec.conversation, rows, details))


def attach(run: Run) -> tuple[Path, ...]:
    """Write the whole list in both forms, and return the wide one's files."""
    db, key = run.db, run.spec.conversation
    folder = conversations.folder(db, key) / run.spec.id
    wide = {folder / name: data for name, data in sheet.files(db, key).items()}
    short = sheet.files(db, key, is_short=True)
    files = wide | {sheet.short_form_of(path): short[path.name] for path in wide}
    try:
        for path, data in files.items():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.parent.mkdir(mode=0o700, exist_ok=True)
            path.write_bytes(data)
    except OSError as error:
        said = f"The leads are saved, but their files are not ({error.strerror})."
        run.log.notice(said, "partial")
        return ()
    return tuple(wide)


def _likeness(company: Company) -> str:
    facts = (company.does, company.address, company.size)
    return ", ".join(fact.text for fact in facts if fact) or company.identity.name
