"""Undo for whatever changes a conversation's notes, audience, leads or customers."""

from collections.abc import Callable
from typing import NamedTuple

from twosource.agent.errors import UsageError
from twosource.agent.report.document import Document, lines_of, paragraph, plain, shorten
from twosource.agent.text.languages import ENGLISH, phrase
from twosource.storage import Database, changes
from twosource.storage.db import Statement

SUMMARY_CHARS = 200


class Changed(NamedTuple):
    reply: Document
    change_id: int | None  # None if nothing was changed


def undoable(
    db: Database,
    conversation: str,
    sender: str,
    action: Callable[[], Document],
    is_undo: bool = False,
) -> Changed:
    """Do an action, and return its reply and the id of its change, if it made one. Blocks."""
    before = db.wait(changes.snapshot(db, conversation))
    reply = action()
    summary = shorten(plain(next(lines_of(reply.blocks[0]))), SUMMARY_CHARS)
    return Changed(
        reply, db.wait(changes.record(db, conversation, sender, summary, before, is_undo))
    )


async def undo(
    db: Database,
    conversation: str,
    sender: str,
    change_id: int | None = None,
    *also: Statement,
    is_admin: bool = False,
    language: str = ENGLISH,
) -> Document:
    """Undo one change, or else the sender's latest. Raises UsageError with the reason."""
    if change_id is None:
        change = await changes.latest(db, conversation, sender)
    else:
        change = await changes.get(db, conversation, change_id)
    if change is None:
        raise UsageError(phrase(language, "undo_nothing"))
    if change.sender != sender and not is_admin:
        raise UsageError(phrase(language, "undo_not_yours"))
    if not await changes.revert(db, conversation, change, *also):
        raise UsageError(phrase(language, "undo_changed_since"))
    return Document.of(paragraph(phrase(language, "undone", summary=change.summary)))
