"""What is asked for: all that it takes to start a run, or to start it again after a crash."""

import uuid
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, field_serializer


class Understanding(BaseModel, frozen=True):
    """What the router made of a message, so that its run needs no planning call."""

    question: str  # standing alone
    language: str
    scope: Literal["fact", "broad", "dig", "summary"] | None = None  # None leaves it to the planner
    queries: tuple[str, ...] = ()
    avoid: tuple[str, ...] = ()  # the sites behind an answer that the asker has objected to


class RunSpec(BaseModel, frozen=True):
    id: str
    question: str  # as it was typed
    method: str | None = None
    conversation: str
    follows: str | None = None  # the run before it, if it may be a follow-up
    files: tuple[Path, ...] = ()
    files_optional: bool = False  # the question stands even if none of its files can be read
    unfetched: tuple[str, ...] = ()  # why a file that came with it is not among them
    context: str = ""  # quoted, forwarded or thread text, read like a file
    understanding: Understanding | None = None
    ask_first: bool = False  # show a deep run's plan before any research
    edits: tuple[str, ...] = ()  # what the user asked to change in that plan
    watch: int | None = None  # the number of the conversation's watch that it is a run of
    most_usd: float | None = None  # what is left of that watch's monthly cap

    @field_serializer("files", when_used="json")
    def _with_slashes(self, files: tuple[Path, ...]) -> list[str]:
        """Write paths so that a data folder from Windows opens elsewhere."""
        return [path.as_posix() for path in files]

    def replace(self, **changes: object) -> Self:
        return self.model_validate(dict(self) | changes)


def new_id() -> str:
    return uuid.uuid4().hex[:12]
