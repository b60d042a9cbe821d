"""Every command's and button's handler, written once for all platforms."""

from collections.abc import Awaitable, Callable

from twosource.bots.commands import (
    answer_buttons,
    leads,
    manual,
    memory,
    plain,
    plans,
    reports,
    research,
    watches,
)
from twosource.bots.commands.request import Request

Handler = Callable[[Request], Awaitable[None]]


async def unread_words(request: Request) -> None:
    """Research words that no model has read, unless they change a plan or name a list."""
    if request.intent.text.lower() == "exclude these":
        await leads.exclude_files(request)
    elif not await plans.take_edit(request):
        await research.research(request)


HANDLERS: dict[str, Handler] = {
    "research": unread_words,
    "deep": plans.deep,
    "check": research.check,
    "audience": leads.audience,
    "leads": leads.find,
    "more": leads.more,
    "exclude": leads.exclude,
    "watch": watches.watch,
    "watches": watches.list_watches,
    "proof": reports.proof,
    "export": reports.export_file,
    "stop": research.stop,
    "new": research.new,
    "remember": memory.remember,
    "notes": memory.list_notes,
    "forget": memory.forget,
    "undo": memory.undo,
    "usage": research.usage,
    "help": manual.show_help,
    "start": manual.show_help,
    "welcome": manual.welcome,
    "joined": manual.joined,
}
BUTTONS: dict[str, Handler] = {
    "stop": research.stop,
    "proof": reports.proof,
    "shorter": answer_buttons.shorter,
    "deeper": answer_buttons.deeper,
    "more": leads.more,
    "watch": watches.watch_answer,
    "up": answer_buttons.rate,
    "down": answer_buttons.rate,
    "undo": memory.undo,
    "accept": plain.accept,
    "erase": memory.erase,
    "approve": plans.start,
    "edit": plans.edit,
    "cancel": plans.cancel,
    "exclude": leads.exclude,  # under replies of release 0.1.0
}
