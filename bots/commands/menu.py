"""Every command and button, written once for all platforms. Help and the menu come from here."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from twosource.agent.report.export import FORMATS
from twosource.bots.commands import leads, memory, plans, reports, research
from twosource.bots.commands.request import EXAMPLE, Request

Handler = Callable[[Request], Awaitable[None]]

INTRODUCTION = """\
Ask me a question. I search the web, read the pages, check each claim against their own words, \
and answer with sources.

In a private chat, just write it. {in_groups}
{example}

Reply to my answer to follow up: “And the second one?” You can also send a document, \
a spreadsheet, a link or a voice note."""
IN_THREADS = "In a thread, mention me with the same words: “proof 2”."
UNKNOWN = "I don't know that command. Use {help}, or ask a question like this:\n{example}"


class Command(NamedTuple):
    handler: Handler
    does: str
    example: str = ""  # what may follow the command


async def plain_words(request: Request) -> None:
    """Research plain words, unless they change a plan or are about leads."""
    if not (await plans.take_edit(request) or await leads.take_plain_words(request)):
        await research.research(request)


async def show_help(request: Request) -> None:
    lines = [
        f"{f'{request.spell(name)} {command.example}'.strip()} – {command.does}"
        for name, command in COMMANDS.items()
        if name not in ("research", "help")
    ]
    closing = IN_THREADS if request.message.first_word_commands else ""
    channel = request.outbox.channel
    example = f"{channel.spell('research', private=False)} {EXAMPLE}"
    opening = INTRODUCTION.format(in_groups=channel.group_help, example=example)
    await request.reply("\n\n".join([opening, "\n".join(lines), closing]).strip())


async def unknown(request: Request) -> None:
    await request.reply(UNKNOWN.format(help=request.spell("help"), example=request.example))


COMMANDS = {
    "research": Command(plain_words, "Research a question"),
    "deep": Command(plans.deep, "Plan and write a full report", "Are heat pumps worth it?"),
    "check": Command(
        research.check, "Fact-check a text, a link or a file", "The Eiffel Tower is 330 m tall"
    ),
    "audience": Command(leads.audience, "Show or save whom you sell to", "DACH online shops"),
    "leads": Command(leads.find, "Find companies that fit the audience", "10"),
    "more": Command(leads.more, "Find more of them"),
    "exclude": Command(leads.exclude, "Leave out a kind, or an attached list", "resellers"),
    "proof": Command(reports.proof, "Show the quotes behind a source", "2"),
    "export": Command(
        reports.export_file, f"Get the report as a file: {', '.join(FORMATS)}", "docx"
    ),
    "stop": Command(research.stop, "Stop, and show what was found"),
    "new": Command(research.new, "Start afresh, with no follow-up"),
    "remember": Command(memory.remember, "Save a note for later research", "We sell in Austria"),
    "notes": Command(memory.list_notes, "List or search the notes"),
    "forget": Command(memory.forget, "Delete a note, or everything with “all”", "1"),
    "usage": Command(research.usage, "Show spending and the daily caps"),
    "help": Command(show_help, "Show examples"),
}
MENU = {name: command.does for name, command in COMMANDS.items()}
HANDLERS: dict[str, Handler] = {name: command.handler for name, command in COMMANDS.items()}
HANDLERS["start"] = show_help
BUTTONS: dict[str, Handler] = {
    "stop": research.stop,
    "proof": reports.proof,
    "erase": memory.erase,
    "approve": plans.start,
    "edit": plans.edit,
    "cancel": plans.cancel,
    "exclude": leads.exclude,
}
