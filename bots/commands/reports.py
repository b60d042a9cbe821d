"""Commands about a finished report. They read storage, and call no model."""

import asyncio
import re
from typing import cast

from twosource.agent import Report, UsageError
from twosource.agent.conversation import proof as evidence
from twosource.agent.conversation import stored
from twosource.agent.conversation.actions import LEAD_METHODS
from twosource.agent.leads import sheet
from twosource.agent.report import export
from twosource.bots.channel.text import of_document
from twosource.bots.commands.request import Request
from twosource.bots.jobs import answers
from twosource.bots.jobs.answers import Reply
from twosource.storage import jobs, runs


async def proof(request: Request) -> None:
    words = "" if request.message.press else request.intent.text
    number = re.fullmatch(r"\[?#?([1-9]\d{0,5})\]?", words)
    if words and not number:
        raise UsageError(request.phrase("proof_needs_number", proof=request.spell("proof")))
    run_id = (await _report(request)).run_id
    source = int(number[1]) if number else None
    document = await evidence.proof(request.db, run_id, source, request.language)
    await request.answer(Reply(of_document(document)), run_id)


async def export_file(request: Request) -> None:
    word = request.intent.text.lower().removeprefix(".").replace("markdown", "md")
    if word in ("csv", "xlsx") and (
        word == "csv" or (await _report(request)).method in LEAD_METHODS
    ):
        await _export_leads(request, f"leads.{word}")
        return
    kind = cast(export.Format, word or "html")
    await asyncio.to_thread(export.require, kind, request.language)
    report = await _report(request)
    document = await stored.document(request.db, report)
    data = await asyncio.to_thread(export.export, report, document, kind)
    await request.answer(answers.for_file(answers.file_name(report, kind), data, request.language))


async def _export_leads(request: Request, name: str) -> None:
    """Send the list as it stands now."""
    files = await asyncio.to_thread(sheet.files, request.db, request.message.conversation, True)
    if not files:
        raise UsageError("Only leads can be sent as CSV, and there are none here.")
    await request.answer(answers.for_file(name, files[name], request.language))


async def _report(request: Request) -> Report:
    """Load the report that is pointed at, or else the latest."""
    message = request.message
    job = await (request.pressed_job() if message.press else request.replied_job())
    job = job or await request.rerouted_job()
    if not (message.press or (job and job.reported)):
        job = await jobs.last_reported(request.db, message.conversation, request.thread)
        if job is None:
            raise UsageError(request.phrase("no_report"))
    run = await runs.get(request.db, job.id) if job else None
    if not (run and run.report):
        raise UsageError(request.phrase("report_gone"))
    return stored.report(request.db, run.report)
