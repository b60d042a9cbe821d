"""Commands about the audience and its leads."""

import asyncio
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from twosource.agent import UsageError, leads
from twosource.agent.leads import audience as audiences
from twosource.agent.leads import feedback
from twosource.agent.leads.request import METHODS
from twosource.bots import asking, files
from twosource.bots.answers import Piece
from twosource.bots.channel import Button
from twosource.bots.jobs import Job
from twosource.bots.request import Request
from twosource.bots.text import parse
from twosource.storage import inbox, jobs

LONGEST_VALUE = 50  # bytes that a button can carry beside its action
AMENDS = re.compile(
    r"(?i)^(?:amend\b:? ?|(?=(?:also|add|remove|drop|allow|replace|change|make) |.* instead\b))"
)
CUSTOMERS = re.compile(
    r"(?i)(?:(?:please )?exclude\b.*|(?:here (?:is|are) |these are |this is )?(?:our |my |the )?"
    r"(?:existing |current )?(?:customers?|clients?)(?: list)?(?:,? (?:please )?exclude.*)?)[.!]?"
)
NO_LIST = "Send your customer list (CSV, XLSX or one a line) with the words “exclude these”."


async def audience(request: Request) -> None:
    text = request.meant.text
    if request.message.attachments:
        await _tell(request, audiences.save_file, (await _files(request))[0])
    elif not text or text.lower() == "show":
        await _tell(request, audiences.show)
    elif text.lower() == "clear":
        await _tell(request, audiences.clear)
    elif change := AMENDS.match(text):
        await _tell(request, audiences.amend, text[change.end() :])
    else:
        await _tell(request, audiences.save, text)


async def find(request: Request) -> None:
    await asking.submit(request, method="leads", question=request.meant.text or "leads")


async def more(request: Request) -> None:
    await asking.submit(request, method="more", question=request.meant.text or "more")


async def exclude(request: Request) -> None:
    """A list of customers, or else a kind of company. The button after feedback comes here too."""
    if not request.message.press and (paths := await _files(request)):
        for path in paths:
            await _tell(request, feedback.exclude_file, path)
    elif request.meant.text:
        await _tell(request, feedback.exclude, request.meant.text)
    else:
        await request.reply(NO_LIST)


async def take_plain_words(request: Request) -> bool:
    """Whether the message was about leads, though it named no command."""
    text = request.meant.text
    if request.message.attachments:
        if CUSTOMERS.fullmatch(text):
            await exclude(request)
        return bool(CUSTOMERS.fullmatch(text))
    if question := leads.wanted(text):
        await asking.submit(request, method="leads", question=question)
        return True
    said = feedback.understand(text)
    if not (said or text.lower().strip(".!") == "more") or not await _follows_leads(request):
        return False
    if said is None:
        await asking.submit(request, method="more")
        return True
    conversation = request.message.conversation
    reply, kind = await asyncio.to_thread(feedback.reject, request.config, conversation, said)
    fits = kind and len(kind.encode()) <= LONGEST_VALUE
    buttons = (Button("Exclude them", "exclude", kind),) if kind and fits else ()
    await request.answer(Piece(parse(reply), buttons))
    return True


async def _follows_leads(request: Request) -> bool:
    conversation = request.message.conversation
    last = await request.replied_to() or await jobs.last_reported(
        request.db, conversation, request.thread
    )
    return last is not None and Job.load(last).details.method in METHODS


async def _files(request: Request) -> list[Path]:
    """The message's own, or else those that were sent just before it."""
    db, message = request.db, request.message
    if any(attachment.is_voice for attachment in message.attachments):
        raise UsageError("That needs a document or a spreadsheet, not a voice note.")
    stored = [
        await files.save(db, request.outbox.channel, message.conversation, attachment)
        for attachment in message.attachments
    ]
    if not stored:
        stored = await files.kept(db, message.conversation, message.sender)
        await db.write(inbox.releasing_files(message.conversation, message.sender))
    return [files.locate(db, path) for path in stored]


async def _tell(request: Request, action: Callable[..., str], *arguments: Any) -> None:
    markdown = await asyncio.to_thread(
        action, request.config, request.message.conversation, *arguments
    )
    await request.answer(Piece(parse(f"{markdown}\n\n{request.meant.note}".strip())))
