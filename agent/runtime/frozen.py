"""The settings and notes that a run began with, which it must see again when it is resumed."""

from typing import Any

from pydantic import BaseModel

from twosource.agent.config import Config
from twosource.agent.runtime.spec import RunSpec
from twosource.storage import Database, notes

MOST_NOTES, NOTES_CHARS = 30, 2000
# These shape a run's requests, which must stay the same for the journal to answer them.
FROZEN_SETTINGS = {
    "model", "fast_model", "passage_chars", "context_tokens", "researcher", "max_rounds",
    "only_domains", "skip_domains", "budget_usd", "max_steps", "max_tokens", "max_seconds",
    "today", "pages_a_brief",
}  # fmt: skip
LIMITS = ("budget_usd", "max_steps", "max_tokens", "max_seconds")
DEEP_FACTOR = 4  # a deep run gets this many times each limit that the user has not set


class Frozen(BaseModel, frozen=True):
    version: int = 1
    settings: dict[str, Any] = {}
    notes: list[str] = []

    def applied_to(self, config: Config) -> Config:
        if self.settings == config.model_dump(mode="json", include=FROZEN_SETTINGS):
            return config
        return Config(**config.model_dump() | self.settings)


def freeze(config: Config, db: Database, spec: RunSpec, is_deep: bool) -> Frozen:
    settings = config.model_dump(mode="json", include=FROZEN_SETTINGS)
    for limit in LIMITS:
        settings[limit] *= factor(config, limit, is_deep)
    if spec.most_usd:
        settings["budget_usd"] = min(settings["budget_usd"], spec.most_usd)
    if spec.understanding:
        settings["skip_domains"] += spec.understanding.avoid
    return Frozen(settings=settings, notes=_notes(db, spec))


def factor(config: Config, limit: str, is_deep: bool) -> int:
    return DEEP_FACTOR if is_deep and limit not in config.model_fields_set else 1


def _notes(db: Database, spec: RunSpec) -> list[str]:
    """Return as many notes as fit a prompt: those about the question, then the newest."""
    about = db.wait(notes.search(db, spec.conversation, spec.question, MOST_NOTES // 3))
    newest = db.wait(notes.latest(db, spec.conversation, MOST_NOTES))
    chosen, room = [], NOTES_CHARS
    for note in dict.fromkeys(about + newest):
        if note.kind == "remembered" and len(note.text) <= room:
            chosen.append(note)
            room -= len(note.text)
    return [" ".join(note.text.split()) for note in sorted(chosen)]
