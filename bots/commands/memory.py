"""Commands about what a conversation keeps: its notes, Undo, and erasing everything."""

import re
import time

from twosource.agent import UsageError
from twosource.agent.conversation import undo as changes
from twosource.bots.channel import Button
from twosource.bots.channel.text import of_document
from twosource.bots.commands.request import Request
from twosource.bots.jobs.answers import Reply
from twosource.bots.jobs.job import Job
from twosource.storage import conversations, inbox, jobs

CONFIRM_SECONDS = 600


async def remember(request: Request) -> None:
    """Save the command's words, or else the message that it replies to."""
    await request.do("remember", request.intent.text or request.message.quoted)


async def list_notes(request: Request) -> None:
    await request.do("notes", request.intent.text)


async def undo(request: Request) -> None:
    """Undo the change whose button was pressed, or else the sender's latest."""
    message = request.message
    pressed, _, language = (message.press.value[:18] if message.press else "").partition(".")
    change_id = (int(pressed) if pressed.isdecimal() else 0) if message.press else None
    is_admin = bool(message.press) and await request.is_from_admin()
    reply = await changes.undo(
        request.db,
        message.conversation,
        message.sender,
        change_id,
        request.handled,
        is_admin=is_admin,
        language=language or request.language,
    )
    await request.answer(Reply(of_document(reply)))
    await request.remove_buttons()


async def forget(request: Request) -> None:
    message, words = request.message, request.intent.text.lower()
    if words == "all":
        if not (message.private or await request.is_from_admin()):
            raise UsageError(request.phrase("erase_admins_only"))
        lapses = int(time.time()) + CONFIRM_SECONDS
        value = f"{lapses}.{inbox.digest(message.conversation + message.sender)}"
        button = Button(request.phrase("button_erase"), "erase", value)
        await request.reply(request.phrase("erase_confirm"), button)
    elif number := re.fullmatch(r"#?(\d{1,9})", words):
        await request.do("forget", numbers=[int(number[1])])
    else:
        await request.reply(request.phrase("note_which", forget=request.spell("forget")))


async def erase(request: Request) -> None:
    message = request.message
    mark = inbox.digest(message.conversation + message.sender)
    lapses = re.fullmatch(rf"(\d{{1,12}})\.{mark}", request.intent.text)
    if not lapses or int(lapses[1]) < time.time():
        raise UsageError(request.phrase("erase_lapsed", forget=request.spell("forget")))
    running = await jobs.open_in(request.db, message.conversation)
    if not all(Job.load(job).details.is_scheduled for job in running):
        raise UsageError(request.phrase("erase_busy"))
    await request.runner.end([job.id for job in running])  # nobody can see them, to stop them
    await conversations.erase(request.db, message.conversation)
    await request.reply(request.phrase("erased"))
    await request.remove_buttons()
