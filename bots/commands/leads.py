"""Commands about the audience and its leads."""

import asyncio
import re
from dataclasses import replace
from pathlib import Path

from twosource.agent import UsageError
from twosource.agent.leads import audience as audiences
from twosource.agent.leads import request as wishes
from twosource.agent.leads import saved
from twosource.bots.commands import research
from twosource.bots.commands.intent import Intent
from twosource.bots.commands.request import Request
from twosource.bots.jobs import files
from twosource.storage import inbox

AMENDS = re.compile(
    r"(?i)^(?:amend\b:? ?|(?=(?:also|add|remove|drop|allow|replace|change|make) |.* instead\b))"
)
THE_LIST = ("", "these")  # what may follow the command when it means a file
HAS_FILES = (
    "A lead search takes no file. If it lists customers to leave out, {step} “exclude these”. "
    "Then ask again."
)


async def audience(request: Request) -> None:
    text = request.intent.text
    if request.message.attachments:
        note = await asyncio.to_thread(audiences.note_in, (await _files(request))[0])
        await request.do("save_audience", note)
    elif not text or text.lower() == "show":
        await request.do("show_audience")
    elif text.lower() == "clear":
        await request.do("clear_audience")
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
    means_list = not message.press and text.lower() in THE_LIST
    if message.attachments and request.intent.note and not means_list:
        # "Exclude refunds and sum the rest" only starts with the command's word.
        await research.research(replace(request, intent=Intent("research", message.text.strip())))
    elif not (means_list or message.attachments):
        await request.do("change_audience", f"Exclude: {' '.join(text.split())}")
    else:
        await exclude_files(request)


async def search(request: Request, question: str) -> None:
    """Queue a run on the lead list, or say why it cannot work. Its first word is the method."""
    method = question.split()[0]
    if method in ("leads", "more"):
        wishes.parse(question)
    takes_no_file = method != "qualify"
    if not await saved.audience(request.db, request.message.conversation) and method != "column":
        await request.do("show_audience")
    elif takes_no_file and request.message.attachments:
        await request.reply(HAS_FILES.format(step="send it with the words"))
    elif takes_no_file and await _kept(request):
        drop = f" To drop the file you sent, use {request.spell('new')}."
        await request.reply(HAS_FILES.format(step="say") + drop)
    else:
        await research.submit(request, method=method, question=question.strip())


async def exclude_files(request: Request) -> None:
    await request.do("customers", files=await _files(request))


async def _kept(request: Request) -> list[Path]:
    return await files.kept(request.db, request.message.conversation, request.message.sender)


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
