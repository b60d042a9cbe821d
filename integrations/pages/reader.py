"""Reads a page from the web, or from the cache."""

from collections.abc import Callable
from datetime import date

from pydantic import BaseModel

from twosource.integrations.attempts import Deadline
from twosource.integrations.cache import BRIEF_SECONDS, Cache
from twosource.integrations.errors import Cause, ServiceError
from twosource.integrations.pages import Page, Reader
from twosource.integrations.pages.routes import Reading, Routes
from twosource.integrations.video_links import video_id

_LASTING: tuple[Cause, ...] = ("gone", "blocked", "consent", "unusable", "scanned", "too_large")
_REVALIDATE_SECONDS = 7 * 86400  # how long an expired page is kept for asking about


class _Outcome(BaseModel):
    result: Reading | tuple[Cause, str]

    def page(self) -> Page:
        if isinstance(self.result, Reading):
            return self.result.page
        raise ServiceError(*self.result)


class WebReader:
    def __init__(
        self, routes: Routes, videos: Reader | None = None, cache: Cache | None = None
    ) -> None:
        self._routes = routes
        self._videos = videos
        self._cache = cache or Cache()

    def read(self, url: str, timeout: float) -> Page:
        deadline = Deadline(timeout)

        def fetch(known: Reading | None) -> Reading:
            if self._videos and video_id(url):
                return Reading(self._videos.read(url, deadline.left))
            return self._routes.read(url, deadline, known)

        return self._once(f"page {url.partition('#')[0]}", fetch, deadline)

    def read_whole(self, url: str, timeout: float) -> Page:
        """With its menus and footer, where a company says who it is. Raises ServiceError."""
        deadline = Deadline(timeout)

        def fetch(known: Reading | None) -> Reading:
            return self._routes.read(url, deadline, known, whole=True)

        return self._once(f"whole {url.partition('#')[0]}", fetch, deadline)

    def read_snapshot(self, url: str, at: date | None, timeout: float) -> Page:
        """The archive's copy nearest to a day, or its latest. Raises ServiceError."""
        deadline, stamp = Deadline(timeout), f"{at:%Y%m%d}" if at else ""

        def fetch(_: Reading | None) -> Reading:
            return Reading(self._routes.snapshot(url, stamp, deadline))

        return self._once(f"snapshot {stamp} {url}", fetch, deadline)

    def _once(
        self, key: str, fetch: Callable[[Reading | None], Reading], deadline: Deadline
    ) -> Page:
        def obtain() -> _Outcome:
            kept, is_fresh = self._cache.get(key, _Outcome, deadline)
            if kept and is_fresh:
                return kept
            try:
                reading = fetch(kept.result if kept and isinstance(kept.result, Reading) else None)
            except ServiceError as error:
                if error.cause in _LASTING:
                    failure = _Outcome(result=(error.cause, str(error)))
                    self._cache.put(key, failure, fresh_for=BRIEF_SECONDS)
                raise
            outcome = _Outcome(result=reading)
            self._cache.put(key, outcome, keep_for=_REVALIDATE_SECONDS if reading.version else 0)
            return outcome

        return self._cache.share(key, obtain, deadline)[0].page()
