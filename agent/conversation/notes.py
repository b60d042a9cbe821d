"""Remembering, finding and forgetting a conversation's notes, for chat and the terminal alike."""

from collections.abc import Sequence

from twosource.agent.errors import UsageError
from twosource.agent.report.document import Document, paragraph, shorten
from twosource.agent.text.languages import ENGLISH, phrase
from twosource.agent.text.words import storable
from twosource.storage import Database, notes
from twosource.storage.db import Statement

LONGEST_NOTE = 1000
SHOWN, SHOWN_CHARS = 20, 300


async def remember(
    db: Database, conversation: str, text: str, *also: Statement, language: str = ENGLISH
) -> Document:
    """Store a note, in one transaction with `also`, and return the reply."""
    note = storable(text).strip()
    if not note:
        example = phrase(language, "example_remember")
        raise UsageError(phrase(language, "note_empty", example=example))
    if len(note) > LONGEST_NOTE:
        raise UsageError(phrase(language, "note_too_long", most=LONGEST_NOTE))
    number = await notes.add(db, conversation, "remembered", note, *also)
    return Document.of(
        paragraph(_about(language, "note_saved", number, note)),
        paragraph(phrase(language, "note_shapes")),
    )


async def find(db: Database, conversation: str, words: str, most: int) -> list[notes.Note]:
    """Return the notes that have the words, or without words the newest."""
    if words:
        return await notes.search(db, conversation, words, most)
    return await notes.latest(db, conversation, most)


async def listed(db: Database, conversation: str, words: str, language: str = ENGLISH) -> Document:
    """Return the reply that lists the notes with the words, or the newest."""
    found = await find(db, conversation, words, SHOWN + 1)
    if not found:
        return Document.of(paragraph(phrase(language, "notes_no_match" if words else "notes_none")))
    lines = (_about(language, "note_listed", note.number, note.text) for note in found[:SHOWN])
    more = phrase(language, "notes_more") if len(found) > SHOWN else ""
    return Document.of(*map(paragraph, lines)).plus(more)


async def forget(
    db: Database,
    conversation: str,
    numbers: Sequence[int],
    *also: Statement,
    language: str = ENGLISH,
) -> Document:
    """Delete notes, and return the reply. If one is not there, raise UsageError and delete none."""
    said = []
    for number in numbers:
        if not (note := await notes.get(db, conversation, number) if abs(number) < 2**63 else None):
            raise UsageError(phrase(language, "note_missing", number=number))
        said.append(paragraph(_about(language, "note_deleted", number, note.text)))
    for number in numbers:
        await notes.remove(db, conversation, number, *(also if number == numbers[-1] else ()))
    return Document.of(*said)


def _about(language: str, key: str, number: int, text: str) -> str:
    return phrase(language, key, number=number, text=shorten(text, SHOWN_CHARS))
