"""The saved leads as CSV and XLSX: one row a company, for a CRM or a spreadsheet."""

import csv
import io
import re

from twosource.agent.leads.criteria import HEADINGS, Criterion
from twosource.agent.leads.records import Company, Fact, Verdict
from twosource.storage import Database, leads

Cell = str | int
COLUMNS = (
    "Number", "Company name", "Domain", "Website", "Status", "Fit", "Email", "Phone",
    "Reason to get in touch", "Reason quote", "Reason URL", "Reason date", "Email URL",
    "Phone URL", "Checked",
)  # fmt: skip
FORMULA = ("=", "+", "-", "@", "\t", "\r")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def table(db: Database, conversation: str) -> bytes | None:
    """The conversation's leads as CSV, if it has any."""
    found = rows(db, conversation)
    return as_csv(found) if found[1:] else None


def rows(db: Database, conversation: str) -> list[list[Cell]]:
    """The header, and each lead that has neither been rejected nor turned out a customer."""
    customers = set(db.wait(leads.customers(db, conversation)))
    saved = {
        row.number: Company.model_validate_json(row.details)
        for row in db.wait(leads.companies(db, conversation))
        if row.state == "lead" and row.number
    }
    kept = {n: lead for n, lead in saved.items() if not lead.identity.is_among(customers)}
    asked = list(dict.fromkeys(each.criterion for lead in kept.values() for each in lead.verdicts))
    parts = ("", " (quote)", " (URL)", " (date)")
    header = [f"{HEADINGS[each.kind]}: {each.text}{part}" for each in asked for part in parts]
    return [[*COLUMNS, *header], *(_row(number, lead, asked) for number, lead in kept.items())]


def as_csv(table: list[list[Cell]]) -> bytes:
    """With a byte order mark, without which Excel garbles accents."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [f"'{cell}" if str(cell).startswith(FORMULA) else cell for cell in row] for row in table
    )
    return text.getvalue().encode("utf-8-sig")


def as_xlsx(table: list[list[Cell]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Font

    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = "Leads", "C2"
    for y, row in enumerate(table, 1):
        for x, value in enumerate(row, 1):
            cell = sheet.cell(y, x, _NOT_IN_XML.sub("", value) if isinstance(value, str) else value)
            if isinstance(value, str):
                cell.data_type, cell.number_format = "s", "@"  # never a formula, even when edited
    for heading in sheet[1]:
        heading.font = Font(bold=True)
        is_narrow = heading.value in ("Number", "Status", "Fit")
        sheet.column_dimensions[heading.coordinate[:-1]].width = 10 if is_narrow else 28
    sheet.auto_filter.ref = sheet.dimensions
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _row(number: int, lead: Company, asked: list[Criterion]) -> list[Cell]:
    verdicts = {each.criterion: each for each in lead.verdicts}
    return [
        *(number, lead.identity.name, lead.identity.domain, lead.url),
        *("match" if lead.is_match else "unclear", lead.fit),
        *(fact.text if fact else "" for fact in (lead.email, lead.phone, lead.reason)),
        *_evidence(lead.reason),
        *(fact.url if fact else "" for fact in (lead.email, lead.phone)),
        str(lead.checked),
        *(cell for each in asked for cell in _verdict(verdicts.get(each))),
    ]


def _verdict(verdict: Verdict | None) -> list[str]:
    return [verdict.outcome, *_evidence(verdict.fact)] if verdict else [""] * 4


def _evidence(fact: Fact | None) -> list[str]:
    return [fact.quote, fact.url, str(fact.day)] if fact else [""] * 3
