"""A run's record of its outside calls. Resuming a run is running it again against this record."""

import hashlib
import json
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, Literal, cast

from twosource.agent.errors import Stopped
from twosource.agent.runtime.budget import Amount, Budget
from twosource.agent.schema import Usage
from twosource.integrations.errors import Cause, ServiceError
from twosource.integrations.pages import Page
from twosource.storage import Database, journal, sources
from twosource.storage.journal import Entry

Kind = Literal["model", "search", "page", "index", "code", "choice", "note"]
CALLS = ("model", "search", "page", "index", "code")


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
        self.pages = {
            row.url: Page(**json.loads(row.details), text=row.text)
            for row in db.wait(sources.of_run(db, run_id))
        }
        for entry in db.wait(journal.entries(db, run_id)):
            self._count(entry)
            # A model that was down before a restart gets another chance.
            if not (entry.kind == "model" and entry.failure):
                self._answers[entry.key] = Future()
                self._answers[entry.key].set_result(entry)

    def once(self, kind: Kind, label: str, request: str, call: Callable[[Entry], Entry]) -> str:
        """The recorded result of a request. Only its first asker makes the call.

        `call` gets a blank entry, and fills in and records it. A recorded failure is raised again.
        """
        key = _key(kind, request)
        with self._lock:
            is_first = key not in self._answers
            answer = self._answers.setdefault(key, Future())
        if is_first:
            try:
                answer.set_result(call(Entry(key, kind, label, "", started_at=time.time())))
            except BaseException as error:  # noqa: BLE001 - raised again by `result()`
                with self._lock:
                    del self._answers[key]
                answer.set_exception(error)
        entry = answer.result()
        if entry.failure:
            raise ServiceError(cast(Cause, entry.failure), entry.result)
        return entry.result

    def record(self, entry: Entry) -> Entry:
        entry = entry._replace(seconds=time.time() - entry.started_at)
        with self._writing:
            self._store(journal.append(self._db, self._run_id, entry))
            self._count(entry)
        return entry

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

    def usage(self) -> Usage:
        done = [entry for entry in self._entries if not entry.failure]
        costs = [entry.cost_usd for entry in done]
        return Usage(
            model_calls=sum(entry.kind == "model" for entry in done),
            input_tokens=sum(entry.input_tokens for entry in done),
            output_tokens=sum(entry.output_tokens for entry in done),
            searches=sum(entry.kind == "search" for entry in done),
            pages_read=len({e.result for e in done if e.kind == "page" or e.label == "file"}),
            cost_usd=None if None in costs else round(sum(filter(None, costs)), 9),
            seconds=round(self._budget.elapsed, 2),
        )

    def close(self) -> None:
        """From now on a straggler's result is dropped."""
        with self._writing:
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
