"""The commands for what a conversation remembers."""

import sys
from typing import Annotated

import typer

MOST_LISTED = 1000


def notes(
    words: Annotated[list[str] | None, typer.Argument(help="Search for these.")] = None,
    conversation: Annotated[str, typer.Option(metavar="NAME", help="Whose notes.")] = "terminal",
    add: Annotated[str | None, typer.Option(metavar="TEXT", help="Remember this.")] = None,
    forget: Annotated[int | None, typer.Option(metavar="NUMBER", help="Delete this note.")] = None,
) -> None:
    """List, search, add or forget a conversation's notes."""
    from twosource.agent import UsageError
    from twosource.agent.conversation import notes
    from twosource.agent.conversation.undo import undoable
    from twosource.bots.cli import terminal
    from twosource.storage import open_database

    with terminal.settings() as config, open_database(config.data_dir) as db:
        conversation = terminal.storable(conversation)
        query = terminal.storable(" ".join(words or []))
        if sum([bool(words), add is not None, forget is not None]) > 1:
            raise UsageError("Give one of search words, --add and --forget. Put a note in quotes.")
        if add is not None:
            undoable(db, conversation, "", lambda: db.wait(notes.remember(db, conversation, add)))
            print(f"Remembered as note {db.wait(notes.find(db, conversation, '', 1))[0].number}.")
        elif forget is not None:
            undoable(
                db, conversation, "", lambda: db.wait(notes.forget(db, conversation, [forget]))
            )
            print(f"Forgot note {forget}.")
        else:
            found = db.wait(notes.find(db, conversation, query, MOST_LISTED))
            for note in found:
                print(f"{note.number}. {note.text} ({note.created_at[:10]})")
            if not found:
                print("No note matches." if query else "No notes yet.", file=sys.stderr)
