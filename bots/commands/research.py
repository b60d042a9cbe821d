"""Commands that start, stop and count research."""

from twosource.agent import UsageError, validate_question
from twosource.agent.conversation import uploads
from twosource.agent.conversation.questions import WELCOME, is_pleasantry, leans_on_earlier
from twosource.agent.runtime.spec import RunSpec, new_id
from twosource.bots.commands.request import Request
from twosource.bots.jobs import files
from twosource.bots.jobs.job import Job, JobDetails, person
from twosource.storage import inbox, jobs
from twosource.storage.jobs import JobRow

NO_QUESTION = "Send me your question as text, like this:\n{example}"
NO_CLAIM = "Put a claim, a paragraph or a link after the command, or send a file with it."
CHECK_FILES = "Check"  # the question of a check that has only files
KEPT = "I have {names}, and will use {them} for your next question."
AFRESH = "Starting afresh: your next question stands alone. Notes are kept."
NOT_RUNNING = "Nothing is running here."
NOT_YOURS = "Only the person who asked, or an admin, can stop that."


async def research(request: Request) -> None:
    message, question = request.message, request.intent.text
    if any(attachment.is_voice for attachment in message.attachments):
        await submit(request)
    elif message.attachments and (not question or is_pleasantry(question)):
        await _keep_files(request)
    elif not question:
        await request.reply(NO_QUESTION.format(example=request.example))
    elif not is_pleasantry(question):
        await submit(request)
    elif message.private or message.command:  # in a group, an answer to "thanks" is noise
        await request.reply(WELCOME)


async def check(request: Request) -> None:
    """Check a text, a link or a voice note; or else the files sent with it or just before it."""
    message = request.message
    if request.intent.text or any(attachment.is_voice for attachment in message.attachments):
        await submit(request, method="check")
    elif message.attachments or await files.kept(request.db, message.conversation, message.sender):
        await submit(request, method="check", question=CHECK_FILES)
    else:
        await request.reply(NO_CLAIM)


async def new(request: Request) -> None:
    message = request.message
    last = await jobs.last_in_any_thread(request.db, message.conversation)
    thread = last.thread if last and _opens_own_thread(request) else request.thread
    await jobs.set_aside(request.db, message.conversation, thread)
    await request.db.write(inbox.release_files_statement(message.conversation, message.sender))
    if request.intent.text or message.attachments:
        await research(request)
    else:
        await request.reply(AFRESH)


async def stop(request: Request) -> None:
    """Stop the run that is pointed at; else the sender's own; else, for an admin, anyone's."""
    message = request.message
    running = await _running(request)
    chosen = [job for job in running if job.sender == message.sender]
    if running and not chosen and await request.is_from_admin():
        chosen = running
    if chosen:
        await request.runner.stop([job.id for job in chosen])
    else:
        await request.reply(NOT_YOURS if running else NOT_RUNNING)


async def usage(request: Request) -> None:
    who = person(request.outbox.channel.name, request.message.sender)
    await request.reply(await request.runner.caps.describe(who))


async def submit(request: Request, method: str | None = None, question: str = "") -> None:
    """Make a job of the message and queue it. Raises UsageError."""
    db, message, text = request.db, request.message, question or request.intent.text
    conversation, sender = message.conversation, message.sender
    kept = await files.kept(db, conversation, sender)
    if len(kept) + len(message.attachments) > uploads.MOST_FILES:
        raise UsageError(f"There are too many files: give at most {uploads.MOST_FILES}.")
    earlier = await _predecessor(request, text)
    spec = RunSpec(
        id=new_id(),
        question=text and validate_question(text),
        method=method,
        conversation=conversation,
        follows=earlier.id if earlier else None,
        files=tuple(kept),
        ask_first=True,
    )
    details = JobDetails(
        spec=spec,
        note=request.intent.note,
        attachments=list(message.attachments),
        place=message.place,
        aside=message.aside,
        private=message.private,
    )
    platform, stored = request.outbox.channel.name, details.model_dump_json()
    row = JobRow(spec.id, conversation, platform, sender, request.thread, stored)
    handled = request.handled, inbox.release_files_statement(conversation, sender)
    await request.runner.submit(Job(row, details), request.outbox, *handled)


async def _predecessor(request: Request, text: str) -> JobRow | None:
    """Find the job that a question may follow. A running one counts if it is plainly meant."""
    db, message = request.db, request.message
    pointed = await request.replied_job()
    if pointed and (pointed.reported or pointed.state == "open"):
        return pointed
    last = await jobs.last_asked(db, message.conversation, request.thread)
    if last and last.state == "open" and last.sender == message.sender and leans_on_earlier(text):
        return last
    if _opens_own_thread(request):
        return await jobs.last_in_any_thread(db, message.conversation)
    return await jobs.last_to_follow(db, message.conversation, request.thread)


def _opens_own_thread(request: Request) -> bool:
    """Tell whether this is a top-level Slack DM, whose sender sees one running conversation."""
    message = request.message
    return message.private and bool(request.thread) and message.key.endswith(f":{request.thread}")


async def _keep_files(request: Request) -> None:
    message, names = request.message, []
    for attachment in message.attachments:
        try:
            await files.keep(
                request.config,
                request.db,
                request.outbox.channel,
                message.conversation,
                message.sender,
                attachment,
            )
            names.append(attachment.name)
        except UsageError as error:
            await request.reply(str(error))
    if names:
        them = "it" if len(names) == 1 else "them"
        await request.reply(KEPT.format(names=", ".join(names), them=them))


async def _running(request: Request) -> list[JobRow]:
    message = request.message
    pointed = await (request.pressed_job() if message.press else request.replied_job())
    pointed = pointed or await request.rerouted_job()
    if pointed and pointed.state == "open":
        return [pointed]
    if message.press:
        return []
    running = await jobs.open_in(request.db, message.conversation)
    if await jobs.last_asked(request.db, message.conversation, request.thread):
        return [job for job in running if job.thread == request.thread]
    return running
