"""What the bots have yet to say. A row goes only once the platform has taken all of it."""

from typing import NamedTuple

from twosource.storage.db import Database, Statement


class OutboxRow(NamedTuple):
    id: int
    item: str  # JSON
    file: bytes | None


def add_statement(
    conversation: str, platform: str, lane: str, item: str, file: bytes | None
) -> Statement:
    """Queue an item. It opens no conversation: it may be for a stranger, or follow an erasure."""
    sql = (
        "INSERT INTO outbox (conversation, platform, lane, item, file)"
        " VALUES ((SELECT key FROM conversations WHERE key = ?), ?, ?, ?, ?)"
    )
    return sql, (conversation, platform, lane, item, file)


async def lanes(db: Database, platform: str) -> list[str]:
    rows = await db.read("SELECT DISTINCT lane FROM outbox WHERE platform = ?", platform)
    return [row["lane"] for row in rows]


async def first(db: Database, platform: str, lane: str) -> OutboxRow | None:
    sql = "SELECT id, item, file FROM outbox WHERE platform = ? AND lane = ? ORDER BY id LIMIT 1"
    return next((OutboxRow(*row) for row in await db.read(sql, platform, lane)), None)


async def rewrite(db: Database, row_id: int, lane: str, item: str, *also: Statement) -> None:
    sql = "UPDATE outbox SET lane = ?, item = ? WHERE id = ?"
    await db.write((sql, (lane, item, row_id)), *also)


async def remove(db: Database, row_id: int, *also: Statement) -> None:
    await db.write(("DELETE FROM outbox WHERE id = ?", (row_id,)), *also)
