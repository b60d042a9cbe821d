"""Each conversation's note on whom it wants to reach."""

from twosource.storage import conversations
from twosource.storage.db import Database


async def get(db: Database, conversation: str) -> tuple[str, str | None] | None:
    """Return the note as it was typed, and as JSON what was read from it."""
    rows = await db.read("SELECT text, details FROM audiences WHERE conversation = ?", conversation)
    return (rows[0]["text"], rows[0]["details"]) if rows else None


async def save(db: Database, conversation: str, text: str, details: str) -> None:
    await db.write(
        conversations.ensure(conversation),
        ("INSERT OR REPLACE INTO audiences VALUES (?, ?, ?)", (conversation, text, details)),
    )


async def clear(db: Database, conversation: str) -> bool:
    sql = "DELETE FROM audiences WHERE conversation = ? RETURNING 1"
    return bool(await db.write((sql, (conversation,))))
