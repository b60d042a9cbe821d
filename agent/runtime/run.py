"""The state of one run, which its steps share."""

import copy
import logging
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from twosource.agent.config import Config, Tier
from twosource.agent.evidence.findings import Answer, Finding, Quote
from twosource.agent.runtime.budget import Amount, Budget
from twosource.agent.runtime.events import Listener, Progress, Step
from twosource.agent.runtime.gateway import Gateway
from twosource.agent.runtime.journal import Journal
from twosource.agent.runtime.wiring import Services
from twosource.agent.schema import Rejected, Status
from twosource.agent.text import languages
from twosource.integrations.errors import ServiceError
from twosource.integrations.pages import Page
from twosource.integrations.reranker import Reranker
from twosource.skills import Library, load
from twosource.storage import Database
from twosource.storage.runs import RunRow

log = logging.getLogger(__name__)

GRAVITY: tuple[Status, ...] = ("complete", "partial", "failed", "stopped")
BY_KEYWORDS = "Passages were ranked by keywords instead."


class Earlier(NamedTuple):
    """What a follow-up takes over from the run before it."""

    pages: Sequence[Page] = ()
    numbers: Mapping[str, int] = {}  # citation numbers, by URL
    is_private: bool = False  # the question has words from an upload, so it is not searched
    result: str = ""  # its report, if that came from a spreadsheet


@dataclass
class _State:
    """The values that change during a run, kept apart so that its branches share them."""

    method: str
    status: Status = "complete"
    step: Step = "searching"
    room: float = 1.0


class Run:
    """Steps reach the outside through `gateway`, and leave here what the report must say."""

    def __init__(
        self,
        config: Config,
        services: Services,
        db: Database,
        row: RunRow,
        is_stopped: Callable[[], bool],
        on_event: Listener | None,
    ) -> None:
        self.config = config
        self.db = db
        self.id = row.id
        self.conversation = row.conversation
        self.asked = row.question
        self.question = row.question  # for a follow-up, it is then made to stand alone
        self.today: date = config.today or row.created_at.date()
        cap = Amount(config.max_steps, config.max_tokens, config.budget_usd)
        self.budget = Budget(cap, config.max_seconds)
        self.journal = Journal(db, row.id, self.budget)
        self.gateway = Gateway(config, services, self.budget, self.journal, is_stopped)

        self.language = languages.ENGLISH  # the reader's, once a model has named it
        self.guidance = ""  # for every prompt of a branch
        self.tier: Tier | None = None  # for a branch's readers or writers, if not the usual one
        self.needs_approval = False
        self.plan_edits: Sequence[str] = ()
        self.notices: list[str] = [services.notice] if services.notice else []
        self.earlier = Earlier()
        self.notes: list[str] = []
        self.files: list[Page] = []
        self.tables: list[Path] = []
        self.has_history = False  # it comes after another run, and not as a fresh start
        self.queries: list[str] = []
        self.verified: list[Finding] = []  # as they come, so that a stopped run can offer them
        self.found: list[str] = []  # early results, for the progress display
        self.salvage: Callable[[], Answer] | None = None  # if a method has more to offer than those
        self.rejected: list[Rejected] = []

        self._barred: list[Quote] = []
        self._reranker = services.reranker
        self.is_stopped = is_stopped
        self._on_event = on_event
        self._state = _State(row.method)
        self._lock = threading.RLock()

    @property
    def method(self) -> str:
        return self._state.method

    @property
    def status(self) -> Status:
        return self._state.status

    @property
    def room(self) -> float:
        """The share of a full-sized prompt that the model has turned out to take."""
        return self._state.room

    def switch_to(self, method: str) -> None:
        self._state.method = method

    def settle_language(self, said: str = "") -> None:
        """The reader's language is the question's. `said` is what a model took it for."""
        self.language = languages.named(languages.of_text(self.question, said)) or self.language

    def shrink(self, room: float) -> None:
        self._state.room = min(self.room, room)

    def guided(self, guidance: str, tier: Tier | None = None) -> "Run":
        """The same run, with more to say in its prompts."""
        run = copy.copy(self)
        run.guidance, run.tier = guidance, tier
        return run

    def branch(self, name: str, money: float, tier: Tier, guidance: str) -> "Run":
        """One researcher's part of the run: with a budget of its own, and without the notes."""
        run = self.guided(guidance, tier)
        run.gateway, run.notes = self.gateway.branch(name, money), []
        return run

    @cached_property
    def skills(self) -> Library:
        """Read afresh for each run, so that a new file needs no restart."""
        library = load(self.config.skills_dir)
        for warning in library.warnings:
            log.warning("run %s: %s", self.id, warning)
        return library

    def phrase(self, key: str, **values: object) -> str:
        return languages.phrase(self.language, key, **values)

    def notice(self, sentence: str, status: Status = "complete") -> None:
        """Tell the reader something about the run itself, and lower its status to match."""
        with self._lock:
            if sentence and sentence not in self.notices:
                self.notices.append(sentence)
            self._state.status = max(self.status, status, key=GRAVITY.index)

    def reranker(self) -> Reranker | None:
        """The ranking model, unless it is off or cannot be had in half of the time left."""
        if self._reranker is None:
            return None
        seconds = (self.config.max_seconds - self.budget.elapsed) / 2
        try:
            return self._reranker.get(seconds, self.is_stopped)
        except ServiceError as error:
            self.notice(f"{error} {BY_KEYWORDS}")
            return None

    def bar(self, findings: Collection[Finding]) -> None:
        """Take verified findings back. Their quotes can no longer support anything."""
        texts = {finding.text for finding in findings}
        self.verified[:] = [finding for finding in self.verified if finding.text not in texts]
        self._barred += [finding.quotes[0] for finding in findings]

    def is_barred(self, quote: Quote) -> bool:
        return any(
            each.page.url == quote.page.url and each.start < quote.end and quote.start < each.end
            for each in self._barred
        )

    def reject(self, text: str, reason: str) -> None:
        self.rejected.append(Rejected(text=text, reason=reason))
        self.progress()

    def progress(self, step: Step | None = None) -> None:
        if self._on_event is None or self.is_stopped():
            return
        with self._lock:
            self._state.step = step or self._state.step
            usage = self.journal.usage()
            event = Progress(
                run_id=self.id,
                step=self._state.step,
                searches=usage.searches,
                pages_read=usage.pages_read,
                claims_checked=len(self.verified) + len(self.rejected),
                cost_usd=usage.cost_usd,
                found=tuple(self.found),
            )
            try:
                self._on_event(event)
            except Exception:  # a broken progress display must not cost the answer
                log.exception("run %s: the progress listener failed", self.id)
