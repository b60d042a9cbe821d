"""What the bot does with a message, on any platform."""

from collections import OrderedDict
from collections.abc import Awaitable, Callable

from twosource.bots.access import Gate
from twosource.bots.channel import Incoming
from twosource.bots.outbox import Outbox
from twosource.bots.runner import Runner
from twosource.bots.text import literal

REMEMBERED = 10_000

EXAMPLE = "/research How long do heat pumps last?"
HELP = f"""\
Ask me a question. I search the web, read the pages, check each claim against their own words, \
and answer with sources.

In a private chat, just write it. In a group or channel, mention me or use the command:
{EXAMPLE}

Each question stands alone, so name what you are asking about."""
NO_QUESTION = f"Send me your question as text, like this:\n{EXAMPLE}"
UNKNOWN = f"I don't know that command. Use /help, or ask a question like this:\n{EXAMPLE}"


class Commands:
    """One for each platform."""

    def __init__(self, runner: Runner, outbox: Outbox, gate: Gate) -> None:
        self._runner = runner
        self._outbox = outbox
        self._gate = gate
        self._seen: OrderedDict[str, None] = OrderedDict()
        self._handlers: dict[str, Callable[[Incoming], Awaitable[None]]] = {
            "research": self._research,
            "start": self._help,
            "help": self._help,
        }

    def receive(self, message: Incoming) -> None:
        """Returns at once. Platforms repeat deliveries, so only the first one counts."""
        ours = message.named or message.private or _command(message) in self._handlers
        if ours and self._first_time(message.key):
            self._runner.spawn(self._handle(message), message, self._outbox)

    async def _handle(self, message: Incoming) -> None:
        if refusal := self._gate(message):
            stranger = f"stranger:{message.place.chat}:{message.sender}"
            if message.private or message.aside or self._first_time(stranger):
                await self._reply(message, refusal)
        elif handler := self._handlers.get(_command(message)):
            await handler(message)
        else:
            await self._reply(message, UNKNOWN)

    async def _research(self, message: Incoming) -> None:
        if message.text.strip():
            await self._runner.answer(message, self._outbox)
        else:
            await self._reply(message, NO_QUESTION)

    async def _help(self, message: Incoming) -> None:
        await self._reply(message, HELP)

    async def _reply(self, message: Incoming, words: str) -> None:
        await self._outbox.send(message.aside or message.place, literal(words))

    def _first_time(self, key: str) -> bool:
        if key in self._seen:
            return False
        self._seen[key] = None
        if len(self._seen) > REMEMBERED:
            self._seen.popitem(last=False)
        return True


def _command(message: Incoming) -> str:
    """Slack has one slash command, so a lone "help" is a command too; "help desks" is not."""
    command = message.command or "research"
    if command == "research" and message.text.strip(" /?!.").lower() == "help":
        return "help"
    return command
