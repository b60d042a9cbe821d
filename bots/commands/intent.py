"""Which command a message gives. Slack has one slash command, so there the first word may be one.

Where that is only a guess, the message counts as plain words: a model reads it, if there is one.
"""

import re
from typing import NamedTuple

from twosource.agent.conversation.questions import is_greeting
from twosource.agent.report.export import FORMATS
from twosource.agent.watches import wishes
from twosource.bots.channel import Incoming

# What follows a first word when it is a command, and not the start of a question.
_STATEMENT = r"(?!.*\?$)(?=[\"“]|.*(?:\d|\.$|\b(?:that|is|are|was|were|has|have|had)\b)).+"
_ASKING = r"(?:what|how|why|which|who|when|where|is|are|do|does|should|can|compare)\b"
_LINK = r"https?://\S+"
_FORMAT = rf"\.?(?:{'|'.join(FORMATS)}|markdown)"
ARGUMENTS = {
    "check": f"{_LINK}|{_STATEMENT}",
    "deep": rf"(?:[A-Z]|{_ASKING}).*",
    "leads": r"\d+(?!\S).*(?<!\?)",
    "more": r"\d+|leads",
    "audience": r"(?!.*\?$).+",
    "exclude": r"(?!.*\?$).+",
    "watch": r"(?!.*\?$).+",
    "remember": r"(?!.*\?$).+",
    "notes": r"\w+",
    "forget": r"(?i:all|#?\d+)",
    "proof": r"\[?\d+\]?",
    "export": f"(?i:{_FORMAT})",
    **dict.fromkeys(("stop", "new", "undo", "usage", "help", "watches"), ""),
}
_NO_QUESTION = rf"(?i)[\[#]?\d+\]?|all|leads|show|clear|{_FORMAT}|{_LINK}"
AS_QUESTION = "I read this as a question. For the command, write “{word}: …”."
AS_COMMAND = "I read “{word}” as a command. To research all of it, end with a question mark."
AS_DEEP = "I read “{word}” as the command for a full report."


class Intent(NamedTuple):
    command: str
    text: str
    note: str = ""  # how a message that could be read in two ways was read
    is_plain: bool = False  # the command is only a guess, for when no model can be asked


def read(message: Incoming) -> Intent:
    """Return the command that a message gives, and the words that go with it."""
    if message.press:
        return Intent(message.press.action, message.press.value)
    command, text = message.command or "research", message.text.strip()
    if command != "research":
        return Intent(command, text)
    if (word := text.strip("/?!.").lower()) in ("help", "stop"):
        return Intent(word, "")
    if message.command and not message.first_word_commands:
        return Intent(command, text)
    if is_greeting(text):
        return Intent("help", "", is_plain=True)
    opening = re.match(r"(/?)(\w+)(:|\s|[.!]*$)\s*(.*)", text, re.DOTALL)
    if not (message.first_word_commands and opening and opening[2].lower() in ARGUMENTS):
        return Intent(command, text, is_plain=True)
    slash, word, colon, rest = opening[1], opening[2].lower(), opening[3] == ":", opening[4]
    if slash or colon or not rest:
        return Intent(word, rest)
    if not re.fullmatch(ARGUMENTS[word], rest, re.DOTALL):
        note = AS_QUESTION.format(word=word) if ARGUMENTS[word] else ""
        return Intent(command, text, note, is_plain=True)
    if re.fullmatch(_NO_QUESTION, rest) or (word == "watch" and wishes.short_form(rest)[1]):
        return Intent(word, rest)
    note = (AS_DEEP if word == "deep" else AS_COMMAND).format(word=word)
    return Intent(word, rest, note, is_plain=True)
