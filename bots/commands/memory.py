"""Commands about what a conversation keeps: its notes, Undo, and erasing everything."""

import re
import time

from twosource.agent import UsageError
from twosource.agent.conversation import undo as changes
from twosource.bots.channel import Button
from twosource.bots.channel.text import of_document
from twosource.bots.commands.request import Request
from twosource.bots.jobs.answers import Reply
from twosource.storage import conversations, inbox, jobs

SHOWN = 20
SHOWN_CHARS = 300
CONFIRM_SECONDS = 600

NO_NOTES = "There are no notes here yet. Save one like this: {remember} We sell in Austria"
NO_MATCH = "No note here has those words."
MORE = "There are more. To search them: {notes} WORDS"
WHICH = "Say which note, like this: {forget} 2\nTo delete everything stored here: {forget} all"
CONFIRM = (
    "Delete everything stored about this conversation? Its notes, questions, reports and files "
    "go for everyone in it, and cannot be brought back. Messages in the chat stay."
)
ADMINS_ONLY = "In a group or channel, only an admin can delete everything."
LAPSED = "That button has lapsed or is someone else's, so nothing was deleted. Use: {forget} all"
BUSY = "A question is still open here, so nothing was deleted. Stop it or wait, then press again."
ERASED = "Everything stored about this conversation is deleted."


async def remember(request: Request) -> None:
    """Save the command's words, or else the message that it replies to."""
    await request.do("remember", request.intent.text or request.message.quoted)


async def list_notes(request: Request) -> None:
    await request.do("notes", request.intent.text)


async def undo(request: Request) -> None:
    """Undo the change whose button was pressed, or else the sender's latest."""
    message, pressed = request.message, request.intent.text[:18]
    change_id = (int(pressed) if pressed.isdecimal() else 0) if message.press else None
    is_admin = bool(message.press) and await request.is_from_admin()
    reply = await changes.undo(
        request.db,
        message.conversation,
        message.sender,
        change_id,
        request.handled,
        is_admin=is_admin,
    )
    await request.answer(Reply(of_document(reply)))
    await request.remove_buttons()


async def forget(request: Request) -> None:
    message, words = request.message, request.intent.text.lower()
    if words == "all":
        if not (message.private or await request.is_from_admin()):
            raise UsageError(ADMINS_ONLY)
        lapses = int(time.time()) + CONFIRM_SECONDS
        value = f"{lapses}.{inbox.digest(message.conversation + message.sender)}"
        await request.reply(CONFIRM, Button("Delete everything", "erase", value))
    elif number := re.fullmatch(r"#?(\d{1,9})", words):
        await request.do("forget", numbers=[int(number[1])])
    else:
        await request.reply(WHICH.format(forget=request.spell("forget")))


async def erase(request: Request) -> None:
    message = request.message
    mark = inbox.digest(message.conversation + message.sender)
    lapses = re.fullmatch(rf"(\d{{1,12}})\.{mark}", request.intent.text)
    if not lapses or int(lapses[1]) < time.time():
        raise UsageError(LAPSED.format(forget=request.spell("forget")))
    if await jobs.open_in(request.db, message.conversation):
        raise UsageError(BUSY)
    await conversations.erase(request.db, message.conversation)
    await request.reply(ERASED)
    await request.remove_buttons()


def _short(text: str) -> str:
    words = " ".join(text.split())
    return words if len(words) <= SHOWN_CHARS else f"{words[:SHOWN_CHARS]}…"
