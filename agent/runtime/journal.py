"""A run's record of its outside calls. Resuming a run is running it again against this record.

A result or a lasting failure answers its request for the whole run. A passing failure answers it
only in the round of research in which it happened: a later round tries again, and a resumed run
meets the failure and the recovery where it met them the first time.
"""

import hashlib
import json
import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple, cast

from twosource.agent.errors import Stopped
from twosource.agent.runtime.budget import Amount, Budget
from twosource.agent.schema import Usage
from twosource.integrations.errors import Cause, ServiceError
from twosource.integrations.pages import Page
from twosource.storage import Database, StorageError, journal, sources
from twosource.storage.journal import Entry

log = logging.getLogger(__name__)

Kind = Literal["model", "search", "page", "index", "code", "choice", "note"]
CALLS = ("model", "search", "page", "index", "code")
UNANSWERED = "It was left unanswered, so its cost is an estimate."


class Round(NamedTuple):
    """How far a branch of the run has come."""

    number: int = 0
    branch: str = ""


NO_ROUND = Round(-1)  # for an entry that is only billed, and never replayed


class Journal:
    def __init__(self, db: Database, run_id: str, budget: Budget) -> None:
        self._db = db
        self._run_id = run_id
        self._budget = budget
        self._lock = threading.Lock()
        self._writing = threading.Lock()
        self._closed = False
        self._entries: list[Entry] = []
        self._answers: dict[str, Future[Entry]] = {}
        self._failures: defaultdict[tuple[str, str], dict[int, Entry]] = defaultdict(dict)
        self._awaited: dict[str, Entry] = {}
        self.pages = {
            row.url: Page(**json.loads(row.details), text=row.text)
            for row in db.wait(sources.of_run(db, run_id))
        }
        self._load(db.wait(journal.entries(db, run_id)))

    def _load(self, entries: list[Entry]) -> None:
        """A failure that no paid answer came after gets another chance: nothing rests on it."""
        answered = (n for n, e in enumerate(entries) if e.kind == "model" and not e.failure)
        last_answer = max(answered, default=-1)
        for position, entry in enumerate(entries):
            self._count(entry)
            key, round_ = _split(entry.key)
            if entry.failure and (round_ or entry.kind == "model") and position > last_answer:
                continue
            if round_:
                self._failures[key, round_.branch][round_.number] = entry
            else:
                self._answers[key] = Future()
                self._answers[key].set_result(entry)

    def once(
        self,
        kind: Kind,
        label: str,
        request: str,
        call: Callable[[Entry], Entry],
        round_: Round = Round(),  # noqa: B008 - a tuple
    ) -> str:
        """The recorded result of a request. Only its first asker makes the call.

        `call` gets a blank entry, and fills in and records it. A recorded failure is raised again.
        """
        key = _key(kind, request)
        with self._lock:
            if failed := self._failure_in(key, round_):
                raise _error(failed)
            is_first = key not in self._answers
            answer = self._answers.setdefault(key, Future())
        if is_first:
            self._settle(answer, call, Entry(key, kind, label, "", started_at=time.time()))
        entry = answer.result()
        if not entry.failure:
            return entry.result
        if _split(entry.key)[1] not in (None, round_):  # it shared another round's call
            shared = Entry(key, "choice", label, entry.result, entry.failure)
            self.record(shared._replace(started_at=time.time()), round_)
        raise _error(entry)

    def _settle(self, answer: Future[Entry], call: Callable[[Entry], Entry], blank: Entry) -> None:
        try:
            entry = call(blank)
        except BaseException as error:  # noqa: BLE001 - raised again by `result()`
            with self._lock:
                del self._answers[blank.key]
            answer.set_exception(error)
        else:
            if entry.key != blank.key:  # a passing failure
                with self._lock:
                    del self._answers[blank.key]
            answer.set_result(entry)

    def _failure_in(self, key: str, round_: Round) -> Entry | None:
        failures = self._failures.get((key, round_.branch), {})
        return next((failures[n] for n in sorted(failures) if n >= round_.number), None)

    def record(self, entry: Entry, round_: Round | None = None) -> Entry:
        """Store an entry and count its cost. With a round, it is a failure only for that round."""
        with self._writing:
            return self._record(entry, round_)

    def _record(self, entry: Entry, round_: Round | None) -> Entry:
        key = entry.key
        self._awaited.pop(key, None)
        entry = entry._replace(
            key=f"{key}@{round_.number}@{round_.branch}" if round_ else key,
            seconds=time.time() - entry.started_at,
        )
        self._store(journal.append(self._db, self._run_id, entry))
        self._count(entry)
        if round_:
            with self._lock:
                self._failures[key, round_.branch][round_.number] = entry
        return entry

    @contextmanager
    def awaiting(self, estimate: Entry) -> Iterator[None]:
        """Send a paid call inside this. If the run ends before its entry, `estimate` is billed."""
        self._awaited[estimate.key] = estimate
        try:
            yield
        except BaseException:
            self._awaited.pop(estimate.key, None)
            raise

    def choice(self, label: str, among: list[str], choose: Callable[[], list[str]]) -> list[str]:
        """Record a choice that depends on timing, so that a resumed run makes the same one."""

        def call(entry: Entry) -> Entry:
            return self.record(entry._replace(result=json.dumps(choose())))

        return list(json.loads(self.once("choice", label, json.dumps([label, among]), call)))

    def note(self, label: str, text: str) -> None:
        """Write a line to the run's log."""
        self.once("note", label, label + text, lambda new: self.record(new._replace(result=text)))

    def keep(self, page: Page) -> Page:
        """Store a page as evidence. If the run has read its URL before, that reading stands."""
        with self._writing:
            if page.url not in self.pages:
                row = sources.PageRow(page.url, page.model_dump_json(exclude={"text"}), page.text)
                self._store(sources.save(self._db, self._run_id, row))
                self.pages[page.url] = page
            return self.pages[page.url]

    def cost_under(self, prefix: str) -> float:
        """What the calls whose labels start so have cost, also before a restart."""
        return sum(e.cost_usd or 0 for e in self._entries if e.label.startswith(prefix))

    def usage(self) -> Usage:
        """Only calls that succeeded are counted, but all add their tokens and cost."""
        entries = list(self._entries)
        done = [entry for entry in entries if not entry.failure]
        costs = [entry.cost_usd for entry in entries]
        return Usage(
            model_calls=sum(entry.kind == "model" for entry in done),
            input_tokens=sum(entry.input_tokens for entry in entries),
            output_tokens=sum(entry.output_tokens for entry in entries),
            searches=sum(entry.kind == "search" for entry in done),
            pages_read=len({e.result for e in done if e.kind == "page" or e.label == "file"}),
            cost_usd=None if None in costs else round(sum(filter(None, costs)), 9),
            seconds=round(self._budget.elapsed, 2),
        )

    def close(self) -> None:
        """Bill the calls that are still unanswered. From now on a straggler's result is dropped."""
        with self._writing:
            try:
                for entry in [] if self._closed else list(self._awaited.values()):
                    self._record(entry._replace(result=UNANSWERED, failure="timeout"), NO_ROUND)
            except StorageError as error:  # must not hide why the run ended
                log.warning("run %s: its unanswered calls were not stored: %s", self._run_id, error)
            finally:
                self._closed = True

    def _store(self, query: Coroutine[Any, Any, None]) -> None:
        if self._closed:
            query.close()
            raise Stopped
        self._db.wait(query)

    def _count(self, entry: Entry) -> None:
        self._entries.append(entry)
        tokens = entry.input_tokens + entry.output_tokens
        self._budget.spend(Amount(entry.kind in CALLS, tokens, entry.cost_usd or 0))


def _key(kind: Kind, request: str) -> str:
    return hashlib.sha256(f"{kind}\n{request}".encode()).hexdigest()[:32]


def _split(stored_key: str) -> tuple[str, Round | None]:
    """The request's key, and the round if the entry is a passing failure."""
    key, *rest = stored_key.split("@", 2)
    return key, Round(int(rest[0]), rest[1]) if rest else None


def _error(entry: Entry) -> ServiceError:
    return ServiceError(cast(Cause, entry.failure), entry.result)
