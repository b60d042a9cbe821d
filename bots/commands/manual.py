"""Help and the command menu."""

from typing import NamedTuple

from twosource.agent.report.export import FORMATS
from twosource.bots.commands.request import EXAMPLE, Request

INTRODUCTION = """\
Ask me a question. I search the web, read the pages, check each claim against their own words, \
and answer with sources.

In a private chat, just write it. {in_groups}
{example}

Reply to my answer to follow up: “And the second one?”, “Shorter, please”. You can also send a \
document, a spreadsheet, a screenshot, a link or a voice note."""
JOINED = "Hello. Mention me with a question, and I will research it and answer with sources."
IN_THREADS = "In a thread, mention me with the same words: “proof 2”."
UNKNOWN = "I don't know that command. Use {help}, or ask a question like this:\n{example}"


class Command(NamedTuple):
    does: str
    example: str = ""  # what may follow the command


COMMANDS = {
    "research": Command("Research a question"),
    "deep": Command("Plan and write a full report", "Are heat pumps worth it?"),
    "check": Command("Fact-check a text, a link or a file", "The Eiffel Tower is 330 m tall"),
    "audience": Command("Show or save whom you sell to", "DACH online shops"),
    "leads": Command("Find companies that fit the audience", "10"),
    "more": Command("Find more of them"),
    "exclude": Command("Leave out a kind, or an attached list", "resellers"),
    "proof": Command("Show the quotes behind a source", "2"),
    "export": Command(f"Get the report as a file: {', '.join(FORMATS)}", "docx"),
    "stop": Command("Stop, and show what was found"),
    "new": Command("Start afresh, with no follow-up"),
    "remember": Command("Save a note for later research", "We sell in Austria"),
    "notes": Command("List or search the notes"),
    "forget": Command("Delete a note, or everything with “all”", "1"),
    "undo": Command("Take back your last change"),
    "usage": Command("Show spending and the daily caps"),
    "help": Command("Show examples"),
}
MENU = {name: command.does for name, command in COMMANDS.items()}


async def show_help(request: Request) -> None:
    lines = [
        f"{f'{request.spell(name)} {command.example}'.strip()} – {command.does}"
        for name, command in COMMANDS.items()
        if name not in ("research", "help")
    ]
    closing = IN_THREADS if request.message.first_word_commands else ""
    await request.reply("\n\n".join([_introduction(request), "\n".join(lines), closing]).strip())


async def welcome(request: Request) -> None:
    await request.reply(_introduction(request))


async def joined(request: Request) -> None:
    await request.reply(JOINED)


async def unknown(request: Request) -> None:
    await request.reply(UNKNOWN.format(help=request.spell("help"), example=request.example))


def _introduction(request: Request) -> str:
    channel = request.outbox.channel
    example = f"{channel.spell('research', private=False)} {EXAMPLE}"
    return INTRODUCTION.format(in_groups=channel.group_help, example=example)
