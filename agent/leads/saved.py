"""A conversation's audience and companies as they are stored. Status follows the audience."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from twosource.agent.errors import UsageError
from twosource.agent.leads import short_form
from twosource.agent.leads.criteria import Audience
from twosource.agent.leads.records import Company, Status
from twosource.storage import Database, leads
from twosource.storage import audience as audiences
from twosource.storage.leads import CompanyRow, Mark

NO_LEADS = "No lead has been found here yet."


class Lead(NamedTuple):
    number: int
    company: Company  # under today's audience
    mark: Mark | None = None
    run_id: str = ""  # which holds its pages

    @property
    def status(self) -> Status:
        """The company's status, unless the user has overruled it."""
        status = self.company.status
        return "kept" if self.mark and status in ("possibly excluded", "no fit") else status

    @property
    def is_listed(self) -> bool:
        return self.status in ("match", "unclear", "kept") or self.company.is_given


async def audience(db: Database, conversation: str) -> Audience | None:
    """Return the audience. Release 0.1.0 stored only the note."""
    if not (row := await audiences.get(db, conversation)):
        return None
    note, details = row
    return Audience(note=note, **json.loads(details)) if details else short_form.read(note)


async def shown(db: Database, conversation: str) -> list[Lead]:
    """Return each company that has a number, and is neither rejected nor a customer."""
    wanted, marks = await audience(db, conversation), await leads.marks(db, conversation)
    customers = set(await leads.customers(db, conversation))
    return [
        Lead(
            row.number, c.under(wanted.criteria) if wanted else c, marks.get(row.number), row.run_id
        )
        for row in await leads.companies(db, conversation)
        if row.number and row.state == "lead"
        if not (c := company(row)).identity.is_among(customers)
    ]


def company(row: CompanyRow) -> Company:
    return Company.model_validate_json(row.details)


def pick(found: Iterable[Lead], numbers: Iterable[int]) -> list[Lead]:
    """Return the leads with these numbers. Raises UsageError for one that is not on the list."""
    known = {lead.number: lead for lead in found}
    if unknown := [number for number in numbers if number not in known]:
        hint = f"choose from 1 to {max(known)}" if known else "none has been found here yet"
        raise UsageError(f"There is no lead {unknown[0]}: {hint}.")
    return [known[number] for number in dict.fromkeys(numbers)]


async def stale(db: Database, conversation: str) -> list[CompanyRow]:
    """Return the companies that may fit, but have no verdict yet on some criterion."""
    wanted = await audience(db, conversation)
    return [
        row
        for row in await leads.companies(db, conversation)
        if wanted and row.state != "rejected"
        if (now := company(row).under(wanted.criteria)).unchecked and not now.objection
    ]


async def mend(db: Database, conversation: str) -> str:
    """List again what a changed audience no longer rules out, and say how the list stands."""
    wanted, rows = await audience(db, conversation), await leads.companies(db, conversation)
    if not (wanted and rows):
        return ""
    back = [
        row._replace(state="lead")
        for row in rows
        if row.state == "misfit"
        if (now := company(row).under(wanted.criteria)).is_match and not now.unchecked
    ]
    await leads.record(db, conversation, back)
    counts = Counter(lead.status for lead in await shown(db, conversation))
    standing = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
    said = f"The list now has {standing}." if counts else ""
    if back:
        said += f" Back on it: {', '.join(company(row).identity.name for row in back)}."
    if count := len(await stale(db, conversation)):
        said += (
            f" Companies to judge on what is new: {count}. "
            "An update of the list or the next search does that."
        )
    return said.strip()
