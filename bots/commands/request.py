"""One message from someone who is let in, with all that a command needs to act on it."""

from dataclasses import dataclass

from twosource.agent import Config
from twosource.bots.channel import Button, ChatError, Incoming, Place
from twosource.bots.channel.text import literal
from twosource.bots.commands.intent import Intent
from twosource.bots.delivery.outbox import Letter, Outbox
from twosource.bots.jobs.answers import Piece
from twosource.bots.jobs.runner import Runner
from twosource.storage import Database, jobs
from twosource.storage.jobs import JobRow


@dataclass(frozen=True)
class Request:
    config: Config
    db: Database
    runner: Runner
    outbox: Outbox
    message: Incoming
    meant: Intent

    @property
    def thread(self) -> str | None:
        """Where follow-ups share context. A Slack slash command is in no thread but its own."""
        return self.outbox.channel.after(self.message.place, self.message.key).thread

    def spelled(self, command: str) -> str:
        """A command as it is typed on this platform."""
        return f"/research {command}" if self.message.first_word_commands else f"/{command}"

    async def replied_to(self) -> JobRow | None:
        message = self.message
        if not message.replies_to:
            return None
        chat = message.place.chat
        return await jobs.of_post(self.db, message.conversation, chat, message.replies_to)

    async def rerouted(self) -> JobRow | None:
        """The job whose thread this is, if it was asked elsewhere and had to be answered here."""
        message = self.message
        if not (message.private and message.place.thread):
            return None
        return await jobs.rerouted(
            self.db, message.sender, message.place.chat, message.place.thread
        )

    async def pressed(self) -> JobRow | None:
        """The job that a button names. A client can name any, so it must be theirs to see."""
        message = self.message
        job = await jobs.get(self.db, self.meant.text)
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

    async def say(self, words: str, job_id: str) -> None:
        """For all to see, as one of a job's messages."""
        letter = Letter(
            place=self.message.place, parts=self.outbox.parts(literal(words)), job_id=job_id
        )
        await self.outbox.send(self.message.conversation, letter)

    async def reply(self, words: str, *buttons: Button) -> None:
        await self.answer(Piece(literal(words), buttons))

    async def answer(self, piece: Piece, job_id: str | None = None) -> None:
        """To the sender alone where the platform can do that, but a file needs a real message."""
        message = self.message
        place: Place = message.place if piece.file_name else message.aside or message.place
        letter = Letter(
            place=place,
            parts=self.outbox.parts(piece.text, piece.buttons),
            file_name=piece.file_name,
            job_id=job_id,
            fallback=message.sender if piece.file_name and not message.private else None,
        )
        await self.outbox.send(message.conversation, letter, piece.file)
