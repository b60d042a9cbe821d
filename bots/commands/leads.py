"""Commands about the audience and its leads."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from twosource.agent import UsageError
from twosource.agent.leads import audience as audiences
from twosource.agent.leads import feedback
from twosource.agent.leads import request as wishes
from twosource.agent.report.document import Document
from twosource.bots.channel import Button
from twosource.bots.channel.text import of_document
from twosource.bots.commands import research
from twosource.bots.commands.intent import Intent
from twosource.bots.commands.request import Request
from twosource.bots.jobs import files
from twosource.bots.jobs.answers import Reply
from twosource.bots.jobs.job import Job
from twosource.storage import inbox, jobs

LONGEST_VALUE = 50  # bytes that a button can carry beside its action
AMENDS = re.compile(
    r"(?i)^(?:amend\b:? ?|(?=(?:also|add|remove|drop|allow|replace|change|make) |.* instead\b))"
)
_LIST = (
    r"(?:(?:all|of|these|those|them|this|that|it|the|our|my|existing|current|attached|companies"
    r"|customers?|clients?|list|file)\b ?)+"
)
EXCLUDE_LIST = re.compile(
    rf"(?i)(?:(?:here (?:is|are)|these are|this is) )?(?:{_LIST}[,.:]? ?)?(?:please )?"
    rf"exclude(?: {_LIST})?(?: ?from (?:the |my |our )?leads)?(?:,? ?please)?[.!]?"
)
CUSTOMERS = re.compile(
    r"(?i)(?:here (?:is|are) |these are |this is )?(?:our |my |the )?"
    r"(?:existing |current )?(?:customers?|clients?)(?: list)?[.!]?"
)
HAS_FILES = (
    "A lead search takes no file. If it lists customers to leave out, {step} “exclude these”. "
    "Then ask again."
)
NO_LIST = "Send your customer list (CSV, XLSX or one a line) with the words “exclude these”."


async def audience(request: Request) -> None:
    text = request.intent.text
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
    await _search(request, f"leads {request.intent.text}")


async def more(request: Request) -> None:
    await _search(request, f"more {request.intent.text}")


async def exclude(request: Request) -> None:
    """Exclude a list of customers, or else a kind of company, also from the feedback's button."""
    message, text = request.message, request.intent.text
    means_list = not message.press and _means_list(f"exclude {text}".strip())
    if message.attachments and request.intent.note and not means_list:
        # "Exclude refunds and sum the rest" only starts with the command's word.
        await research.research(replace(request, intent=Intent("research", message.text.strip())))
    elif not (means_list or message.attachments):
        await _tell(request, feedback.exclude, text)
    else:
        await _exclude_files(request)


async def take_plain_words(request: Request) -> bool:
    """Act on words about leads that name no command. False if they are about something else."""
    message, text = request.message, request.intent.text
    if _means_list(text) and (message.attachments or await _kept(request)):
        await _exclude_files(request)
    elif question := wishes.wanted(text):
        await _search(request, question)
    elif message.attachments:
        return False
    elif (question := wishes.more_wanted(text)) and await _follows_leads(request):
        await _search(request, question)
    elif (said := feedback.understand(text)) and await _follows_leads(request):
        await _reject(request, said)
    else:
        return False
    return True


async def _search(request: Request, question: str) -> None:
    """Queue a lead search, or say why it cannot work. The question's first word is the method."""
    wishes.parse(question)
    if not await asyncio.to_thread(audiences.saved, request.config, request.message.conversation):
        await _tell(request, audiences.show)
    elif request.message.attachments:
        await request.reply(HAS_FILES.format(step="send it with the words"))
    elif await _kept(request):
        drop = f" To drop the file you sent, use {request.spell('new')}."
        await request.reply(HAS_FILES.format(step="say") + drop)
    else:
        await research.submit(request, method=question.split()[0], question=question.strip())


async def _reject(request: Request, said: feedback.Feedback) -> None:
    conversation = request.message.conversation
    reply, kind = await asyncio.to_thread(feedback.reject, request.config, conversation, said)
    if kind and len(kind.encode()) <= LONGEST_VALUE:
        await request.answer(Reply(of_document(reply), (Button("Exclude them", "exclude", kind),)))
    else:
        how = f"Then use {request.spell('exclude')} with those words." if kind else ""
        await request.answer(Reply(of_document(reply.plus(how))))


async def _exclude_files(request: Request) -> None:
    paths = await _files(request)
    for path in paths:
        await _tell(request, feedback.exclude_file, path)
    if not paths:
        await request.reply(NO_LIST)


def _means_list(text: str) -> bool:
    return len(text) < 200 and bool(EXCLUDE_LIST.fullmatch(text) or CUSTOMERS.fullmatch(text))


async def _kept(request: Request) -> list[Path]:
    return await files.kept(request.db, request.message.conversation, request.message.sender)


async def _follows_leads(request: Request) -> bool:
    conversation = request.message.conversation
    last = await request.replied_job() or await jobs.last_reported(
        request.db, conversation, request.thread
    )
    return last is not None and Job.load(last).spec.method in wishes.METHODS


async def _files(request: Request) -> list[Path]:
    """Return the message's files, or else those that were sent just before it."""
    db, message = request.db, request.message
    if any(attachment.is_voice for attachment in message.attachments):
        raise UsageError("That needs a document or a spreadsheet, not a voice note.")
    stored = [
        await files.save(db, request.outbox.channel, message.conversation, attachment)
        for attachment in message.attachments
    ]
    if not stored:
        stored = await _kept(request)
        await db.write(inbox.release_files_statement(message.conversation, message.sender))
    return [files.locate(db, path) for path in stored]


async def _tell(request: Request, action: Callable[..., Document], *arguments: Any) -> None:
    reply = await asyncio.to_thread(
        action, request.config, request.message.conversation, *arguments
    )
    await request.answer(Reply(of_document(reply.plus(request.intent.note))))
