"""Remembering, finding and forgetting a conversation's notes, for chat and the terminal alike."""

from twosource.agent.errors import UsageError
from twosource.storage import Database, notes
from twosource.storage.db import Statement

LONGEST_NOTE = 1000


async def remember(db: Database, conversation: str, text: str, *also: Statement) -> int:
    """Store a note, in one transaction with `also`, and return its number."""
    note = text.encode(errors="replace").decode().replace("\0", "").strip()
    if not note:
        raise UsageError("The note is empty: say what to remember, such as “We sell in Austria”.")
    if len(note) > LONGEST_NOTE:
        raise UsageError(f"The note is too long: keep it to {LONGEST_NOTE:,} characters.")
    return await notes.add(db, conversation, "remembered", note, *also)


async def find(db: Database, conversation: str, words: str, most: int) -> list[notes.Note]:
    """Return the notes that have the words, or without words the newest."""
    if words:
        return await notes.search(db, conversation, words, most)
    return await notes.latest(db, conversation, most)


async def forget(db: Database, conversation: str, number: int) -> str:
    """Delete a note, and return the sentence that says so. Raises UsageError if there is none."""
    if not await notes.remove(db, conversation, number):
        raise UsageError(f"There is no note {number} here.")
    return f"Note {number} is deleted."
