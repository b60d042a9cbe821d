"""What the bot does with a message, on any platform."""

from collections import OrderedDict
from collections.abc import Awaitable, Callable

from twosource.bots import intent
from twosource.bots.access import Gate
from twosource.bots.channel import Incoming
from twosource.bots.intent import Intent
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

To fact-check a text: /check The Eiffel Tower is 330 m tall. (In Slack: /research check: …)

Each question stands alone, so name what you are asking about."""
NO_QUESTION = f"Send me your question as text, like this:\n{EXAMPLE}"
NO_CLAIM = "Put the claim or paragraph to check after the command."
UNKNOWN = f"I don't know that command. Use /help, or ask a question like this:\n{EXAMPLE}"


class Commands:
    """One for each platform."""

    def __init__(self, runner: Runner, outbox: Outbox, gate: Gate) -> None:
        self._runner = runner
        self._outbox = outbox
        self._gate = gate
        self._seen: OrderedDict[str, None] = OrderedDict()
        self._handlers: dict[str, Callable[[Incoming, Intent], Awaitable[None]]] = {
            "research": self._research,
            "check": self._check,
            "start": self._help,
            "help": self._help,
        }

    def receive(self, message: Incoming) -> None:
        """Returns at once. Platforms repeat deliveries, so only the first one counts."""
        ours = message.named or message.private or intent.read(message).command in self._handlers
        if ours and self._first_time(message.key):
            self._runner.spawn(self._handle(message), message, self._outbox)

    async def _handle(self, message: Incoming) -> None:
        meant = intent.read(message)
        if refusal := self._gate(message):
            stranger = f"stranger:{message.place.chat}:{message.sender}"
            if message.private or message.aside or self._first_time(stranger):
                await self._reply(message, refusal)
        elif handler := self._handlers.get(meant.command):
            await handler(message, meant)
        else:
            await self._reply(message, UNKNOWN)

    async def _research(self, message: Incoming, meant: Intent) -> None:
        if meant.text:
            await self._runner.answer(message, self._outbox, meant)
        else:
            await self._reply(message, NO_QUESTION)

    async def _check(self, message: Incoming, meant: Intent) -> None:
        if meant.text:
            await self._runner.answer(message, self._outbox, meant, method="check")
        else:
            await self._reply(message, NO_CLAIM)

    async def _help(self, message: Incoming, meant: Intent) -> None:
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
