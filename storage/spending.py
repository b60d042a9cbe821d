"""The ledger behind the daily caps. It holds no words, and outlives an erased conversation."""

from datetime import date
from typing import NamedTuple

from twosource.storage.db import Database, Statement

MESSAGES_A_RUN = 10  # read by a model with no known price, they count as one such run


class Total(NamedTuple):
    runs: int
    cost_usd: float
    held_usd: float  # set aside for runs that have not ended
    unpriced: int  # runs whose cost is unknown, or not known yet


async def hold(db: Database, run_id: str, day: date, person: str, usd: float) -> None:
    """Set a run's budget aside. Its cost is unknown until it is settled."""
    insert = (
        "INSERT INTO spending (run_id, day, person, held_usd) VALUES (?1, ?2, ?3, ?4)"
        " ON CONFLICT (run_id) DO UPDATE SET day = ?2, held_usd = ?4, cost_usd = NULL"
    )
    await db.write((insert, (run_id, day.isoformat(), person, usd)))


async def add_transcription(db: Database, run_id: str, day: date, person: str, usd: float) -> None:
    """Add what hearing a run's voice note cost. The run itself may never start."""
    insert = (
        "INSERT INTO spending (run_id, day, person, cost_usd, transcription_usd)"
        " VALUES (?1, ?2, ?3, 0, ?4)"
        " ON CONFLICT (run_id) DO UPDATE SET transcription_usd = transcription_usd + ?4"
    )
    await db.write((insert, (run_id, day.isoformat(), person, usd)))


async def add_message(
    db: Database, call_id: str, day: date, person: str, usd: float | None, transcription_usd: float
) -> None:
    """Record what hearing and understanding one message cost."""
    insert = (
        "INSERT OR REPLACE INTO spending (run_id, day, person, cost_usd, transcription_usd,"
        " is_message) VALUES (?, ?, ?, ?, ?, 1)"
    )
    await db.write((insert, (call_id, day.isoformat(), person, usd, transcription_usd)))


async def held(db: Database, run_id: str) -> float | None:
    rows = await db.read("SELECT held_usd FROM spending WHERE run_id = ?", run_id)
    return rows[0]["held_usd"] if rows else None


def settle_statement(run_id: str, cost_usd: float | None) -> Statement:
    return "UPDATE spending SET held_usd = NULL, cost_usd = ? WHERE run_id = ?", (cost_usd, run_id)


async def journal_cost(db: Database, run_id: str) -> float | None:
    """Return what a run that has no report has spent; None if a price is unknown."""
    sql = "SELECT total(cost_usd), count(*) - count(cost_usd) FROM journal WHERE run_id = ?"
    ((cost, unpriced),) = await db.read(sql, run_id)
    return None if unpriced else float(cost)


async def total(db: Database, since: date, person: str | None = None) -> Total:
    (row,) = await db.read(
        "SELECT count(*) FILTER (WHERE NOT is_message),"
        " total(cost_usd) + total(transcription_usd), total(held_usd),"
        " count(*) FILTER (WHERE cost_usd IS NULL AND NOT is_message)"
        " + count(*) FILTER (WHERE cost_usd IS NULL AND is_message) / ?"
        " FROM spending WHERE day >= ? AND person = coalesce(?, person)",
        *(MESSAGES_A_RUN, since.isoformat(), person),
    )
    return Total(*row)
