"""Commands about the audience and its leads."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from twosource.agent import UsageError
from twosource.agent.assistant import Response
from twosource.agent.conversation.undo import undoable
from twosource.agent.leads import audience as audiences
from twosource.agent.leads import feedback
from twosource.agent.leads import request as wishes
from twosource.agent.report.document import Document
from twosource.bots.commands import research
from twosource.bots.commands.intent import Intent
from twosource.bots.commands.request import Request
from twosource.bots.jobs import answers, files
from twosource.bots.jobs.job import Job
from twosource.storage import inbox, jobs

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


async def audience(request: Request) -> None:
    text = request.intent.text
    if request.message.attachments:
        await _change(request, audiences.save_file, (await _files(request))[0])
    elif not text or text.lower() == "show":
        await request.do("show_audience")
    elif text.lower() == "clear":
        await _change(request, audiences.clear)
    elif change := AMENDS.match(text):
        await request.do("change_audience", text[change.end() :])
    else:
        await request.do("save_audience", text)


async def find(request: Request) -> None:
    await search(request, f"leads {request.intent.text}")


async def more(request: Request) -> None:
    await search(request, "more" if request.message.press else f"more {request.intent.text}")


async def exclude(request: Request) -> None:
    """Exclude a list of customers, or else a kind of company, also from the feedback's button."""
    message, text = request.message, request.intent.text
    means_list = not message.press and _means_list(f"exclude {text}".strip())
    if message.attachments and request.intent.note and not means_list:
        # "Exclude refunds and sum the rest" only starts with the command's word.
        await research.research(replace(request, intent=Intent("research", message.text.strip())))
    elif not (means_list or message.attachments):
        await request.do("change_audience", f"Exclude: {' '.join(text.split())}")
    else:
        await exclude_files(request)


async def take_plain_words(request: Request) -> bool:
    """Act on words about leads that name no command. False if they are about something else."""
    message, text = request.message, request.intent.text
    if _means_list(text) and (message.attachments or await _kept(request)):
        await exclude_files(request)
    elif question := wishes.wanted(text):
        await search(request, question)
    elif message.attachments:
        return False
    elif (question := wishes.more_wanted(text)) and await _follows_leads(request):
        await search(request, question)
    elif (said := feedback.understand(text)) and await _follows_leads(request):
        await request.do("reject_leads", said.why, said.numbers)
    else:
        return False
    return True


async def search(request: Request, question: str) -> None:
    """Queue a lead search, or say why it cannot work. The question's first word is the method."""
    wishes.parse(question)
    if not await asyncio.to_thread(audiences.saved, request.config, request.message.conversation):
        await request.do("show_audience")
    elif request.message.attachments:
        await request.reply(HAS_FILES.format(step="send it with the words"))
    elif await _kept(request):
        drop = f" To drop the file you sent, use {request.spell('new')}."
        await request.reply(HAS_FILES.format(step="say") + drop)
    else:
        await research.submit(request, method=question.split()[0], question=question.strip())


async def exclude_files(request: Request) -> None:
    await request.do("customers", files=await _files(request))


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


async def _change(request: Request, action: Callable[..., Document], *arguments: Any) -> None:
    """Make a change that only a command can ask for, with Undo."""
    message = request.message
    work = partial(action, request.config, message.conversation, *arguments)
    done = await asyncio.to_thread(undoable, request.db, message.conversation, message.sender, work)
    await request.answer(answers.for_response(Response(*done), request.language))
