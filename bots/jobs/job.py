"""A question from chat, with all that is needed to answer it after a restart."""

from dataclasses import dataclass
from typing import Literal, Self

from pydantic import BaseModel

from twosource.agent.runtime.spec import RunSpec
from twosource.agent.schema import Status
from twosource.agent.text import languages
from twosource.bots.channel import Attachment, Place
from twosource.storage import Database, jobs
from twosource.storage.db import Statement
from twosource.storage.jobs import JobRow

QUESTION_CHARS = 200
HEARD_CHARS = 1500

Ending = Status | Literal["planned"]


class JobDetails(BaseModel):
    """The JSON in a job's row."""

    version: Literal[2] = 2
    spec: RunSpec  # its files are relative to the data folder
    note: str = ""  # how the message was read
    attachments: list[Attachment] = []  # not downloaded yet
    heard: bool = False
    language: str = ""  # the asker's, where it is known
    deserves_report: bool = False  # deep research is offered under the answer
    is_scheduled: bool = False  # a watch's run that nobody waits for, so it shows no progress
    editor: str | None = None  # who has pressed Edit, and is yet to say what
    place: Place
    aside: Place | None = None
    private: bool
    progress_id: str | None = None
    journalled: int = 0  # how many results the run had when it last started
    ending: Ending | None = None


@dataclass
class Job:
    row: JobRow
    details: JobDetails

    @classmethod
    def load(cls, row: JobRow) -> Self:
        return cls(row, JobDetails.model_validate_json(row.details))

    @property
    def id(self) -> str:
        return self.row.id

    @property
    def person(self) -> str:
        return person(self.row.platform, self.row.sender)

    @property
    def spec(self) -> RunSpec:
        return self.details.spec

    @property
    def question(self) -> str:
        """Its question, standing alone where a model has made it so."""
        return (self.spec.understanding or self.spec).question

    @property
    def language(self) -> str:
        """The asker's language. A voice note's words may have come since the job was stored."""
        spec, said = self.spec, self.details.language
        if spec.understanding:
            return said or spec.understanding.language
        return languages.of_message(spec.question, said)

    def amend(self, **changes: object) -> None:
        """Change fields of the spec. They are stored with the job's next save."""
        self.details.spec = self.spec.replace(**changes)

    def stored(self) -> JobRow:
        return self.row._replace(details=self.details.model_dump_json())

    async def save(self, db: Database, *also: Statement) -> None:
        await jobs.save(db, self.stored(), *also)

    async def conversation(self, db: Database) -> str:
        """Return the conversation's key as it is now: a chat can move during a run."""
        return (await jobs.get(db, self.id) or self.row).conversation

    def heading(self, question: str) -> str:
        """Return the lines above the status in the progress message, for a redacted question."""
        details, words = self.details, " ".join(question.split())
        most = HEARD_CHARS if details.heard else QUESTION_CHARS
        quoted = f"“{words[:most]}{'…' if len(words) > most else ''}”" if words else "A voice note"
        names = ", ".join(path.name for path in self.spec.files)
        lines = (f"I heard: {quoted}" if details.heard else quoted, names and f"With {names}")
        return "\n".join(filter(None, (*lines, details.note)))


def person(platform: str, sender: str) -> str:
    return f"{platform}:{sender}"
