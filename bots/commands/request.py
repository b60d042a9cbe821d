"""One message from someone who is let in, with all that a command needs to act on it."""

import asyncio
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from twosource.agent import Config, assistant
from twosource.agent.conversation.actions import READ_BY_MODEL, Action, Kind
from twosource.agent.conversation.situation import Message
from twosource.agent.errand import Bill
from twosource.agent.runtime.spec import new_id
from twosource.agent.text import languages
from twosource.bots.channel import Button, ChatError, Incoming, Place
from twosource.bots.channel.text import literal
from twosource.bots.commands.intent import ARGUMENTS, Intent
from twosource.bots.delivery.outbox import Outbox, OutboxItem
from twosource.bots.jobs import answers
from twosource.bots.jobs.answers import Reply
from twosource.bots.jobs.job import Job, person
from twosource.bots.jobs.runner import Runner
from twosource.storage import Database, inbox, jobs
from twosource.storage.db import Statement
from twosource.storage.jobs import JobRow


@dataclass(frozen=True)
class Request:
    config: Config
    db: Database
    runner: Runner
    outbox: Outbox
    message: Incoming
    intent: Intent
    heard: bool = False  # its text is a voice note's

    @property
    def language(self) -> str:
        """The language to reply in: as a model has read it, or else as `with_language` found."""
        return self.message.language or languages.ENGLISH

    @property
    def person(self) -> str:
        """Whose caps pay for it."""
        return person(self.outbox.channel.name, self.message.sender)

    @property
    def words(self) -> Message:
        """The message as the engine takes it."""
        message = self.message
        return Message(
            conversation=message.conversation,
            sender=message.sender,
            text=message.text.strip(),
            context=message.quoted,
        )

    @property
    def opens_own_thread(self) -> bool:
        """Whether this is a top-level Slack DM, whose sender sees one running conversation."""
        message = self.message
        return message.private and bool(self.thread) and message.key.endswith(f":{self.thread}")

    @property
    def thread(self) -> str | None:
        """Where follow-ups share context. A Slack slash command is in no thread but its own."""
        return self.outbox.channel.after(self.message.place, self.message.key).thread

    @property
    def example(self) -> str:
        """A question, as it is typed in this chat."""
        return self.typed("research", self.phrase("example_research"))

    @property
    def handled(self) -> Statement:
        """Marks the message as handled. Write it with any change that must not be made twice."""
        return inbox.seen_statement(self.message.key)

    def as_command(self, command: str, text: str = "") -> "Request":
        return replace(self, intent=Intent(command, text))

    def in_language(self, language: str) -> "Request":
        return replace(self, message=replace(self.message, language=language))

    async def with_language(self) -> "Request":
        """Settle the language: that of its words, or else the app's, or the last question's."""
        message, usual = self.message, self.message.language
        if not usual and (
            last := await jobs.last_of(self.db, message.conversation, message.sender)
        ):
            usual = Job.load(last).language
        words = "" if message.press else self.intent.text
        return self.in_language(languages.of_message(words, usual) if words else usual)

    def phrase(self, key: str, **values: object) -> str:
        """Return a fixed phrase in the sender's language."""
        return languages.phrase(self.language, key, **values)

    def typed(self, command: str, words: str) -> str:
        """Write a command with its words, and a colon if they would else be read as a question."""
        may_mislead = words and self.message.first_word_commands and command in ARGUMENTS
        colon = ":" if may_mislead and not re.fullmatch(ARGUMENTS[command], words) else ""
        return f"{self.spell(command)}{colon} {words}".strip()

    def spell(self, command: str) -> str:
        """Write a command as it is typed in this chat."""
        return self.outbox.channel.spell(command, private=self.message.private)

    async def replied_job(self) -> JobRow | None:
        """Return the job whose message this one replies to."""
        message = self.message
        if not message.replies_to:
            return None
        chat = message.place.chat
        return await jobs.of_post(self.db, message.conversation, chat, message.replies_to)

    async def rerouted_job(self) -> JobRow | None:
        """Return the job of this thread, if it was asked elsewhere and answered here."""
        message = self.message
        if not (message.private and message.place.thread):
            return None
        return await jobs.rerouted(
            self.db, message.sender, message.place.chat, message.place.thread
        )

    async def pressed_job(self) -> JobRow | None:
        """Return the job that a button names, if it is theirs to see: a client can name any."""
        message = self.message
        job = await jobs.get(self.db, self.intent.text)
        if job is None or job.platform != self.outbox.channel.name:
            return None
        # An answer that could not be posted went to its asker's private chat.
        own = job.sender == message.sender and message.private
        return job if own or job.conversation == message.conversation else None

    async def is_from_admin(self) -> bool:
        message = self.message
        if message.sender.lower() in self.config.admins:
            return True
        try:
            return await self.outbox.channel.is_admin(message.place, message.sender)
        except ChatError:
            return False

    async def do(
        self, kind: Kind, text: str = "", numbers: Sequence[int] = (), files: Sequence[Path] = ()
    ) -> None:
        """Carry out a command through the action that plain words would lead to."""
        action = Action(kind=kind, language=self.language, text=text, numbers=tuple(numbers))
        await self.act(action, files)

    async def act(self, action: Action, files: Sequence[Path] = ()) -> None:
        """Carry out an action that starts no run, and reply. Raises UsageError."""
        async with self.billed(action.kind in READ_BY_MODEL) as (config, bill):
            arguments = config, action, self.words, files, [self.handled], bill
            response = await asyncio.to_thread(assistant.act, *arguments)
        if response:
            response = response._replace(document=response.document.plus(self.intent.note))
            await self.answer(answers.for_response(response, action.language))

    @asynccontextmanager
    async def billed(self, may_ask_model: bool = True) -> AsyncIterator[tuple[Config, Bill]]:
        """Give settings, with no model if the caps are spent, and charge the bill afterwards."""
        config, bill, caps = self.config, Bill(), self.runner.caps
        if may_ask_model and not await caps.allow(self.person):
            config = config.model_copy(update={"openai_api_key": None, "openai_base_url": None})
        try:
            yield config, bill
        finally:
            if bill.usage.model_calls:
                await caps.add_message(new_id(), self.person, bill.usage.cost_usd, 0)

    async def remove_buttons(self) -> None:
        """Take the buttons away from the message whose button was pressed."""
        if self.message.press and self.message.press.message_id:
            await self.outbox.remove_buttons(self.message.place, self.message.press.message_id)

    async def say(self, words: str, job_id: str) -> None:
        """Post words for all to see, as one of a job's messages."""
        item = OutboxItem(
            place=self.message.place, parts=self.outbox.parts(literal(words)), job_id=job_id
        )
        await self.outbox.send(self.message.conversation, item)

    async def reply(self, words: str, *buttons: Button) -> None:
        await self.answer(Reply(literal(words), buttons))

    async def answer(self, reply: Reply, job_id: str | None = None) -> None:
        """Send a reply: to the sender alone where the platform can, unless it is a file."""
        message = self.message
        place: Place = message.place if reply.file_name else message.aside or message.place
        item = OutboxItem(
            place=place,
            parts=self.outbox.parts(reply.text, reply.buttons),
            file_name=reply.file_name,
            job_id=job_id,
            fallback=message.sender if reply.file_name and not message.private else None,
        )
        await self.outbox.send(message.conversation, item, reply.file)
