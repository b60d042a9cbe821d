"""Remembering, finding and forgetting a conversation's notes, for chat and the terminal alike."""

from twosource.agent.errors import UsageError
from twosource.agent.report.document import Document, paragraph, shorten
from twosource.storage import Database, notes
from twosource.storage.db import Statement

LONGEST_NOTE = 1000
SHOWN, SHOWN_CHARS = 20, 300


async def remember(db: Database, conversation: str, text: str, *also: Statement) -> Document:
    """Store a note, in one transaction with `also`, and return the reply."""
    note = text.encode(errors="replace").decode().replace("\0", "").strip()
    if not note:
        raise UsageError("The note is empty: say what to remember, such as “We sell in Austria”.")
    if len(note) > LONGEST_NOTE:
        raise UsageError(f"The note is too long: keep it to {LONGEST_NOTE:,} characters.")
    number = await notes.add(db, conversation, "remembered", note, *also)
    return Document.of(
        paragraph(f"Saved as note {number}: {shorten(note, SHOWN_CHARS)}"),
        paragraph("It will shape research in this conversation."),
    )


async def find(db: Database, conversation: str, words: str, most: int) -> list[notes.Note]:
    """Return the notes that have the words, or without words the newest."""
    if words:
        return await notes.search(db, conversation, words, most)
    return await notes.latest(db, conversation, most)


async def listed(db: Database, conversation: str, words: str) -> Document:
    """Return the reply that lists the notes with the words, or the newest."""
    found = await find(db, conversation, words, SHOWN + 1)
    if not found:
        return Document.of(
            paragraph("No note here has those words." if words else "There are no notes here yet.")
        )
    lines = (f"Note {note.number}: {shorten(note.text, SHOWN_CHARS)}" for note in found[:SHOWN])
    more = "There are more: search them by their words." if len(found) > SHOWN else ""
    return Document.of(*map(paragraph, lines)).plus(more)


async def forget(db: Database, conversation: str, number: int, *also: Statement) -> Document:
    """Delete a note, and return the reply. Raises UsageError if there is none."""
    note = await notes.get(db, conversation, number) if abs(number) < 2**63 else None
    if note is None:
        raise UsageError(f"There is no note {number} here.")
    await notes.remove(db, conversation, number, *also)
    return Document.of(paragraph(f"Note {number} is deleted: {shorten(note.text, SHOWN_CHARS)}"))
