"""What the bot has offered to do, until a button or a "yes" takes it up."""

from datetime import UTC, datetime

from twosource.storage import conversations
from twosource.storage.db import Database

MOST_KEPT = 20  # for each conversation


async def add(db: Database, conversation: str, sender: str, details: str) -> int:
    """Store an offer as the sender's latest, and return its id."""
    await mark_passed(db, conversation, sender)
    (row,) = await db.write(
        conversations.ensure(conversation),
        (
            "DELETE FROM offers WHERE id IN (SELECT id FROM offers WHERE conversation = ?"
            " ORDER BY id DESC LIMIT -1 OFFSET ?)",
            (conversation, MOST_KEPT - 1),
        ),
        (
            "INSERT INTO offers (conversation, sender, details, created_at)"
            " VALUES (?, ?, ?, ?) RETURNING id",
            (conversation, sender, details, datetime.now(UTC).isoformat()),
        ),
    )
    return int(row["id"])


async def latest(
    db: Database, conversation: str, sender: str, since: datetime
) -> tuple[int, str] | None:
    """Return the id and details of the offer that the sender's next words may answer."""
    rows = await db.read(
        "SELECT id, details FROM offers WHERE conversation = ? AND sender = ? AND is_latest"
        " AND created_at > ?",
        *(conversation, sender, since.isoformat()),
    )
    return next(((row["id"], row["details"]) for row in rows), None)


async def mark_passed(db: Database, conversation: str, sender: str) -> None:
    """Record that the talk has moved on. The offers' buttons still work."""
    sql = "UPDATE offers SET is_latest = 0 WHERE conversation = ? AND sender = ?"
    await db.write((sql, (conversation, sender)))


async def get(db: Database, conversation: str, sender: str, offer_id: int) -> str | None:
    sql = "SELECT details FROM offers WHERE conversation = ? AND sender = ? AND id = ?"
    return next(
        (row["details"] for row in await db.read(sql, conversation, sender, offer_id)), None
    )


async def remove(db: Database, offer_id: int) -> None:
    await db.write(("DELETE FROM offers WHERE id = ?", (offer_id,)))
