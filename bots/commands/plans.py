"""Deep research, and its plan's Start, Edit and Cancel. The wait is a row, and holds no thread."""

from twosource.agent import UsageError, validate_question
from twosource.bots.commands import research
from twosource.bots.commands.request import Request
from twosource.bots.jobs.job import Job
from twosource.storage import jobs

NO_QUESTION = "Put the question after the command: {deep} Are heat pumps worth it in old houses?"
DECIDED = "That plan is no longer waiting."
NOT_YOURS = "Only the person who asked, or an admin, can decide on that plan."
SAY_CHANGE = "Reply to this message with what to change in the plan."
CANCELLED = "Cancelled. Nothing was researched."


async def deep(request: Request) -> None:
    if request.intent.text or any(each.is_voice for each in request.message.attachments):
        await research.submit(request, method="deep")
    else:
        await request.reply(NO_QUESTION.format(deep=request.spell("deep")))


async def start(request: Request) -> None:
    job = await _pressed(request)
    job.amend(ask_first=False)
    await _reopen(request, job)


async def edit(request: Request) -> None:
    job = await _pressed(request)
    job.details.editor = request.message.sender
    await jobs.save_if(request.db, job.stored(), state="waiting")
    await request.say(SAY_CHANGE, job.id)


async def cancel(request: Request) -> None:
    job = await _pressed(request)
    if not await jobs.save_if(request.db, job.stored()._replace(state="closed"), state="waiting"):
        raise UsageError(DECIDED)
    await request.say(CANCELLED, job.id)


async def take_edit(request: Request) -> bool:
    """Apply a reply to a waiting plan, or what follows Edit. False if the message is neither."""
    message, replied_to = request.message, await request.replied_job()
    if message.command or not request.intent.text:
        return False
    for job in map(Job.load, await jobs.waiting_in(request.db, message.conversation)):
        is_reply = replied_to and replied_to.id == job.id and job.row.sender == message.sender
        if is_reply or (job.details.editor == message.sender and job.row.thread == request.thread):
            job.amend(edits=(*job.spec.edits, validate_question(request.intent.text)))
            await _reopen(request, job)
            return True
    return False


async def _pressed(request: Request) -> Job:
    row = await request.pressed_job()
    if row is None or row.state != "waiting":
        raise UsageError(DECIDED)
    if row.sender != request.message.sender and not await request.is_from_admin():
        raise UsageError(NOT_YOURS)
    return Job.load(row)


async def _reopen(request: Request, job: Job) -> None:
    """Queue a waiting job again, with a new progress message below its plan."""
    details = job.details
    details.place = request.outbox.channel.after(details.place, details.progress_id or "")
    details.progress_id = details.editor = details.ending = None
    if not await request.runner.reopen(job, request.outbox, request.handled):
        raise UsageError(DECIDED)
