"""Commands about what a conversation keeps: its notes, and erasing everything."""

import re
import time

from twosource.agent import UsageError
from twosource.agent.conversation import notes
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
    conversation, text = request.message.conversation, request.intent.text
    reply = await notes.remember(request.db, conversation, text, request.handled)
    await request.answer(Reply(of_document(reply.plus(request.intent.note))))


async def list_notes(request: Request) -> None:
    db, conversation, words = request.db, request.message.conversation, request.intent.text
    found = await notes.find(db, conversation, words, SHOWN + 1)
    lines = [f"Note {note.number}: {_short(note.text)}" for note in found[:SHOWN]]
    if len(found) > SHOWN:
        lines.append(MORE.format(notes=request.spell("notes")))
    if not lines:
        lines.append(NO_MATCH if words else NO_NOTES.format(remember=request.spell("remember")))
    await request.reply("\n".join([*lines, request.intent.note]).strip())


async def forget(request: Request) -> None:
    message, words = request.message, request.intent.text.lower()
    if words == "all":
        if not (message.private or await request.is_from_admin()):
            raise UsageError(ADMINS_ONLY)
        lapses = int(time.time()) + CONFIRM_SECONDS
        value = f"{lapses}.{inbox.digest(message.conversation + message.sender)}"
        await request.reply(CONFIRM, Button("Delete everything", "erase", value))
    elif number := re.fullmatch(r"#?(\d{1,9})", words):
        reply = await notes.forget(request.db, message.conversation, int(number[1]))
        await request.answer(Reply(of_document(reply)))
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


def _short(text: str) -> str:
    words = " ".join(text.split())
    return words if len(words) <= SHOWN_CHARS else f"{words[:SHOWN_CHARS]}…"
