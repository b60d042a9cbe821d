"""Commands that start, stop and count research."""

from twosource.agent import UsageError, validate_question
from twosource.agent.conversation import uploads
from twosource.agent.conversation.questions import is_pleasantry, leans_on_earlier
from twosource.agent.runtime.spec import RunSpec, new_id
from twosource.agent.text import words
from twosource.bots.commands import situation
from twosource.bots.commands.request import Request
from twosource.bots.jobs import files
from twosource.bots.jobs.job import Job, JobDetails
from twosource.storage import inbox, jobs, ratings
from twosource.storage.jobs import JobRow

QUOTED_CHARS = 1000  # of quoted text, joined to a question that only points at it
CHECK_FILES = "Check"  # the question of a check that has only files


async def research(request: Request) -> None:
    """Research the words as they stand, for a command or where no model has read them."""
    message, question = request.message, request.intent.text
    if any(attachment.is_voice for attachment in message.attachments):
        await submit(request)
    elif message.attachments and not message.quoted and (not question or is_pleasantry(question)):
        await keep_files(request)
    elif not (question or message.quoted):
        await request.reply(request.phrase("needs_question", example=request.example))
    elif not is_pleasantry(question):
        await submit(request)
    elif message.private or message.command:  # in a group, an answer to "thanks" is noise
        await request.reply(request.phrase("welcome"))


async def check(request: Request) -> None:
    """Check a text, a link or a voice note; or else what it quotes, has or comes after."""
    message = request.message
    if request.intent.text or any(attachment.is_voice for attachment in message.attachments):
        await submit(request, method="check")
    elif (
        message.quoted
        or message.attachments
        or await files.kept(request.db, message.conversation, message.sender)
    ):
        await submit(request, method="check", question=CHECK_FILES)
    else:
        await request.reply(request.phrase("needs_claim"))


async def set_aside(request: Request) -> None:
    """Make the next question stand alone."""
    message = request.message
    last = await jobs.last_in_any_thread(request.db, message.conversation)
    thread = last.thread if last and request.opens_own_thread else request.thread
    await jobs.set_aside(request.db, message.conversation, thread)


async def new(request: Request) -> None:
    message = request.message
    await set_aside(request)
    await request.db.write(inbox.release_files_statement(message.conversation, message.sender))
    if request.intent.text or message.attachments:
        await research(request)
    else:
        await request.reply(request.phrase("afresh"))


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
        await request.reply(request.phrase("stop_not_yours" if running else "not_running"))


async def usage(request: Request) -> None:
    spent = await request.runner.caps.describe(request.person, request.language)
    up, down = await ratings.counts(request.db, request.message.conversation)
    thumbs = request.phrase("usage_ratings", up=up, down=down)
    await request.reply(f"{spent}\n{thumbs}" if up or down else spent)


async def submit(request: Request, method: str | None = None, question: str = "") -> None:
    """Make a job of a command's words, which no model has read. Raises UsageError."""
    text, quoted = question or request.intent.text, request.message.quoted
    if quoted and method in (None, "deep") and not text:
        text, quoted = quoted, ""
    elif quoted and method in (None, "deep") and _only_points(text):
        text = f"{text}\n{quoted[:QUOTED_CHARS]}"
    found = await situation.of(request)
    is_early = found.running and (leans_on_earlier(text) or await request.replied_job())
    earlier = found.running.row if found.running and is_early else found.answered
    spec = RunSpec(
        id=new_id(),
        question=text,
        method=method,
        conversation=request.message.conversation,
        follows=earlier.id if earlier else None,
        context=quoted,
    )
    await enqueue(request, spec)


async def enqueue(request: Request, spec: RunSpec, deserves_report: bool = False) -> None:
    """Store a job with the message's files and those kept for it, and queue it."""
    message = request.message
    conversation, sender = message.conversation, message.sender
    takes_files = spec.method != "rework" and not (message.press or spec.watch)
    kept = await files.kept(request.db, conversation, sender) if takes_files else []
    own = [each for each in message.attachments if not each.is_quoted]
    if (room := uploads.MOST_FILES - len(kept) - len(own)) < 0:
        raise UsageError(request.phrase("too_many_files", most=uploads.MOST_FILES))
    quoted = [each for each in message.attachments if each.is_quoted and not spec.files_optional]
    question = spec.question and validate_question(spec.question)
    details = JobDetails(
        spec=spec.replace(question=question, files=kept, ask_first=True),
        note=request.intent.note,
        attachments=own + quoted[:room] if takes_files else [],
        heard=request.heard,
        language=request.language,
        deserves_report=deserves_report,
        place=message.place,
        aside=message.aside,
        private=message.private,
    )
    platform, stored = request.outbox.channel.name, details.model_dump_json()
    row = JobRow(spec.id, conversation, platform, sender, request.thread, stored)
    release = [inbox.release_files_statement(conversation, sender)] if kept else []
    await request.runner.submit(Job(row, details), request.outbox, request.handled, *release)


def _only_points(text: str) -> bool:
    return leans_on_earlier(text) or len(words.terms(text)) <= 1


async def keep_files(request: Request) -> None:
    """Hold the message's files for the sender's next question."""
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
        key = "file_kept" if len(names) == 1 else "files_kept"
        await request.reply(request.phrase(key, names=", ".join(names)))


async def _running(request: Request) -> list[JobRow]:
    message = request.message
    pointed = await (request.pressed_job() if message.press else request.replied_job())
    pointed = pointed or await request.rerouted_job()
    if pointed and pointed.state == "open":
        return [pointed]
    if message.press:
        return []
    running = await jobs.open_in(request.db, message.conversation)
    running = [job for job in running if not Job.load(job).details.is_scheduled]
    if await jobs.last_asked(request.db, message.conversation, request.thread):
        return [job for job in running if job.thread == request.thread]
    return running
