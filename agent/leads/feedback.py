"""What the user says about leads: these are wrong, those are good, and these are customers."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

from pydantic import BaseModel

from twosource.agent.errors import UsageError
from twosource.agent.leads import customers, saved
from twosource.agent.leads.saved import Lead
from twosource.agent.report.document import Document, paragraph
from twosource.agent.runtime.roles import Role
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, attempt
from twosource.agent.text import words
from twosource.storage import Database, leads
from twosource.storage.leads import Mark

COMPANIES_SHOWN = 5
LONGEST_FEEDBACK = 1000
MOST_SHOWN = 150  # leads that a model sees, the newest
NEEDS_NUMBERS = "Say which leads you mean, by number or by name, as in “3 and 7 are resellers”."
MARKED: dict[Mark, str] = {
    "kept": "Kept, whatever becomes of the audience",
    "liked": "Further searches will prefer companies like",
    "contacted": "Marked as contacted",
}  # each implies those before it
_NUMBERS = re.compile(r"(?i)(?:not )?((?:#?\d{1,4}(?: ?[-–] ?\d{1,4})?(?:,? and |, ?| |$))+)(\D*)")


class Feedback(BaseModel, frozen=True):
    reject: list[int]
    keep: list[int] = []
    like: list[int] = []
    contacted: list[int] = []
    reason: str = ""
    kind: str = ""  # of company, which could be excluded from now on


READER = Role("lead_feedback", "fast", Feedback, max_output_tokens=400)


def understand(run: Run, text: str, rejects: bool = False) -> Feedback:
    """Read a remark on the list. If it surely `rejects`, bare numbers need no model."""
    text = " ".join(text.split())
    if len(text) > LONGEST_FEEDBACK:
        raise UsageError(f"That is too long: keep it to {LONGEST_FEEDBACK:,} characters.")
    shown = run.db.wait(saved.shown(run.db, run.spec.conversation))
    match = _NUMBERS.fullmatch(text) if rejects else None
    if not shown:
        raise UsageError(saved.NO_LEADS)
    if run.config.has_model and not run.config.mock and not (match and not match[2]):
        said = attempt(run, READER.ask, run, leads=shown[-MOST_SHOWN:], text=text, rejects=rejects)
        if not isinstance(said, Failure):
            own = {k: v for k in ("reason", "kind") if words.holds(text, v := getattr(said, k))}
            return said.model_copy(update={"reason": "", "kind": ""} | own)
        if not match:
            raise UsageError(f"Nothing was changed. {said.message}")
    if not match:
        raise UsageError("With no model, give the numbers of the leads to reject, as in “3, 7”.")
    spans = re.findall(r"(\d+)(?: ?[-–] ?(\d+))?", match[1])
    return Feedback(
        reject=[n for low, high in spans for n in range(int(low), int(high or low) + 1)]
    )


def apply(db: Database, conversation: str, said: Feedback) -> Document:
    """Reject and mark leads, and say which. Raises UsageError, with nothing changed."""
    shown = db.wait(saved.shown(db, conversation))
    wanted: dict[Mark, list[int]] = {
        "kept": said.keep,
        "liked": said.like,
        "contacted": said.contacted,
    }
    marks = {lead.number: mark for mark, ns in wanted.items() for lead in saved.pick(shown, ns)}
    praised = {*said.keep, *said.like}
    rejected = [lead for lead in saved.pick(shown, said.reject) if lead.number not in praised]
    if not (marks or rejected):
        raise UsageError(NEEDS_NUMBERS)
    db.wait(leads.reject(db, conversation, [lead.number for lead in rejected]))
    had = {lead.number: lead.mark for lead in shown if lead.mark}
    strongest = {n: max(m, had.get(n, m), key=list(MARKED).index) for n, m in marks.items()}
    db.wait(leads.mark(db, conversation, strongest))
    why = f" as “{said.reason}”" if said.reason else ""
    groups = {f"Rejected{why}, and off the list": rejected} | {
        MARKED[mark]: [lead for lead in shown if marks.get(lead.number) == mark] for mark in wanted
    }
    return Document.of(*(paragraph(f"{what}: {_names(of)}.") for what, of in groups.items() if of))


def exclude_files(
    db: Database, conversation: str, paths: Sequence[Path], column: str = ""
) -> Document:
    """Save the lists' companies as customers. The reply names the columns and the first of them."""
    if not paths:
        raise UsageError("Send your customer list (CSV, XLSX or one a line) with those words.")
    lists = [customers.read(path, column or None) for path in paths]
    before = db.wait(saved.shown(db, conversation))
    db.wait(leads.add_customers(db, conversation, set().union(*(each.keys for each in lists))))
    left = {lead.number for lead in db.wait(saved.shown(db, conversation))}
    gone = _names(lead for lead in before if lead.number not in left)
    reply = Document.of(*(paragraph(_taken(each)) for each in lists))
    return reply.plus(gone and f"These leads are customers, and off the list: {gone}.")


def _names(found: Iterable[Lead]) -> str:
    return ", ".join(f"{lead.number} ({lead.company.identity.name})" for lead in found)


def _taken(found: customers.CustomerList) -> str:
    first = "; ".join(islice(found.companies, COMPANIES_SHOWN))
    more = len(found.companies) - COMPANIES_SHOWN
    noun = "columns" if len(found.columns) > 1 else "column"
    source = f"From {noun} {', '.join(found.columns)}" if found.columns else "From the list"
    lines = [
        f"Understood {found.understood:,} of {found.rows:,} rows, and excluded those companies.",
        f"{source}: {first}{f', and {more:,} more' if more > 0 else ''}".removesuffix(".") + ".",
    ]
    if found.understood < found.rows:
        lines.append("The other rows have no website, work email or company name.")
    if found.unclear:
        titles = ", ".join(f"“{title}”" for title in found.unclear)
        lines.append(f"Not used, since no column there is headed “Company”: {titles}.")
    return " ".join(lines)
