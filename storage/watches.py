"""Watches. Each holds its own baseline, so that retention cannot take it."""

from datetime import UTC, datetime
from typing import Literal, NamedTuple

from twosource.storage import conversations
from twosource.storage.db import Database, Statement

State = Literal["active", "paused"]  # a removed one leaves only its number, which is not used again


class WatchRow(NamedTuple):
    conversation: str
    number: int
    platform: str  # empty for the terminal
    owner: str
    destination: str  # JSON: what its platform knows of the chat
    details: str  # JSON: what is watched, and when
    next_run: str  # from `moment`
    state: State = "active"
    tally: str = "{}"  # JSON: its spending and failures


_COLUMNS = ", ".join(WatchRow._fields)
_SELECT = f"SELECT {_COLUMNS} FROM watches WHERE state != 'removed'"
_ONE = "conversation = ? AND number = ? AND state != 'removed'"


def moment(when: datetime) -> str:
    """Write a time so that texts sort as times do."""
    return when.astimezone(UTC).isoformat(timespec="seconds")


async def add(db: Database, row: WatchRow, baseline: str | None, *also: Statement) -> WatchRow:
    """Store a watch under the conversation's next number."""
    insert = (
        f"INSERT INTO watches ({_COLUMNS}, baseline) SELECT ?1, coalesce(max(number), 0) + 1,"
        " ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9 FROM watches WHERE conversation = ?1 RETURNING number"
    )
    values = (row.conversation, *row[2:], baseline)
    (added,) = await db.write(conversations.ensure(row.conversation), *also, (insert, values))
    return row._replace(number=added["number"])


async def get(db: Database, conversation: str, number: int) -> WatchRow | None:
    return next((row for row in await of(db, conversation) if row.number == number), None)


async def of(db: Database, conversation: str) -> list[WatchRow]:
    rows = await db.read(f"{_SELECT} AND conversation = ? ORDER BY number", conversation)
    return [WatchRow(*row) for row in rows]


async def due(db: Database, platform: str, now: datetime) -> list[WatchRow]:
    sql = f"{_SELECT} AND platform = ? AND state = 'active' AND next_run <= ? ORDER BY next_run"
    return [WatchRow(*row) for row in await db.read(sql, platform, moment(now))]


async def baseline(db: Database, row: WatchRow) -> str | None:
    rows = await db.read(f"SELECT baseline FROM watches WHERE {_ONE}", *row[:2])
    return rows[0]["baseline"] if rows else None


def update_statement(row: WatchRow, **columns: str | None) -> Statement:
    names = ", ".join(f"{name} = ?" for name in columns)
    return f"UPDATE watches SET {names} WHERE {_ONE}", (*columns.values(), *row[:2])


def outcome_statement(row: WatchRow, run_id: str, subject: str, **columns: str) -> Statement:
    """Store what a run found, unless the watch has been given another subject meanwhile."""
    names = ", ".join(f"{name} = ?" for name in columns)
    sql = (  # the run's conversation, since a chat can move during a run
        f"UPDATE watches SET {names} WHERE conversation = (SELECT conversation FROM runs"
        " WHERE id = ?) AND number = ? AND json_extract(details, '$.subject') = ?"
    )
    return sql, (*columns.values(), run_id, row.number, subject)


def remove_statement(row: WatchRow) -> Statement:
    blank = dict.fromkeys(("details", "destination", "tally"), "{}")
    return update_statement(row, state="removed", owner="", baseline=None, **blank)
