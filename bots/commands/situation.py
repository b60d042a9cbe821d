"""What is going on around a message: the answer that it may follow, a run under way, a plan."""

from typing import NamedTuple

from twosource.agent.conversation.situation import Message
from twosource.bots.commands.request import Request
from twosource.bots.jobs import files
from twosource.bots.jobs.job import Job
from twosource.storage import jobs
from twosource.storage.jobs import JobRow


class Situation(NamedTuple):
    answered: JobRow | None  # whose report it replies to, or else the latest
    running: Job | None  # the sender's own
    waiting: Job | None  # the sender's own, with a plan


async def of(request: Request) -> Situation:
    db, message, pointed = request.db, request.message, await request.replied_job()
    if request.opens_own_thread:
        last = await jobs.last_of(db, message.conversation, message.sender)
        answered = await jobs.last_in_any_thread(db, message.conversation)
    else:
        last = await jobs.last_in_thread_of(
            db, message.conversation, request.thread, message.sender
        )
        answered = await jobs.last_to_follow(db, message.conversation, request.thread)
    current = pointed or last
    own = Job.load(current) if current and current.sender == message.sender else None
    own = None if own and own.spec.watch else own  # which cannot be steered
    return Situation(
        answered=pointed if pointed and pointed.reported else answered,
        running=own if own and own.row.state == "open" and not own.row.stopped else None,
        waiting=own if own and own.row.state == "waiting" else None,
    )


async def described(request: Request, situation: Situation) -> Message:
    """Return the message with all that the router may know of its situation."""
    message, running = request.message, situation.running
    kept = await files.kept(request.db, message.conversation, message.sender)
    return request.words.with_quotes_apart().model_copy(
        update={
            "file_names": (*(f.name for f in kept), *(f.name for f in message.attachments)),
            "is_addressed": message.addressed,
            "is_group": not message.private,
            "follows": situation.answered and situation.answered.id,
            "running": running.question if running else "",
            "running_id": running and running.id,
            "has_plan": situation.waiting is not None,
        }
    )
