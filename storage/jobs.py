"""Questions asked in chat. A job shares its id with its run."""

from datetime import UTC, datetime
from typing import Literal, NamedTuple

from twosource.storage import conversations
from twosource.storage.db import Database, Statement

# Open until its answer is in the outbox, and answered until its progress message says so.
# A deep run is waiting while its plan needs approval, and then open again.
State = Literal["open", "waiting", "answered", "closed"]


class JobRow(NamedTuple):
    id: str
    conversation: str
    platform: str
    sender: str
    thread: str | None
    details: str  # JSON
    state: State = "open"
    crashes: int = 0  # starts at one point of the run that have had no orderly end
    stopped: bool = False
    reported: bool = False  # it ended with a report, and not with an error
    interrupted: bool = False  # people have talked to each other in its thread since


_SELECT = f"SELECT {', '.join(JobRow._fields)} FROM jobs"
_ASKED = "json_extract(details, '$.is_scheduled') IS NOT 1"  # by a person, and not by a watch


def post_statement(job_id: str | None, chat: str, message_id: str) -> Statement:
    """Remember whose message this is, so that a reply to it finds the job."""
    sql = "INSERT OR IGNORE INTO posts SELECT id, ?, ? FROM jobs WHERE id = ?"
    return sql, (chat, message_id, job_id)


async def last_post(db: Database, job_id: str) -> str | None:
    """Return the id of the newest message that was posted for a job."""
    sql = "SELECT message_id FROM posts WHERE job_id = ? ORDER BY rowid DESC LIMIT 1"
    return next((row["message_id"] for row in await db.read(sql, job_id)), None)


async def create(db: Database, job: JobRow, *also: Statement) -> None:
    names, marks = ", ".join(JobRow._fields), ", ".join("?" * len(job))
    insert = f"INSERT INTO jobs ({names}, created_at) VALUES ({marks}, ?)"
    now = datetime.now(UTC).isoformat()
    await db.write(conversations.ensure(job.conversation), (insert, (*job, now)), *also)


async def save(db: Database, job: JobRow, *also: Statement) -> None:
    """Write what a job's own task changes, in one transaction with `also`."""
    sql = "UPDATE jobs SET thread = ?, details = ?, state = ?, reported = ? WHERE id = ?"
    await db.write((sql, (job.thread, job.details, job.state, job.reported, job.id)), *also)


async def save_if(db: Database, job: JobRow, *also: Statement, state: State) -> bool:
    """Save a job only if it is still in `state`, so that of two presses one counts."""
    sql = "UPDATE jobs SET details = ?, state = ? WHERE id = ? AND state = ? RETURNING id"
    return bool(await db.write(*also, (sql, (job.details, job.state, job.id, state))))


def ending_due_statement(job_id: str) -> Statement:
    """Record that the job's progress message has yet to show how it ended."""
    return "UPDATE jobs SET ending_shown = 0 WHERE id = ?", (job_id,)


async def mark_ending_shown(db: Database, job: JobRow) -> None:
    """Close an answered job. A waiting one stays so, and one that has moved on is left alone."""
    sql = "UPDATE jobs SET ending_shown = 1, state = ? WHERE id = ? AND state = ?"
    state = "waiting" if job.state == "waiting" else "closed"
    await db.write((sql, (state, job.id, job.state)))


def crashes_statement(job_id: str, crashes: int) -> Statement:
    return "UPDATE jobs SET crashes = ? WHERE id = ?", (crashes, job_id)


async def mark_stopped(db: Database, job_id: str) -> None:
    await db.write(("UPDATE jobs SET stopped = 1 WHERE id = ?", (job_id,)))


async def mark_interrupted(db: Database, job_id: str, interrupted: bool) -> None:
    await db.write(("UPDATE jobs SET interrupted = ? WHERE id = ?", (interrupted, job_id)))


async def set_aside(db: Database, conversation: str, thread: str | None) -> None:
    """Mark this thread's jobs so that no later question follows from them."""
    sql = "UPDATE jobs SET set_aside = 1 WHERE conversation = ? AND thread IS ?"
    await db.write((sql, (conversation, thread)))


async def get(db: Database, job_id: str) -> JobRow | None:
    return await _latest(db, "id = ?", job_id)


async def unclosed(db: Database, platform: str) -> list[JobRow]:
    """Return the jobs that a restart must pick up, oldest first."""
    unfinished = "state IN ('open', 'answered') OR state = 'waiting' AND NOT ending_shown"
    sql = f"{_SELECT} WHERE platform = ? AND ({unfinished}) ORDER BY rowid"
    return [JobRow(*row) for row in await db.read(sql, platform)]


async def open_in(db: Database, conversation: str) -> list[JobRow]:
    sql = f"{_SELECT} WHERE conversation = ? AND state = 'open' ORDER BY rowid"
    return [JobRow(*row) for row in await db.read(sql, conversation)]


async def waiting_in(db: Database, conversation: str) -> list[JobRow]:
    sql = f"{_SELECT} WHERE conversation = ? AND state = 'waiting' ORDER BY rowid DESC"
    return [JobRow(*row) for row in await db.read(sql, conversation)]


async def of_post(db: Database, conversation: str, chat: str, message_id: str) -> JobRow | None:
    post = "SELECT 1 FROM posts WHERE job_id = jobs.id AND chat = ? AND message_id = ?"
    where = f"conversation = ? AND EXISTS ({post})"
    return await _latest(db, where, conversation, chat, message_id)


async def rerouted(db: Database, sender: str, chat: str, message_id: str) -> JobRow | None:
    post = "SELECT job_id FROM posts WHERE chat = ? AND message_id = ?"
    return await _latest(db, f"sender = ? AND id IN ({post})", sender, chat, message_id)


async def last_asked(db: Database, conversation: str, thread: str | None) -> JobRow | None:
    return await _latest(db, f"conversation = ? AND thread IS ? AND {_ASKED}", conversation, thread)


async def last_of(db: Database, conversation: str, sender: str) -> JobRow | None:
    return await _latest(db, f"conversation = ? AND sender = ? AND {_ASKED}", conversation, sender)


async def last_in_thread_of(
    db: Database, conversation: str, thread: str | None, sender: str
) -> JobRow | None:
    where = f"conversation = ? AND thread IS ? AND sender = ? AND {_ASKED}"
    return await _latest(db, where, conversation, thread, sender)


async def posts(db: Database, job_id: str) -> list[str]:
    """Return the ids of a job's messages, oldest first."""
    sql = "SELECT message_id FROM posts WHERE job_id = ? ORDER BY rowid"
    return [row["message_id"] for row in await db.read(sql, job_id)]


async def last_to_follow(db: Database, conversation: str, thread: str | None) -> JobRow | None:
    where = "conversation = ? AND thread IS ? AND reported AND NOT set_aside"
    return await _latest(db, where, conversation, thread)


async def last_in_any_thread(db: Database, conversation: str) -> JobRow | None:
    """Return the newest job with a report, unless /new has set it aside."""
    newest = "SELECT max(rowid) FROM jobs WHERE conversation = ? AND reported"
    return await _latest(db, f"rowid = ({newest}) AND NOT set_aside", conversation)


async def last_reported(db: Database, conversation: str, thread: str | None) -> JobRow | None:
    """Return the newest job with a report in this thread, or else in the conversation."""
    where = "conversation = ? AND reported"
    in_thread = await _latest(db, f"{where} AND thread IS ?", conversation, thread)
    return in_thread or await _latest(db, where, conversation)


async def _latest(db: Database, where: str, *values: object) -> JobRow | None:
    rows = await db.read(f"{_SELECT} WHERE {where} ORDER BY rowid DESC LIMIT 1", *values)
    return JobRow(*rows[0]) if rows else None
