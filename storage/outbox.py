"""What the bots have yet to say. A row goes only once the platform has taken all of it."""

from typing import NamedTuple

from twosource.storage.db import Database, Statement


class OutboxRow(NamedTuple):
    id: int
    letter: str  # JSON
    file: bytes | None


def adding(
    conversation: str, platform: str, chat: str, letter: str, file: bytes | None
) -> Statement:
    """A reply does not open a conversation: it may be for a stranger, or follow an erasure."""
    sql = (
        "INSERT INTO outbox (conversation, platform, chat, letter, file)"
        " VALUES ((SELECT key FROM conversations WHERE key = ?), ?, ?, ?, ?)"
    )
    return sql, (conversation, platform, chat, letter, file)


async def chats(db: Database, platform: str) -> list[str]:
    rows = await db.read("SELECT DISTINCT chat FROM outbox WHERE platform = ?", platform)
    return [row["chat"] for row in rows]


async def first(db: Database, platform: str, chat: str) -> OutboxRow | None:
    sql = "SELECT id, letter, file FROM outbox WHERE platform = ? AND chat = ? ORDER BY id LIMIT 1"
    return next((OutboxRow(*row) for row in await db.read(sql, platform, chat)), None)


async def rewrite(db: Database, row_id: int, chat: str, letter: str, *also: Statement) -> None:
    sql = "UPDATE outbox SET chat = ?, letter = ? WHERE id = ?"
    await db.write((sql, (chat, letter, row_id)), *also)


async def remove(db: Database, row_id: int, *also: Statement) -> None:
    await db.write(("DELETE FROM outbox WHERE id = ?", (row_id,)), *also)
