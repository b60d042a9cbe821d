"""What every step of a run is handed."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from twosource.agent.config import Config, Tier
from twosource.agent.evidence.facts import Assessment
from twosource.agent.runtime.budget import Budget
from twosource.agent.runtime.gateway import Gateway
from twosource.agent.runtime.journal import Journal
from twosource.agent.runtime.log import RunLog
from twosource.agent.runtime.spec import RunSpec
from twosource.agent.text import languages
from twosource.integrations.pages import Page
from twosource.integrations.reranker.loader import Loader
from twosource.storage import Database


class Earlier(NamedTuple):
    """What a follow-up takes over from the run before it."""

    pages: Sequence[Page] = ()
    assessment: Assessment | None = None  # its stored facts
    answer: str = ""  # its words
    typed: str = ""  # the questions before it, in the user's own words
    is_private: bool = False  # the question has words from an upload, so it is not searched
    result: str = ""  # its report, if that came from a spreadsheet


@dataclass(frozen=True)
class Run:
    """`spec` is what was asked, `gateway` the way out, and `log` what the report must say."""

    spec: RunSpec
    gateway: Gateway
    log: RunLog
    config: Config
    db: Database
    budget: Budget
    journal: Journal
    is_stopped: Callable[[], bool]
    today: date
    question: str  # a follow-up's is made to stand alone
    reranker: Loader | None = None
    notes: Sequence[str] = ()
    files: Sequence[Page] = ()
    tables: Sequence[Path] = ()
    unread: Sequence[str] = ()  # for each file that was left out, its name and the cause
    earlier: Earlier = Earlier()  # noqa: RUF009 - it is immutable
    guidance: str = ""  # for every prompt of a branch
    tier: Tier | None = None  # for a branch's readers or writers, if not the usual one

    @property
    def typed(self) -> str:
        """The user's own words in this conversation, without any model's rewording."""
        return f"{self.spec.question}\n{self.earlier.typed}"

    @property
    def given(self) -> str:
        """The text whose figures an answer may repeat and compute with. No model wrote it."""
        return "\n".join([self.typed, *self.notes, str(self.today)])

    def replace(self, **changes: Any) -> "Run":
        return dataclasses.replace(self, **changes)

    def branch(self, name: str, money: float, tier: Tier, guidance: str) -> "Run":
        """Return one researcher's part of the run, with its own budget and without the notes."""
        gateway = self.gateway.branch(name, money)
        return self.replace(gateway=gateway, notes=(), tier=tier, guidance=guidance)

    def settle_language(self, said: str = "") -> None:
        """Take the question's language for the reader's. `said` is what a model took it for."""
        found = languages.named(languages.of_text(self.question, said))
        self.log.language = found or self.log.language

    def phrase(self, key: str, **values: object) -> str:
        return languages.phrase(self.log.language, key, **values)
