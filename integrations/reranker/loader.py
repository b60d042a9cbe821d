"""Getting the model once, in the background, so that no run hangs on it."""

import logging
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from twosource.integrations.errors import ServiceError
from twosource.integrations.reranker import FILES, Reranker

log = logging.getLogger(__name__)

HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
REST_SECONDS = 3600
PATIENCE_SECONDS = 45
POLL_SECONDS = 0.05

NOT_READY = "The ranking model is still loading."
NO_DOWNLOAD = "The ranking model could not be downloaded from Hugging Face."
NO_FOLDER = "TWOSOURCE_RERANKER is not a folder, a model's name on Hugging Face, or off."
UNUSABLE = f"TWOSOURCE_RERANKER needs a BERT cross-encoder with {', '.join(FILES)}."


class Loader:
    """`source` is a folder or a name on the hub.

    The file `failed` dates the last failed download, so that the next process rests too.
    """

    def __init__(self, source: str, failed: Path) -> None:
        self._source = source
        self._failed = failed
        self._lock = threading.Lock()
        self._done = threading.Event()
        self._started: float | None = None
        self._outcome: Reranker | ServiceError = ServiceError("timeout", NOT_READY)

    def get(self, seconds: float, is_stopped: Callable[[], bool]) -> Reranker:
        """Raises ServiceError if the model is not there in time. Loading goes on regardless."""
        deadline = min(time.monotonic() + seconds, self._start() + PATIENCE_SECONDS)
        while not (self._done.is_set() or is_stopped()) and time.monotonic() < deadline:
            self._done.wait(POLL_SECONDS)
        if isinstance(outcome := self._outcome, ServiceError):
            raise ServiceError(outcome.cause, str(outcome))
        return outcome

    def _start(self) -> float:
        with self._lock:
            now = time.monotonic()
            has_failed = self._done.is_set() and isinstance(self._outcome, ServiceError)
            if self._started is None or (has_failed and now - self._started > REST_SECONDS):
                self._started = now
                self._done.clear()
                threading.Thread(target=self._load, name="reranker", daemon=True).start()
            return self._started

    def _load(self) -> None:
        try:
            folder = self._folder()
            from twosource.integrations.reranker.bert import CrossEncoder

            model = CrossEncoder(folder)
            model.scores("Does it work?", ["It does."])  # a missing tensor shows here, not in a run
            self._outcome = model
        except ServiceError as error:
            self._outcome = error
        except Exception as error:  # noqa: BLE001  tokenizers raises plain Exception
            log.info("the ranking model cannot be loaded: %r", error)
            self._outcome = ServiceError("unusable", UNUSABLE)
        finally:
            self._done.set()

    def _folder(self) -> Path:
        if (folder := Path(self._source).expanduser()).is_dir():
            return folder
        if not HUB_NAME.fullmatch(self._source):
            raise ServiceError("gone", NO_FOLDER)
        from twosource.integrations.reranker import hub

        if found := hub.cached(self._source):
            return found
        if not self._is_resting():
            try:
                return hub.download(self._source)
            except Exception as error:  # noqa: BLE001  the hub's transports share no error class
                log.info("the ranking model cannot be downloaded: %r", error)
                with suppress(OSError):
                    self._failed.write_text(self._source, "utf-8")
        raise ServiceError("unreachable", NO_DOWNLOAD)

    def _is_resting(self) -> bool:
        with suppress(OSError):
            is_recent = time.time() - self._failed.stat().st_mtime < REST_SECONDS
            return is_recent and self._failed.read_text("utf-8") == self._source
        return False
