"""Acting on a message in plain words, for chat, voice and `ask --conversation` alike."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from twosource.agent.config import Config
from twosource.agent.conversation import notes, routing, stored
from twosource.agent.conversation.actions import (
    LEAD_METHODS,
    LEAD_SEARCHES,
    METHODS,
    READ_BY_MODEL,
    Action,
    Kind,
    Offer,
)
from twosource.agent.conversation.situation import Message, state_of
from twosource.agent.conversation.undo import Changed, undo, undoable
from twosource.agent.errand import Bill, errand
from twosource.agent.errors import UsageError
from twosource.agent.evidence.independence import site_of
from twosource.agent.leads import audience, feedback, saved
from twosource.agent.report.document import Document, Paragraph, paragraph, shorten
from twosource.agent.report.opening import opening
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.spec import RunSpec, Understanding, new_id
from twosource.agent.runtime.step import Failure, attempt
from twosource.agent.schema import Report, Usage
from twosource.agent.text import languages
from twosource.agent.watches import wishes
from twosource.agent.watches.records import Watch
from twosource.agent.watches.wishes import Wish
from twosource.storage import Database, offers, open_database, runs, watches
from twosource.storage.db import Statement

ROUTING_SECONDS = 20  # after which the message is taken as if there were no model
READING_SECONDS = 60  # for an audience, or a remark on leads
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
    with errand(config, message.conversation, ROUTING_SECONDS, bill := Bill(), call_id) as run:
        state = run.db.wait(state_of(run.db, message))
        action = attempt(run, routing.route, run, message, state)
        if state.offer:
            run.db.wait(offers.mark_passed(run.db, message.conversation, message.sender))
    return Understood(None if isinstance(action, Failure) else action, bill.usage)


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
    bill: Bill | None = None,
) -> Response | None:
    """Carry out an action that starts no run, and return the reply. None for any other.

    `also` is written with a change that must not be made twice. Blocks. Raises UsageError.
    """
    key, text, language = message.conversation, action.text, action.language
    with open_database(config.data_dir) as db:
        writes: dict[str, Callable[[], Document]] = {
            "remember": lambda: db.wait(notes.remember(db, key, text, *also, language=language)),
            "forget": lambda: db.wait(
                notes.forget(db, key, action.numbers, *also, language=language)
            ),
            "customers": partial(feedback.exclude_files, db, key, files, text),
            # A model may have misread the words, so an undo can be undone too.
            "undo": lambda: db.wait(undo(db, key, message.sender, None, *also, language=language)),
            "clear_audience": partial(audience.clear, db, key),
        }
        reads: dict[str, Callable[[], Document]] = {
            "notes": lambda: db.wait(notes.listed(db, key, text, language)),
            "recall": lambda: db.wait(_recall(db, action)),
            **{
                kind: partial(_said, action, kind)
                for kind in ("greeting", "thanks", "ask_what_is_wrong", "unclear")
            },
            "offer_audience": partial(_said, action, "offer_audience"),
        }
        if action.kind in READ_BY_MODEL:
            with errand(config, key, READING_SECONDS, bill or Bill()) as run:
                response = _about_leads(run, action, message.sender)
        elif action.kind in writes:
            is_undo = action.kind == "undo"
            response = Response(*undoable(db, key, message.sender, writes[action.kind], is_undo))
        elif action.kind in reads:
            response = Response(reads[action.kind]())
        else:
            return None
        if not (offer := response.offer or db.wait(_offer(db, action, message))):
            return response
        offer_id = db.wait(offers.add(db, key, message.sender, offer.model_dump_json()))
    return response._replace(offer=offer, offer_id=offer_id)


def watch_wish(config: Config, message: Message, bill: Bill) -> Wish:
    """Return what a message wants done about watches. Blocks. Raises UsageError."""
    by_form, is_certain = wishes.short_form(message.text)
    if is_certain or not config.has_model:
        return by_form
    with errand(config, message.conversation, READING_SECONDS, bill) as run:
        rows = run.db.wait(watches.of(run.db, message.conversation))
        existing = [(row.number, Watch.model_validate_json(row.details)) for row in rows]
        last = run.db.wait(_stored(run.db, message.follows))
        question = (last[0].resolved or last[0].question) if last else ""
        wish = attempt(run, wishes.read, run, message.text, question, existing)
    if isinstance(wish, Failure):
        raise UsageError(wish.message)
    return wish


def new_audience(config: Config, action: Action, message: Message) -> Action | None:
    """With no audience saved, return the action that saves the kind of company asked for."""
    if action.kind != "leads" or not action.text:
        return None
    with open_database(config.data_dir) as db:
        if db.wait(saved.audience(db, message.conversation)):
            return None
    return action.model_copy(update={"kind": "save_audience"})


def _about_leads(run: Run, action: Action, sender: str) -> Response:
    """Carry out an action whose words a model reads, and offer what follows from it."""
    db, key, text = run.db, run.spec.conversation, action.text

    def offering(done: Changed, kind: Kind, words: str, question: str = "") -> Response:
        offer = Offer(said=words, action=Action(kind=kind, language=action.language, text=words))
        return Response(done.reply.plus(question), done.change_id, offer)

    if action.kind == "show_audience":
        return Response(audience.show(run))
    if action.kind in ("save_audience", "change_audience"):
        done = (audience.save if action.kind == "save_audience" else audience.amend)(
            run, sender, text
        )
        is_stale = run.config.has_model and db.wait(saved.stale(db, key))
        return offering(done, "update_leads", "") if is_stale else Response(*done)
    said = feedback.understand(run, text, rejects=action.kind == "reject_leads")
    done = undoable(db, key, sender, partial(feedback.apply, db, key, said))
    if said.reject and said.kind:
        question = languages.phrase(action.language, "offer_exclusion", kind=said.kind)
        return offering(done, "change_audience", f"Exclude: {said.kind}", question)
    return offering(done, "more_leads", "") if said.like else Response(*done)


async def _offer(db: Database, action: Action, message: Message) -> Offer | None:
    """Return what the reply to an action offers to do next."""
    language = action.language
    if action.kind == "offer_audience":
        saving = Action(kind="save_audience", language=language, text=action.text)
        return Offer(said=action.text, action=saving)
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
        is_research = row[1].method not in ("check", "data", *LEAD_METHODS)
        return Offer(said=question, action=again) if is_research else None
    return None


def _said(action: Action, phrase: str) -> Document:
    return Document.of(paragraph(languages.phrase(action.language, phrase)))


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
