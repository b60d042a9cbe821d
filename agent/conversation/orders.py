"""An order is all that it takes to start a run, or to start it again after a crash."""

import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from twosource.agent import methods
from twosource.agent.config import Config
from twosource.agent.conversation.questions import validate_question
from twosource.storage import Database, notes, runs

MOST_NOTES, NOTES_CHARS = 30, 2000
# These shape a run's requests, which must stay the same for the journal to answer them.
FROZEN_SETTINGS = {
    "model", "fast_model", "passage_chars", "context_tokens", "researcher", "max_rounds",
    "only_domains", "skip_domains", "budget_usd", "max_steps", "max_tokens", "max_seconds",
    "today", "pages_a_brief",
}  # fmt: skip
LIMITS = ("budget_usd", "max_steps", "max_tokens", "max_seconds")
DEEP_FACTOR = 4  # a deep run gets this many times each limit that the user has not set


class Order(BaseModel, frozen=True):
    id: str
    question: str
    method: str | None = None
    conversation: str
    follows: str | None = None  # the run before it, if it may be a follow-up
    files: tuple[Path, ...] = ()
    ask_first: bool = False  # show a deep run's plan before any research
    edits: tuple[str, ...] = ()  # what the user asked to change in it


class Frozen(BaseModel, frozen=True):
    settings: dict[str, Any] = {}
    notes: list[str] = []

    def applied_to(self, config: Config) -> Config:
        if self.settings == config.model_dump(mode="json", include=FROZEN_SETTINGS):
            return config
        return Config(**config.model_dump() | self.settings)


def new_id() -> str:
    return uuid.uuid4().hex[:12]


def budget_for(config: Config, method: str | None) -> float:
    """The most that a run by this method may cost. Raises UsageError for a wrong method."""
    return config.budget_usd * _factor(config, methods.choose(config, method), "budget_usd")


def _factor(config: Config, method: str, limit: str) -> int:
    return DEEP_FACTOR if methods.is_deep(method) and limit not in config.model_fields_set else 1


def new_row(config: Config, db: Database, order: Order, has_tables: bool) -> runs.RunRow:
    """Raises UsageError for a wrong question or method."""
    method = methods.choose(config, order.method, has_tables)
    settings = config.model_dump(mode="json", include=FROZEN_SETTINGS)
    for limit in LIMITS:
        settings[limit] *= _factor(config, method, limit)
    frozen = Frozen(settings=settings, notes=_notes(db, order))
    return runs.RunRow(
        id=order.id,
        conversation=order.conversation,
        question=validate_question(order.question),
        method=method,
        created_at=datetime.now(UTC),
        frozen=frozen.model_dump_json(),
    )


def _notes(db: Database, order: Order) -> list[str]:
    """As many remembered notes as fit a prompt: those about the question, then the newest."""
    about = db.wait(notes.search(db, order.conversation, order.question, MOST_NOTES // 3))
    newest = db.wait(notes.latest(db, order.conversation, MOST_NOTES))
    chosen, room = [], NOTES_CHARS
    for note in dict.fromkeys(about + newest):
        if note.kind == "remembered" and len(note.text) <= room:
            chosen.append(note)
            room -= len(note.text)
    return [" ".join(note.text.split()) for note in sorted(chosen)]
