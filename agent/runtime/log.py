"""What a run's threads leave for its report, and the progress that they announce."""

import logging
import threading
from collections.abc import Callable

from twosource.agent.evidence.findings import Finding
from twosource.agent.report.answer import Answer
from twosource.agent.runtime.events import Listener, Progress, Step
from twosource.agent.schema import Rejected, Status, Usage
from twosource.agent.text import languages

logger = logging.getLogger(__name__)

GRAVITY: tuple[Status, ...] = ("complete", "partial", "failed", "stopped")


class RunLog:
    """The only part of a run that changes. All its branches share it."""

    def __init__(
        self, run_id: str, method: str, usage: Callable[[], Usage], on_event: Listener
    ) -> None:
        self.method = method  # the one that makes the answer
        self.status: Status = "complete"
        self.language = languages.ENGLISH  # the reader's
        self.notices: list[str] = []
        # These two are shown only if the question ends up not fully answered.
        self.excuses: list[str] = []  # failures, which then make the report partial
        self.caveats: list[str] = []
        self.queries: list[str] = []
        self.findings: list[Finding] = []  # as they come, so that a stopped run can offer them
        self.rejected: list[Rejected] = []
        self.previews: list[str] = []  # early results, for the progress display
        self.salvage: Callable[[], Answer] | None = None  # if a method has more than findings
        self.room = 1.0  # the share of a full-sized prompt that the model has turned out to take
        self._run_id = run_id
        self._usage = usage
        self._on_event = on_event
        self._step: Step = "searching"
        self._accepted = 0
        self._lock = threading.RLock()

    def notice(self, sentence: str, status: Status = "complete", *, first: bool = False) -> None:
        """Tell the reader something about the run itself, and lower its status to match."""
        with self._lock:
            if sentence and sentence not in self.notices:
                self.notices.insert(0 if first else len(self.notices), sentence)
            self.status = max(self.status, status, key=GRAVITY.index)

    def excuse(self, sentence: str) -> None:
        """Note a failure that the reader hears of only if the answer falls short."""
        with self._lock:
            if sentence not in self.excuses:
                self.excuses.append(sentence)

    def caveat(self, sentence: str) -> None:
        with self._lock:
            if sentence not in self.caveats:
                self.caveats.append(sentence)

    def accept(self, count: int = 1) -> None:
        with self._lock:
            self._accepted += count

    def reject(self, text: str, reason: str) -> None:
        self.rejected.append(Rejected(text=text, reason=reason))
        self.progress()

    def progress(self, step: Step | None = None) -> None:
        with self._lock:
            self._step = step or self._step
            usage = self._usage()
            event = Progress(
                run_id=self._run_id,
                step=self._step,
                searches=usage.searches,
                pages_read=usage.pages_read,
                claims_checked=self._accepted + len(self.rejected),
                cost_usd=usage.cost_usd,
                found=tuple(self.previews),
            )
            try:
                self._on_event(event)
            except Exception:  # a broken progress display must not cost the answer
                logger.exception("run %s: the progress listener failed", self._run_id)
