"""Deep research, and its plan's Start, Edit and Cancel. The wait is a row, and holds no thread."""

from twosource.agent import UsageError, validate_question
from twosource.agent.text import languages
from twosource.bots.commands import research
from twosource.bots.commands.request import Request
from twosource.bots.jobs.job import Job
from twosource.storage import jobs


async def deep(request: Request) -> None:
    message = request.message
    if request.intent.text or message.quoted or any(f.is_voice for f in message.attachments):
        await research.submit(request, method="deep")
    else:
        example = request.typed("deep", request.phrase("example_plan"))
        await request.reply(request.phrase("plan_needs_question", example=example))


async def start(request: Request, job: Job | None = None) -> None:
    job = job or await _pressed(request)
    job.amend(ask_first=False)
    await _reopen(request, job)


async def change(request: Request, job: Job, words: str) -> None:
    job.amend(edits=(*job.spec.edits, validate_question(words)))
    await _reopen(request, job)


async def edit(request: Request) -> None:
    job = await _pressed(request)
    job.details.editor = request.message.sender
    await jobs.save_if(request.db, job.stored(), state="waiting")
    await request.say(languages.phrase(job.language, "plan_say_change"), job.id)


async def cancel(request: Request, job: Job | None = None) -> None:
    job = job or await _pressed(request)
    if not await jobs.save_if(request.db, job.stored()._replace(state="closed"), state="waiting"):
        raise UsageError(request.phrase("plan_decided"))
    posts = await jobs.posts(request.db, job.id)
    await request.say(languages.phrase(job.language, "plan_cancelled"), job.id)
    await _remove_buttons(request, job, posts)


async def being_edited(request: Request) -> Job | None:
    """Return the plan whose Edit button the sender has pressed, if they are yet to say what."""
    message = request.message
    waiting = map(Job.load, await jobs.waiting_in(request.db, message.conversation))
    theirs = (job for job in waiting if job.details.editor == message.sender)
    return next((job for job in theirs if job.row.thread == request.thread), None)


async def take_edit(request: Request) -> bool:
    """Apply a reply to a waiting plan, or what follows Edit. False if the message is neither."""
    message, replied_to = request.message, await request.replied_job()
    if message.command or not request.intent.text:
        return False
    is_reply = replied_to and replied_to.state == "waiting" and replied_to.sender == message.sender
    job = Job.load(replied_to) if replied_to and is_reply else await being_edited(request)
    if job:
        await change(request, job, request.intent.text)
    return job is not None


async def _pressed(request: Request) -> Job:
    row = await request.pressed_job()
    if row is None or row.state != "waiting":
        raise UsageError(request.phrase("plan_decided"))
    if row.sender != request.message.sender and not await request.is_from_admin():
        raise UsageError(request.phrase("plan_not_yours"))
    return Job.load(row)


async def _reopen(request: Request, job: Job) -> None:
    """Queue a waiting job again, with a new progress message below its plan."""
    details, posts = job.details, await jobs.posts(request.db, job.id)
    details.place = request.outbox.channel.after(details.place, details.progress_id or "")
    details.progress_id = details.editor = details.ending = None
    if not await request.runner.reopen(job, request.outbox, request.handled):
        raise UsageError(request.phrase("plan_decided"))
    await _remove_buttons(request, job, posts)


async def _remove_buttons(request: Request, job: Job, posts: list[str]) -> None:
    """Take Start, Edit and Cancel away. They are on the last message before any "say what"."""
    pressed = request.message.press and request.message.press.message_id
    for message_id in [pressed] if pressed else posts[-2:]:
        await request.outbox.remove_buttons(job.details.place, message_id)
