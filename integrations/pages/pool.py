"""Worker processes that parse, so that a parser's crash or hang costs one page and no more."""

import atexit
import json
import os
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import IO, Any, TypeVar, cast

from cachetools import cached
from pydantic import BaseModel

from twosource.integrations.attempts import Deadline
from twosource.integrations.errors import ServiceError
from twosource.integrations.pages import Page

M = TypeVar("M", bound=BaseModel)

# Not multiprocessing, which would import the user's main module again. -P keeps the current
# folder off the import path.
_COMMAND = (sys.executable, "-P", "-m", "twosource.integrations.parse_worker")
_INHERITED = ("PATH", "HOME", "SYSTEMROOT", "LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH")
_USUAL_WORKERS = 1  # starting one costs as much CPU as parsing ten pages
_BUSY_WORKERS = min(max(os.cpu_count() or 1, 2), 4)  # for many ordinary pages at once
_MAX_WORKERS = 12  # while slow pages hold all the others
_PATIENCE_SECONDS = 1.2  # of waiting for a busy worker, before another is started


@dataclass(frozen=True)
class Job:
    url: str
    title: str  # for content that states none
    content_type: str
    strip: bool = False  # take all of an HTML page's visible text, not its main text
    whole: bool = False  # the same, however little it is: a contact page may be three lines
    data_headers: Mapping[str, str] | None = None  # with these, take its data and not its text
    scan_pages: int = 0  # draw this many of a PDF's pages, and take no text


class Pool:
    """Thread-safe. Workers start on demand, or ahead of it with `warm`."""

    def __init__(self, command: Sequence[str] = _COMMAND) -> None:
        self._command = command
        self._lock = threading.Lock()
        self._workers: set[_Worker] = set()
        self._idle: queue.LifoQueue[_Worker] = queue.LifoQueue()
        self._waiting: set[Deadline] = set()  # one for each page without a worker
        self._has_parsed = False

    def warm(self) -> None:
        """Start the workers, without waiting. A process that comes back for more gets them all."""
        with suppress(ServiceError):  # `parse` will report it
            self._grow(_BUSY_WORKERS if self._has_parsed else _USUAL_WORKERS)

    def parse(self, job: Job, body: bytes, timeout: float) -> Page:
        """Raises ServiceError."""
        return self.parse_as(Page, job, body, timeout)

    def parse_as(self, shape: type[M], job: Job, body: bytes, timeout: float) -> M:
        deadline = Deadline(timeout)
        self._waiting.add(deadline)
        try:
            worker, self._has_parsed = self._take(deadline), True
        finally:
            self._waiting.remove(deadline)
        try:
            reply = deadline.run(lambda: worker.ask(job, body, deadline.left))
        except (OSError, ValueError):  # TimeoutError is an OSError
            self._retire(worker)
            if deadline.left:
                raise ServiceError("unusable", "The parser crashed on it.") from None
            raise _too_slow() from None
        if len(self._workers) > _BUSY_WORKERS and not self._idle.empty():
            self._retire(worker)
        else:
            self._idle.put(worker)
        if "page" not in reply:
            raise ServiceError(reply["cause"], reply["message"])
        return shape.model_validate(reply["page"])

    @property
    def is_behind(self) -> bool:
        """Whether so many pages wait that one more would only slow them all."""
        return len(self._waiting) > _MAX_WORKERS

    def close(self) -> None:
        for worker in list(self._workers):
            self._retire(worker)

    def _take(self, deadline: Deadline) -> "_Worker":
        while deadline.left:
            self._grow(_USUAL_WORKERS)
            try:
                worker = self._idle.get(timeout=min(deadline.left, _PATIENCE_SECONDS))
            except queue.Empty:
                with self._lock:
                    workers = list(self._workers)
                if all(worker.ready for worker in workers):
                    most = _MAX_WORKERS if all(w.is_held for w in workers) else _BUSY_WORKERS
                    self._grow(min(len(workers) + 1, most))
                continue
            if worker.ready and worker.process.poll() is None:
                return worker
            self._retire(worker)
            if not worker.ready:
                raise _cannot_start()
        raise _too_slow()

    def _grow(self, size: int) -> None:
        with self._lock:
            while len(self._workers) < size:
                self._workers.add(worker := _Worker(self._command))
                threading.Thread(target=self._enlist, args=(worker,), daemon=True).start()

    def _enlist(self, worker: "_Worker") -> None:
        worker.wait_until_ready()
        self._idle.put(worker)

    def _retire(self, worker: "_Worker") -> None:
        with self._lock:
            self._workers.discard(worker)
        worker.end()


class _Worker:
    """A request is a line of JSON and then the bytes. A reply is a line of JSON, never a pickle."""

    def __init__(self, command: Sequence[str]) -> None:
        self.ready = False
        self._asked_at: float | None = None
        try:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env={name: os.environ[name] for name in _INHERITED if name in os.environ},
                start_new_session=True,  # Ctrl-C is for the parent to handle
            )
        except OSError:
            raise _cannot_start() from None
        self._requests = cast(IO[bytes], self.process.stdin)
        self._replies = cast(IO[bytes], self.process.stdout)

    @property
    def is_held(self) -> bool:
        """Whether one page has kept it for longer than another should wait."""
        asked_at = self._asked_at
        return asked_at is not None and time.monotonic() - asked_at > _PATIENCE_SECONDS

    def wait_until_ready(self) -> None:
        with suppress(OSError, ValueError):
            self.ready = bool(self._replies.readline())

    def ask(self, job: Job, body: bytes, seconds: float) -> dict[str, Any]:
        head = {"job": asdict(job), "size": len(body), "seconds": seconds}
        self._asked_at = time.monotonic()
        self._requests.writelines((json.dumps(head).encode(), b"\n", body))
        self._requests.flush()
        reply = self._replies.readline()
        self._asked_at = None
        return dict(json.loads(reply))

    def end(self) -> None:
        self.process.kill()
        self.process.wait()
        for pipe in (self._requests, self._replies):
            with suppress(OSError):
                pipe.close()


@cached({}, condition=threading.Condition())
def shared_pool() -> Pool:
    pool = Pool()
    atexit.register(pool.close)
    return pool


def _too_slow() -> ServiceError:
    return ServiceError("timeout", "It took too long to parse.")


def _cannot_start() -> ServiceError:
    check = f"python -m {_COMMAND[-1]}"
    return ServiceError("unusable", f"The parser cannot start: run `{check}` to see why.")
