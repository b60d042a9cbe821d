"""Thumbs up and down on answers: one for each reader and answer."""

from twosource.storage.db import Database


async def rate(db: Database, job_id: str, sender: str, is_good: bool) -> None:
    await db.write(("INSERT OR REPLACE INTO ratings VALUES (?, ?, ?)", (job_id, sender, is_good)))


async def counts(db: Database, conversation: str) -> tuple[int, int]:
    """Return how many thumbs up, and how many down, a conversation's answers have had."""
    ((up, down),) = await db.read(
        "SELECT total(is_good), total(NOT is_good) FROM ratings JOIN jobs ON id = job_id"
        " WHERE conversation = ?",
        conversation,
    )
    return int(up), int(down)
