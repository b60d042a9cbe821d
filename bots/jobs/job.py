"""A question from chat, with all that is needed to answer it after a restart."""

from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Self

from pydantic import BaseModel

from twosource.bots.channel import Attachment, Place
from twosource.storage import Database, jobs
from twosource.storage.db import Statement
from twosource.storage.jobs import JobRow

QUESTION_CHARS = 200
HEARD_CHARS = 1500


class Details(BaseModel):
    question: str
    method: str | None = None
    follows: str | None = None
    note: str = ""  # how the message was read
    attachments: list[Attachment] = []  # not downloaded yet
    files: list[str] = []  # within the data folder
    heard: bool = False
    approved: bool = False  # a deep run's plan
    edits: list[str] = []
    editor: str | None = None  # who has pressed Edit, and is yet to say what
    place: Place
    aside: Place | None = None
    private: bool
    progress_id: str | None = None
    ending: str = ""  # the progress message's last status


@dataclass
class Job:
    row: JobRow
    details: Details

    @classmethod
    def load(cls, row: JobRow) -> Self:
        return cls(row, Details.model_validate_json(row.details))

    @property
    def id(self) -> str:
        return self.row.id

    @property
    def person(self) -> str:
        return person(self.row.platform, self.row.sender)

    def stored(self) -> JobRow:
        return self.row._replace(details=self.details.model_dump_json())

    async def save(self, db: Database, *also: Statement) -> None:
        await jobs.save(db, self.stored(), *also)

    async def conversation(self, db: Database) -> str:
        """As it is now: a chat can move while its question waits or runs."""
        return (await jobs.get(db, self.id) or self.row).conversation

    def heading(self, question: str) -> str:
        """What the progress message says above the status, given the question as it may show."""
        details, words = self.details, " ".join(question.split())
        most = HEARD_CHARS if details.heard else QUESTION_CHARS
        quoted = f"“{words[:most]}{'…' if len(words) > most else ''}”" if words else "A voice note"
        names = ", ".join(PurePosixPath(path).name for path in details.files)
        lines = (f"I heard: {quoted}" if details.heard else quoted, names and f"With {names}")
        return "\n".join(filter(None, (*lines, details.note)))


def person(platform: str, sender: str) -> str:
    return f"{platform}:{sender}"
