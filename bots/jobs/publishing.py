"""A job's delivery: its progress message first, and then its answer through the outbox."""

import asyncio
import logging

from twosource.bots.channel import ChatError
from twosource.bots.delivery.outbox import OutboxItem
from twosource.bots.jobs import answers
from twosource.bots.jobs.execution import ActiveJob, Outcome
from twosource.storage import Database, jobs, spending

log = logging.getLogger(__name__)

SLOW_SECONDS = 5  # of delivery, after which Stop is worth an edit of its own to take away


async def announce(db: Database, active: ActiveJob) -> bool:
    """Post the job's progress message unless it has one. False if no answer could arrive."""
    job, details = active.job, active.job.details
    if details.progress_id or details.is_scheduled:
        return True
    try:
        await active.progress.post()
    except ChatError as error:
        log.warning("Could not reply in %s: %s", job.row.conversation, error)
        return False
    message_id = details.progress_id or ""
    thread = active.outbox.channel.after(details.place, message_id).thread
    job.row = job.row._replace(thread=thread or job.row.thread)
    await job.save(db, jobs.post_statement(job.id, details.place.chat, message_id))
    return True


async def store_outcome(db: Database, active: ActiveJob, outcome: Outcome) -> None:
    """Store the job's end, its bill and its replies, together or not at all."""
    job, outbox, details, report = active.job, active.outbox, active.job.details, outcome.report
    conversation = await job.conversation(db)
    cost = report.usage.cost_usd if report else await spending.journal_cost(db, job.id)
    statements = [spending.settle_statement(job.id, cost), jobs.ending_due_statement(job.id)]
    place = details.place
    if details.progress_id:
        place = outbox.channel.after(place, details.progress_id)
    for reply in outcome.replies:
        item = OutboxItem(
            place=place,
            parts=outbox.parts(reply.text, reply.buttons),
            file_name=reply.file_name,
            job_id=job.id,
            fallback=None if details.private else job.row.sender,
        )
        statements.append(outbox.add_statement(conversation, item, reply.file))
    details.ending = outcome.ending
    state: jobs.State = "waiting" if outcome.ending == "planned" else "answered"
    row = job.stored()._replace(
        state=state, reported=bool(report and outcome.replies and not answers.is_remark(report))
    )
    await jobs.save(db, row, *statements)
    job.row = row
    log.info("Run %s in %s: %s", job.id, conversation, outcome.ending)


async def deliver(db: Database, active: ActiveJob) -> None:
    """Send the job's stored replies, and only then close its progress message."""
    job, details = active.job, active.job.details
    ending, progress_id = details.ending or "failed", details.progress_id
    sending = active.outbox.flush(details.place.lane)
    await asyncio.wait([sending], timeout=SLOW_SECONDS)
    if not sending.done():
        active.progress.finish(ending)
    await sending
    last = await jobs.last_post(db, job.id)
    if details.is_scheduled and last:  # replies to it are its follow-ups
        job.row = job.row._replace(thread=active.outbox.channel.after(details.place, last).thread)
        await job.save(db)
    answered = progress_id != last
    active.progress.close(ending, answered=answered)
