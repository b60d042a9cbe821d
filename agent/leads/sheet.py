"""The saved leads as sheets: a wide one for scripts, and a short one for people and a CRM."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from twosource.agent.leads import amounts, saved
from twosource.agent.leads.discovery import home_of
from twosource.agent.leads.records import Company, Fact, Verdict
from twosource.agent.leads.saved import Lead
from twosource.agent.leads.workbook import Cell, Rows, as_csv, as_xlsx
from twosource.storage import Database

WIDE = (
    "Number", "Company name", "Domain", "Website", "Status", "Fit", "Email", "Phone",
    "Reason to get in touch", "Reason quote", "Reason URL", "Reason date", "Email URL",
    "Phone URL", "Checked",
)  # fmt: skip
# HubSpot's own names for a company's properties, as far as it has them.
SHORT = (
    "Number", "Company name", "Company domain name", "Website URL", "Description",
    "Phone number", "Street address", "City", "State/Region", "Postal code",
    "Number of employees", "LinkedIn company page", "Legal name", "Email", "Contact page",
    "Contact person", "Status", "Fit", "Why now", "Note",
)  # fmt: skip
EVIDENCE = ("Number", "Company name", "About", "Value", "Quote", "URL", "Date")
SHORT_FOLDER = "crm"


def table(db: Database, conversation: str) -> bytes | None:
    """Return the conversation's leads as the wide CSV, if it has any."""
    return files(db, conversation).get("leads.csv")


def files(db: Database, conversation: str, is_short: bool = False) -> dict[str, bytes]:
    """Return `leads.csv` and `leads.xlsx`, or nothing without leads."""
    everyone = db.wait(saved.shown(db, conversation))
    listed = [lead for lead in everyone if lead.is_listed]
    if not listed:
        return {}
    rows = _short(listed) if is_short else _wide(listed)
    sheets = {"Leads": rows} | ({"Evidence": _evidence(everyone)} if is_short else {})
    return {"leads.csv": as_csv(rows), "leads.xlsx": as_xlsx(sheets)}


def short_form_of(path: Path) -> Path:
    """Return where a run puts the short form of a sheet that it attaches."""
    return path.parent / SHORT_FOLDER / path.name


def _short(leads: Sequence[Lead]) -> Rows:
    questions = _questions(leads)
    return [[*SHORT, *questions], *([*_profile(e), *_answers(e.company, questions)] for e in leads)]


def _profile(lead: Lead) -> list[Cell]:
    company, address = lead.company, lead.company.address_parts
    low, high = amounts.bounds(_text(company.size)) or (0, -1)
    return [
        *(lead.number, company.identity.name, company.identity.domain, home_of(company.url)),
        *(_text(company.does), _text(company.phone)),
        *(address.street, address.city, address.state, address.postal_code),
        int(low) if low == high else "",  # HubSpot takes only a number here
        *(_text(company.linkedin), company.identity.legal_name, _text(company.email)),
        *(company.contact_page, _text(company.person), lead.status, company.fit),
        f"{company.reason.text} ({company.reason.when})" if company.reason else "",
        "; ".join(
            filter(None, [lead.mark, company.objection, "" if low == high else _text(company.size)])
        ),
    ]


def _evidence(leads: Sequence[Lead]) -> Rows:
    rows: Rows = [[*EVIDENCE]]
    for number, company, *_ in leads:
        rows += ([number, company.identity.name, *row] for row in _proofs(company))
    return rows


def _proofs(company: Company) -> Iterator[list[str]]:
    for each in company.verdicts:
        outcome = f"{each.outcome}: {each.doubt}" if each.doubt else each.outcome
        yield [each.criterion.title, outcome, *_source(each.fact)]
    facts = {
        "Description": company.does, "Address": company.address, "Size": company.size,
        "Phone number": company.phone, "Email": company.email, "Contact person": company.person,
        "LinkedIn company page": company.linkedin, "Why now": company.reason,
    } | {cell.question: cell.fact for cell in company.cells}  # fmt: skip
    yield from ([about, fact.text, *_source(fact)] for about, fact in facts.items() if fact)


def _wide(leads: Sequence[Lead]) -> Rows:
    asked = list(dict.fromkeys(v.criterion.title for e in leads for v in e.company.verdicts))
    questions = _questions(leads)
    parts = ("", " (quote)", " (URL)", " (date)")
    header = [f"{title}{part}" for title in (*asked, *questions) for part in parts]
    return [[*WIDE, *header], *(_wide_row(lead, asked, questions) for lead in leads)]


def _wide_row(lead: Lead, asked: list[str], questions: list[str]) -> list[Cell]:
    company = lead.company
    verdicts = {each.criterion.title: each for each in company.verdicts}
    cells = {cell.question: cell.fact for cell in company.cells}
    return [
        *(lead.number, company.identity.name, company.identity.domain, company.url),
        *(lead.status, company.fit),
        *map(_text, (company.email, company.phone, company.reason)),
        *_source(company.reason),
        *(fact.url if fact else "" for fact in (company.email, company.phone)),
        str(company.checked),
        *(cell for title in asked for cell in _verdict(verdicts.get(title))),
        *(cell for q in questions for cell in (_text(cells.get(q)), *_source(cells.get(q)))),
    ]


def _questions(leads: Sequence[Lead]) -> list[str]:
    return list(dict.fromkeys(question for lead in leads for question in lead.company.questions))


def _answers(company: Company, questions: list[str]) -> list[str]:
    cells = {cell.question: cell.fact for cell in company.cells}
    return [_text(cells.get(question)) for question in questions]


def _verdict(verdict: Verdict | None) -> list[str]:
    if not verdict:
        return [""] * 4
    return [verdict.outcome if verdict.fact else "unclear", *_source(verdict.fact)]


def _text(fact: Fact | None) -> str:
    return fact.text if fact else ""


def _source(fact: Fact | None) -> list[str]:
    return [fact.wording, fact.url, str(fact.day)] if fact else [""] * 3
