"""The companies that a conversation has been shown, has ruled out, or has yet to check."""

import json
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from twosource.storage import conversations
from twosource.storage.db import Database

# A lead is shown and has a number. A misfit failed a criterion. The user rejects a lead.
State = Literal["lead", "misfit", "rejected"]
Mark = Literal["kept", "liked", "contacted"]

# Numbered here, so that two searches at once share no number and a resumed one adds nothing.
_ADD = """INSERT INTO companies
    SELECT ?1, ?2, ?3, ?4, CASE WHEN ?3 = 'lead' THEN coalesce(max(number), 0) + 1 END, ?5
    FROM companies WHERE conversation = ?1
    ON CONFLICT (conversation, domain) DO UPDATE SET details = excluded.details,
        state = CASE state WHEN 'misfit' THEN excluded.state ELSE state END,
        number = coalesce(number, excluded.number), run_id = excluded.run_id
    WHERE state != 'rejected'"""


class CompanyRow(NamedTuple):
    domain: str
    state: State
    details: str  # JSON
    number: int | None = None
    run_id: str = ""


async def record(
    db: Database, conversation: str, found: Iterable[CompanyRow], pool: str | None = None
) -> None:
    """Store companies, together with what their search has left over. A lead keeps its number."""
    leftovers = ("INSERT OR REPLACE INTO lead_pools VALUES (?, ?)", (conversation, pool))
    await db.write(
        conversations.ensure(conversation),
        *((_ADD, (conversation, row.domain, row.state, row.details, row.run_id)) for row in found),
        *([leftovers] if pool else []),
    )


async def companies(db: Database, conversation: str) -> list[CompanyRow]:
    sql = (
        "SELECT domain, state, details, number, run_id FROM companies"
        " WHERE conversation = ? ORDER BY number, domain"
    )
    return [CompanyRow(*row) for row in await db.read(sql, conversation)]


async def pool(db: Database, conversation: str) -> str | None:
    rows = await db.read("SELECT details FROM lead_pools WHERE conversation = ?", conversation)
    return str(rows[0]["details"]) if rows else None


async def reject(db: Database, conversation: str, numbers: Iterable[int]) -> None:
    sql = "UPDATE companies SET state = 'rejected' WHERE conversation = ? AND number = ?"
    await db.write(*((sql, (conversation, number)) for number in numbers))


async def mark(db: Database, conversation: str, marks: Mapping[int, Mark]) -> None:
    sql = "INSERT OR REPLACE INTO lead_marks VALUES (?, ?, ?)"
    await db.write(*((sql, (conversation, *pair)) for pair in marks.items()))


async def marks(db: Database, conversation: str) -> dict[int, Mark]:
    sql = "SELECT number, mark FROM lead_marks WHERE conversation = ?"
    return {row["number"]: row["mark"] for row in await db.read(sql, conversation)}


async def add_customers(db: Database, conversation: str, keys: Iterable[str]) -> None:
    sql = "INSERT OR IGNORE INTO customers SELECT ?, value FROM json_each(?)"
    await db.write(conversations.ensure(conversation), (sql, (conversation, json.dumps([*keys]))))


async def customers(db: Database, conversation: str) -> list[str]:
    sql = "SELECT key FROM customers WHERE conversation = ? ORDER BY key"
    return [row["key"] for row in await db.read(sql, conversation)]
