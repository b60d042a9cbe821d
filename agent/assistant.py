"""Acting on a message in plain words, for chat, voice and `ask --conversation` alike."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from twosource.agent import engine
from twosource.agent.config import Config
from twosource.agent.conversation import notes, routing, stored
from twosource.agent.conversation.routing import Action
from twosource.agent.conversation.situation import Message, state_of
from twosource.agent.conversation.undo import Changed, undo, undoable
from twosource.agent.errors import UsageError
from twosource.agent.leads import audience, feedback
from twosource.agent.report.document import Document, Paragraph, paragraph, shorten
from twosource.agent.report.opening import opening
from twosource.agent.runtime.spec import RunSpec, new_id
from twosource.agent.runtime.step import Failure, attempt
from twosource.agent.schema import Usage
from twosource.agent.text import languages
from twosource.storage import Database, open_database, runs

ROUTING_SECONDS = 20  # after which the message is taken as if there were no model
SMALL_TALK = ("greeting", "thanks", "ask_what_is_wrong", "unclear", "watch")


class Understood(NamedTuple):
    action: Action | None  # None if there is no model, or it failed
    usage: Usage = Usage(cost_usd=0)


def understand(config: Config, message: Message) -> Understood:
    """Ask the model what a message wants. Blocks, and changes nothing."""
    if not config.has_model:
        return Understood(None)
    if "model_timeout" not in config.model_fields_set:
        config = config.model_copy(update={"max_seconds": ROUTING_SECONDS})
    spec = RunSpec(id=new_id(), question="A message", conversation=message.conversation)
    with open_database(config.data_dir) as db:
        run = engine.open_run(config, db, spec, None, lambda: False, None)
        try:
            run.budget.release_reserve()
            action = attempt(run, routing.route, run, message, db.wait(state_of(db, message)))
        finally:
            run.journal.close()
            db.wait(runs.delete(db, spec.id))  # it is no question, and must not stand for one
    return Understood(None if isinstance(action, Failure) else action, run.journal.usage())


def spec_for(action: Action, message: Message, files: tuple[Path, ...] = ()) -> RunSpec:
    """Return the run for an action in `routing.METHODS`, or for a lead search."""
    if action.kind in ("leads", "more_leads"):
        method: str | None = "leads" if action.kind == "leads" else "more"
        question = " ".join([str(method), *map(str, action.numbers[:1]), action.text]).strip()
    else:
        method, question = routing.METHODS[action.kind], message.text
    return RunSpec(
        id=new_id(),
        question=question if any(map(str.isalnum, question)) else action.kind.capitalize(),
        method=method,
        conversation=message.conversation,
        follows=action.run_id,
        files=files,
        context=message.context,
        understanding=action.understanding,
    )


def act(
    config: Config, action: Action, message: Message, files: tuple[Path, ...] = ()
) -> Changed | None:
    """Carry out an action that needs only storage, and return the reply. None for any other.

    Blocks. Raises UsageError.
    """
    key, text = message.conversation, action.text
    if action.kind in SMALL_TALK:
        return Changed(Document.of(paragraph(languages.phrase(action.language, action.kind))))
    with open_database(config.data_dir) as db:
        writes: dict[str, Callable[[], Document]] = {
            "remember": lambda: db.wait(notes.remember(db, key, text)),
            "forget": lambda: db.wait(notes.forget(db, key, action.numbers[0])),
            "save_audience": partial(audience.save, config, key, text),
            "change_audience": partial(audience.amend, config, key, text),
            "reject_leads": lambda: feedback.reject(config, key, feedback.Feedback(action.numbers))[
                0
            ],
            "customers": partial(_customers, config, key, files),
        }
        reads: dict[str, Callable[[], Document]] = {
            "undo": lambda: db.wait(undo(db, key, message.sender)),
            "notes": lambda: db.wait(notes.listed(db, key, text)),
            "show_audience": partial(audience.show, config, key),
            "recall": partial(_recall, db, action),
        }
        if action.kind in writes:
            return undoable(db, key, message.sender, writes[action.kind])
        return Changed(reads[action.kind]()) if action.kind in reads else None


def prepare_leads(
    config: Config, action: Action, message: Message
) -> tuple[Action, Changed | None]:
    """With no audience saved, the kind of company that was asked for becomes the audience."""
    if action.kind != "leads" or not action.text or audience.saved(config, message.conversation):
        return action, None
    saved = act(config, action.model_copy(update={"kind": "save_audience"}), message)
    return action.model_copy(update={"text": ""}), saved


def _customers(config: Config, conversation: str, files: tuple[Path, ...]) -> Document:
    if not files:
        raise UsageError("Send your customer list (CSV, XLSX or one a line) with those words.")
    replies = [feedback.exclude_file(config, conversation, path) for path in files]
    return Document.of(*(block for reply in replies for block in reply.blocks))


def _recall(db: Database, action: Action) -> Document:
    row = db.wait(runs.get(db, action.run_id or ""))
    if not (row and row.report):
        raise UsageError("I no longer have that answer.")
    document = db.wait(stored.document(db, stored.report(db, row.report)))
    blocks = (opening(document) or document).blocks
    values = {"date": row.created_at.date(), "question": shorten(row.resolved or row.question, 200)}
    return Document.of(
        paragraph(languages.phrase(action.language, "recalled", **values)),
        *(block for block in blocks if not (isinstance(block, Paragraph) and block.role == "bill")),
        paragraph(languages.phrase(action.language, "refresh_offer")),
    )
