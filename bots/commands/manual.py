"""Help and the command menu."""

from twosource.agent.report.export import FORMATS
from twosource.agent.text import languages
from twosource.bots.commands.request import Request

# Each command, with what may follow it. None stands for its phrase "example_NAME".
COMMANDS = {
    "research": None,
    "deep": None,
    "check": None,
    "audience": None,
    "leads": "10",
    "more": "",
    "exclude": None,
    "watch": None,
    "watches": "",
    "proof": "2",
    "export": "docx",
    "stop": "",
    "new": "",
    "remember": None,
    "notes": "",
    "forget": "1",
    "undo": "",
    "usage": "",
    "help": "",
}


def menu(language: str = languages.ENGLISH) -> dict[str, str]:
    """Return what each command does."""
    formats = ", ".join(FORMATS)
    return {name: languages.phrase(language, f"help_{name}", formats=formats) for name in COMMANDS}


async def show_help(request: Request) -> None:
    lines = [
        f"{_example(request, name)} – {does}"
        for name, does in menu(request.language).items()
        if name not in ("research", "help")
    ]
    closing = request.phrase("help_in_threads") if request.message.first_word_commands else ""
    await request.reply("\n\n".join([_introduction(request), "\n".join(lines), closing]).strip())


async def welcome(request: Request) -> None:
    await request.reply(_introduction(request))


async def joined(request: Request) -> None:
    await request.reply(request.phrase("joined"))


async def unknown(request: Request) -> None:
    await request.reply(
        request.phrase("unknown_command", help=request.spell("help"), example=request.example)
    )


def _example(request: Request, command: str) -> str:
    words = COMMANDS[command]
    return request.typed(command, request.phrase(f"example_{command}") if words is None else words)


def _introduction(request: Request) -> str:
    channel = request.outbox.channel
    example = f"{channel.spell('research', private=False)} {request.phrase('example_research')}"
    in_groups = request.phrase(channel.group_help)
    return request.phrase("introduction", in_groups=in_groups, example=example)
