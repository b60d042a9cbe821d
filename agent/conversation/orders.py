"""An order is all that it takes to start a run, or to start it again after a crash."""

from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel

from twosource.agent import methods
from twosource.agent.config import Config
from twosource.agent.conversation.questions import validate_question
from twosource.agent.runtime.spec import RunSpec
from twosource.agent.runtime.spec import new_id as new_id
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


Order = RunSpec


class Frozen(BaseModel, frozen=True):
    version: int = 1
    settings: dict[str, Any] = {}
    notes: list[str] = []

    def applied_to(self, config: Config) -> Config:
        if self.settings == config.model_dump(mode="json", include=FROZEN_SETTINGS):
            return config
        return Config(**config.model_dump() | self.settings)


def budget_for(config: Config, method: str | None) -> float:
    """The most that a run by this method may cost. Raises UsageError for a wrong method."""
    return config.budget_usd * _factor(config, methods.choose(config, method), "budget_usd")


def _factor(config: Config, method: str, limit: str) -> int:
    return DEEP_FACTOR if methods.is_deep(method) and limit not in config.model_fields_set else 1


def new_row(config: Config, db: Database, spec: RunSpec, has_tables: bool) -> runs.RunRow:
    """Raises UsageError for a wrong question or method."""
    method = methods.choose(config, spec.method, has_tables)
    settings = config.model_dump(mode="json", include=FROZEN_SETTINGS)
    for limit in LIMITS:
        settings[limit] *= _factor(config, method, limit)
    frozen = Frozen(settings=settings, notes=_notes(db, spec))
    return runs.RunRow(
        id=spec.id,
        conversation=spec.conversation,
        question=validate_question(spec.question),
        method=method,
        created_at=datetime.now(UTC),
        frozen=frozen.model_dump_json(),
    )


def _notes(db: Database, spec: RunSpec) -> list[str]:
    """As many remembered notes as fit a prompt: those about the question, then the newest."""
    about = db.wait(notes.search(db, spec.conversation, spec.question, MOST_NOTES // 3))
    newest = db.wait(notes.latest(db, spec.conversation, MOST_NOTES))
    chosen, room = [], NOTES_CHARS
    for note in dict.fromkeys(about + newest):
        if note.kind == "remembered" and len(note.text) <= room:
            chosen.append(note)
            room -= len(note.text)
    return [" ".join(note.text.split()) for note in sorted(chosen)]
