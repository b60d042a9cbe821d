"""Each conversation's note on whom it wants to reach."""

from twosource.storage import conversations
from twosource.storage.db import Database


async def get(db: Database, conversation: str) -> str | None:
    rows = await db.read("SELECT text FROM audiences WHERE conversation = ?", conversation)
    return str(rows[0]["text"]) if rows else None


async def save(db: Database, conversation: str, text: str) -> None:
    await db.write(
        conversations.ensure(conversation),
        ("INSERT OR REPLACE INTO audiences VALUES (?, ?)", (conversation, text)),
    )


async def clear(db: Database, conversation: str) -> bool:
    sql = "DELETE FROM audiences WHERE conversation = ? RETURNING 1"
    return bool(await db.write((sql, (conversation,))))
