"""Undo for whatever changes a conversation's notes, audience, leads or customers."""

from collections.abc import Callable
from typing import NamedTuple

from twosource.agent.errors import UsageError
from twosource.agent.report.document import Document, lines_of, paragraph, plain, shorten
from twosource.storage import Database, changes

SUMMARY_CHARS = 200


class Changed(NamedTuple):
    reply: Document  # it says what was changed
    change_id: int | None = None  # None if nothing was


def undoable(
    db: Database, conversation: str, sender: str, action: Callable[[], Document]
) -> Changed:
    """Do an action, and keep what it takes to undo it. Blocks."""
    before = db.wait(changes.snapshot(db, conversation))
    reply = action()
    summary = shorten(plain(next(lines_of(reply.blocks[0]))), SUMMARY_CHARS)
    return Changed(reply, db.wait(changes.record(db, conversation, sender, summary, before)))


async def undo(
    db: Database,
    conversation: str,
    sender: str,
    change_id: int | None = None,
    *,
    is_admin: bool = False,
) -> Document:
    """Undo one change, or else the sender's latest. Raises UsageError with the reason."""
    if change_id is None:
        change = await changes.latest(db, conversation, sender)
    else:
        change = await changes.get(db, conversation, change_id)
    if change is None:
        raise UsageError("There is nothing to undo.")
    if change.sender != sender and not is_admin:
        raise UsageError("Only the person who made that change, or an admin, can undo it.")
    if not await changes.revert(db, conversation, change):
        raise UsageError("That has been changed again since, so undo the later change first.")
    return Document.of(paragraph(f"Undone: {change.summary}"))
