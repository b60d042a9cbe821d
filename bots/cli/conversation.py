"""`ask --conversation`: a message is understood as in chat, and may need no research."""

import sys
from pathlib import Path

from twosource import agent
from twosource.agent import assistant, engine
from twosource.agent.conversation import proof, stored
from twosource.agent.conversation.actions import METHODS, Action
from twosource.agent.conversation.situation import Message
from twosource.agent.errand import Bill
from twosource.agent.report import export, markdown
from twosource.agent.report.document import Document, paragraph
from twosource.agent.runtime.spec import new_id
from twosource.agent.schema import Usage
from twosource.agent.watches import managing
from twosource.bots.cli import saving, terminal
from twosource.bots.cli.watches import HOW_TO_RUN
from twosource.storage import open_database, runs

UNDO = "To take that back, say “undo”."
FIXED = {
    "help": "Ask a question, follow it up, or say what to do with the answer: shorter, translated, "
    "its sources, as a PDF. I also check claims, keep notes and find leads. See twosource --help.",
    "usage": "Each answer ends with what it cost. Daily totals and caps are kept only in chat.",
    "stop": "Nothing is running here.",
    "new": "To start afresh, name another --conversation.",
    "forget_all": "Delete notes one by one: twosource notes --forget NUMBER.",
    "silence": "",
}


def converse(config: agent.Config, text: str, conversation: str, files: list[Path]) -> agent.Report:
    """Return the report for a message. A reply without research has the method `reply`."""
    with open_database(config.data_dir) as db:
        last = db.wait(runs.latest(db, conversation))
    message = Message(
        conversation=conversation,
        text=text if len(text) < 80 and text.strip() else agent.validate_question(text),
        file_names=tuple(path.name for path in files),
        follows=last.id if last else None,
    )
    action, usage = assistant.understand(config, message)
    bill = Bill()
    if action and action.kind == "accept":
        with open_database(config.data_dir) as db:
            action, message = db.wait(assistant.accepted(db, message, action.numbers[0]))
    if action is None:
        report = terminal.research(config, text, conversation=conversation, files=files)
    elif action.kind == "watch":
        report = _about_watches(config, action, message, bill)
    elif action.kind in METHODS:
        if saving := assistant.new_audience(config, action, message):
            print(markdown.render(_reply(config, saving, message, [], bill)), file=sys.stderr)
            action = action.model_copy(update={"text": ""})
        with open_database(config.data_dir) as db:
            spec = db.wait(assistant.spec_for(db, action, message, files))
        report = terminal.perform(config, spec)
    else:
        report = _as_report(text, _reply(config, action, message, files, bill))
    return report.model_copy(update={"usage": report.usage.plus(usage).plus(bill.usage)})


def _as_report(question: str, reply: Document) -> agent.Report:
    fields = {"run_id": new_id(), "question": question, "markdown": markdown.render(reply)}
    usage = Usage(cost_usd=0)
    return agent.Report(method="reply", status="complete", answered="yes", usage=usage, **fields)


def _about_watches(
    config: agent.Config, action: Action, message: Message, bill: Bill
) -> agent.Report:
    wish = assistant.watch_wish(config, message, bill)
    asker = managing.Asker(message.conversation, action.language, message.follows, message.text)
    with open_database(config.data_dir) as db:
        document, to_run, _ = db.wait(managing.Manager(config, db, asker).grant(wish))
    if to_run and not document:
        return terminal.perform(config, managing.spec_for(config, to_run))
    return _as_report(
        message.text, (document or Document.of()).plus(HOW_TO_RUN * (wish.do == "add"))
    )


def _reply(
    config: agent.Config, action: Action, message: Message, files: list[Path], bill: Bill
) -> Document:
    if response := assistant.act(config, action, message, files, bill=bill):
        return response.document.plus(UNDO if response.change_id else "")
    if action.kind in FIXED:
        return Document.of().plus(FIXED[action.kind])
    with open_database(config.data_dir) as db:
        row = db.wait(runs.get(db, message.follows or ""))
        if not (row and row.report):
            raise agent.UsageError("There is no report here yet: ask a question first.")
        if action.kind == "proof":
            return db.wait(proof.proof(db, row.id, next(iter(action.numbers), None)))
        report = stored.report(db, row.report)
    path = Path(
        f"report-{report.run_id}.{action.text if action.text in export.FORMATS else 'html'}"
    )
    saving.check(path, inputs=[])
    saving.save(report, engine.document_of(config, report), path)
    return Document.of(paragraph(f"Saved as {path}."))
