"""The ledger behind the daily caps. It holds no words, and outlives an erased conversation."""

from datetime import date
from typing import NamedTuple

from twosource.storage.db import Database, Statement


class Total(NamedTuple):
    runs: int
    cost_usd: float
    held_usd: float  # set aside for runs that have not ended
    unpriced: int  # runs whose cost is unknown, or not known yet


async def hold(db: Database, run_id: str, day: date, person: str, usd: float) -> None:
    insert = "INSERT OR REPLACE INTO spending VALUES (?, ?, ?, ?, NULL)"
    await db.write((insert, (run_id, day.isoformat(), person, usd)))


async def held(db: Database, run_id: str) -> float | None:
    rows = await db.read("SELECT held_usd FROM spending WHERE run_id = ?", run_id)
    return rows[0]["held_usd"] if rows else None


def settling(run_id: str, cost_usd: float | None) -> Statement:
    return "UPDATE spending SET held_usd = NULL, cost_usd = ? WHERE run_id = ?", (cost_usd, run_id)


async def journalled(db: Database, run_id: str) -> float | None:
    """What a run that has no report has spent; None if a price is unknown."""
    sql = "SELECT total(cost_usd), count(*) - count(cost_usd) FROM journal WHERE run_id = ?"
    ((cost, unpriced),) = await db.read(sql, run_id)
    return None if unpriced else float(cost)


async def total(db: Database, since: date, person: str | None = None) -> Total:
    (row,) = await db.read(
        "SELECT count(*), total(cost_usd), total(held_usd), count(*) - count(cost_usd)"
        " FROM spending WHERE day >= ? AND person = coalesce(?, person)",
        *(since.isoformat(), person),
    )
    return Total(*row)
