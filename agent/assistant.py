"""Acting on a message in plain words, for chat, voice and `ask --conversation` alike."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from twosource.agent import engine
from twosource.agent.config import Config
from twosource.agent.conversation import notes, routing, stored
from twosource.agent.conversation.actions import LEAD_SEARCHES, METHODS, Action, Offer
from twosource.agent.conversation.situation import Message, state_of
from twosource.agent.conversation.undo import undo, undoable
from twosource.agent.errors import UsageError
from twosource.agent.evidence.independence import site_of
from twosource.agent.leads import audience, feedback
from twosource.agent.report.document import Document, Paragraph, paragraph, shorten
from twosource.agent.report.opening import opening
from twosource.agent.runtime.spec import RunSpec, Understanding, new_id
from twosource.agent.runtime.step import Failure, attempt
from twosource.agent.schema import Report, Usage
from twosource.agent.text import languages
from twosource.storage import Database, offers, open_database, runs
from twosource.storage.db import Statement

ROUTING_SECONDS = 20  # after which the message is taken as if there were no model
LAPSED = "That offer has been taken up, has lapsed, or was made to someone else."


class Understood(NamedTuple):
    action: Action | None  # None if there is no model, or it failed
    usage: Usage = Usage(cost_usd=0)


class Response(NamedTuple):
    document: Document
    change_id: int | None = None  # of what it changed, for Undo
    offer: Offer | None = None
    offer_id: int | None = None


def understand(config: Config, message: Message, call_id: str = "") -> Understood:
    """Ask the model what a message wants. Blocks. With the same id, a killed call is replayed."""
    if not config.has_model:
        return Understood(None)
    if "model_timeout" not in config.model_fields_set:
        config = config.model_copy(update={"max_seconds": ROUTING_SECONDS})
    spec = RunSpec(id=call_id or new_id(), question="A message", conversation=message.conversation)
    with open_database(config.data_dir) as db:
        run = engine.open_run(config, db, spec, db.wait(runs.get(db, spec.id)), lambda: False, None)
        try:
            run.budget.release_reserve()
            state = db.wait(state_of(db, message))
            action = attempt(run, routing.route, run, message, state)
        finally:
            run.journal.close()
            db.wait(runs.delete(db, spec.id))  # it is no question, and must not stand for one
        if state.offer:
            db.wait(offers.mark_passed(db, message.conversation, message.sender))
    return Understood(None if isinstance(action, Failure) else action, run.journal.usage())


async def accepted(db: Database, message: Message, offer_id: int) -> tuple[Action, Message]:
    """Take up an offer: return its action, and the message as if it had asked for that."""
    details = await offers.get(db, message.conversation, message.sender, offer_id)
    offer = Offer.model_validate_json(details) if details else None
    if not (offer and offer.action):
        raise UsageError(LAPSED)
    await offers.remove(db, offer_id)
    return offer.action, message.model_copy(update={"text": offer.said, "context": ""})


async def spec_for(
    db: Database, action: Action, message: Message, files: Sequence[Path] = ()
) -> RunSpec:
    """Return the run for an action in `METHODS`."""
    method, question, understood = METHODS[action.kind], message.text, action.understanding
    if action.kind in LEAD_SEARCHES:
        question = " ".join([str(method), *map(str, action.numbers[:1]), action.text]).strip()
    if action.kind == "recheck" and understood and (found := await _stored(db, action.run_id)):
        sites = filter(None, dict.fromkeys(site_of(each.url) for each in found[1].sources))
        understood = understood.model_copy(update={"avoid": tuple(sites)})
    return RunSpec(
        id=new_id(),
        question=question if any(map(str.isalnum, question)) else action.kind.capitalize(),
        method=method,
        conversation=message.conversation,
        follows=None if action.kind == "recheck" else action.run_id,
        files=tuple(files),
        files_optional=not action.uses_material,
        context=message.context if action.uses_material and understood else "",
        understanding=understood,
    )


def act(
    config: Config,
    action: Action,
    message: Message,
    files: Sequence[Path] = (),
    also: Sequence[Statement] = (),
) -> Response | None:
    """Carry out an action that starts no run, and return the reply. None for any other.

    `also` is written with a change that must not be made twice. Blocks. Raises UsageError.
    """
    key, text, language = message.conversation, action.text, action.language
    with open_database(config.data_dir) as db:
        writes: dict[str, Callable[[], Document]] = {
            "remember": lambda: db.wait(notes.remember(db, key, text, *also, language=language)),
            "forget": lambda: db.wait(
                notes.forget(db, key, action.numbers[0], *also, language=language)
            ),
            "save_audience": partial(audience.save, config, key, text),
            "change_audience": partial(audience.amend, config, key, text),
            "reject_leads": partial(feedback.reject, config, key, action.numbers),
            "customers": partial(_customers, config, key, files),
        }
        reads: dict[str, Callable[[], Document]] = {
            "undo": lambda: db.wait(undo(db, key, message.sender, None, *also, language=language)),
            "notes": lambda: db.wait(notes.listed(db, key, text, language)),
            "show_audience": partial(audience.show, config, key),
            "recall": lambda: db.wait(_recall(db, action)),
            **{
                kind: partial(_said, action, kind)
                for kind in ("greeting", "thanks", "ask_what_is_wrong", "unclear", "watch")
            },
            "offer_audience": partial(_said, action, "offer_audience"),
        }
        if action.kind in writes:
            response = Response(*undoable(db, key, message.sender, writes[action.kind]))
        elif action.kind in reads:
            response = Response(reads[action.kind]())
        else:
            return None
        if not (offer := db.wait(_offer(db, action, message))):
            return response
        offer_id = db.wait(offers.add(db, key, message.sender, offer.model_dump_json()))
    if action.kind == "reject_leads":
        question = languages.phrase(action.language, "offer_exclusion", kind=text)
        response = response._replace(document=response.document.plus(question))
    return response._replace(offer=offer, offer_id=offer_id)


def prepare_leads(
    config: Config, action: Action, message: Message
) -> tuple[Action, Response | None]:
    """With no audience saved, the kind of company that was asked for becomes the audience."""
    if action.kind != "leads" or not action.text or audience.saved(config, message.conversation):
        return action, None
    saved = act(config, action.model_copy(update={"kind": "save_audience"}), message)
    return action.model_copy(update={"text": ""}), saved


async def _offer(db: Database, action: Action, message: Message) -> Offer | None:
    """Return what the reply to an action offers to do next."""
    language = action.language
    if action.kind == "offer_audience":
        saving = Action(kind="save_audience", language=language, text=action.text)
        return Offer(said=action.text, action=saving)
    if action.kind == "reject_leads" and action.text:
        text = f"Exclude: {action.text}"
        return Offer(said=text, action=Action(kind="change_audience", language=language, text=text))
    if action.kind in ("greeting", "unclear") and any(map(str.isalnum, message.text)):
        return Offer(said=message.text)
    if action.kind in ("recall", "ask_what_is_wrong") and (row := await _stored(db, action.run_id)):
        question = row[0].resolved or row[0].question
        again = Action(
            kind="research" if action.kind == "recall" else "recheck",
            language=language,
            run_id=None if action.kind == "recall" else action.run_id,
            understanding=Understanding(question=question, language=language),
        )
        is_research = row[1].method not in ("check", "data", "leads", "more")
        return Offer(said=question, action=again) if is_research else None
    return None


def _said(action: Action, phrase: str) -> Document:
    return Document.of(paragraph(languages.phrase(action.language, phrase)))


def _customers(config: Config, conversation: str, files: Sequence[Path]) -> Document:
    if not files:
        raise UsageError("Send your customer list (CSV, XLSX or one a line) with those words.")
    replies = [feedback.exclude_file(config, conversation, path) for path in files]
    return Document.of(*(block for reply in replies for block in reply.blocks))


async def _stored(db: Database, run_id: str | None) -> tuple[runs.RunRow, Report] | None:
    row = await runs.get(db, run_id or "")
    return (row, stored.report(db, row.report)) if row and row.report else None


async def _recall(db: Database, action: Action) -> Document:
    if not (found := await _stored(db, action.run_id)):
        raise UsageError("I no longer have that answer.")
    row, document = found[0], await stored.document(db, found[1])
    blocks = (opening(document) or document).blocks
    values = {"date": row.created_at.date(), "question": shorten(row.resolved or row.question, 200)}
    return Document.of(
        paragraph(languages.phrase(action.language, "recalled", **values)),
        *(block for block in blocks if not (isinstance(block, Paragraph) and block.role == "bill")),
        paragraph(languages.phrase(action.language, "refresh_offer")),
    )
