"""The buttons under an answer: its next steps, and the thumbs."""

from dataclasses import replace

from twosource.agent import UsageError
from twosource.agent.conversation import stored
from twosource.agent.conversation.actions import Action
from twosource.agent.runtime.spec import RunSpec, Understanding, new_id
from twosource.agent.text import languages
from twosource.bots.commands import research
from twosource.bots.commands.request import Request
from twosource.bots.jobs.job import Job
from twosource.storage import ratings, runs


async def shorter(request: Request) -> None:
    row, language = await _answer(request)
    await _follow(request, row, "rework", languages.phrase(language, "make_shorter"), language)


async def deeper(request: Request) -> None:
    row, language = await _answer(request)
    await _follow(request, row, "deep", row.resolved or row.question, language)


async def rate(request: Request) -> None:
    """Store a thumb, from a button or a reaction. After one down, ask what was wrong."""
    message, is_good = request.message, request.intent.command == "up"
    row = await (request.pressed_job() if request.intent.text else request.replied_job())
    if not (row and row.reported):
        return
    await ratings.rate(request.db, row.id, message.sender, is_good)
    if is_good or not (message.addressed or row.sender == message.sender):
        return
    details = Job.load(row).details
    if not message.addressed:  # a reaction names no thread
        place = request.outbox.channel.after(details.place, details.progress_id or "")
        request = replace(request, message=replace(message, place=place))
    language = details.language or request.language
    await request.act(Action(kind="ask_what_is_wrong", language=language, run_id=row.id))


async def _answer(request: Request) -> tuple[runs.RunRow, str]:
    job = await request.pressed_job()
    row = await runs.get(request.db, job.id) if job else None
    if not (row and row.report):
        raise UsageError(request.phrase("report_gone"))
    return row, (await stored.document(request.db, stored.report(request.db, row.report))).language


async def _follow(
    request: Request, row: runs.RunRow, method: str, question: str, language: str
) -> None:
    spec = RunSpec(
        id=new_id(),
        question=question,
        method=method,
        conversation=request.message.conversation,
        follows=row.id,
        understanding=Understanding(question=question, language=language),
    )
    await research.enqueue(
        replace(request, message=replace(request.message, language=language)), spec
    )
