"""The ways to a page's text, and when each may be taken."""

import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar
from urllib.parse import unquote, urldefrag, urlsplit

from twosource.integrations.attempts import Deadline, Setback
from twosource.integrations.domains import host_of
from twosource.integrations.errors import ServiceError
from twosource.integrations.gate import Gate, S
from twosource.integrations.pages import Page
from twosource.integrations.pages.outside import OutsideReader
from twosource.integrations.pages.pool import Job, Pool, shared_pool
from twosource.integrations.pages.wayback import Wayback
from twosource.integrations.web.fetcher import Fetcher
from twosource.integrations.web.response import Outage, Response, Version, is_pdf

log = logging.getLogger(__name__)

T = TypeVar("T")

_SHARE = 0.6  # of the time left, so that a route that hangs leaves some for the next
_LEAST_SECONDS = 0.25
_LOGIN = re.compile(r"/(log-?in|sign[-_]?in|sso|authwall|oauth2?)(\.\w+)?(/|$)", re.I)


class Reading(NamedTuple):
    page: Page
    version: Version | None = None  # only where the site's own bytes gave the text


class Routes:
    """Thread-safe. Share one, so that all runs keep to the same rate limits and rests."""

    def __init__(
        self,
        fetcher: Fetcher,
        outside: Sequence[OutsideReader] = (),
        archive: Wayback | None = None,
        pool: Pool | None = None,
    ) -> None:
        self._fetcher = fetcher
        self._outside = [Gate(reader) for reader in outside]
        self._archive = Gate(archive) if archive else None
        self._pool = pool or shared_pool()

    def read(
        self, url: str, deadline: Deadline, known: Reading | None = None, whole: bool = False
    ) -> Reading:
        """Gives `known` back if the site says that it is still current."""
        if self._archive and (capture := self._archive.route.capture_at(url)):
            return Reading(self.snapshot(capture.original, capture.stamp, deadline))
        try:
            response = self._fetcher.get(url, deadline.left, known.version if known else None)
        except ServiceError as error:
            return Reading(self._undelivered(url, error, deadline))
        if known and response.status == 304:
            return known
        try:
            return Reading(self._parse(url, response, deadline, whole), Version.of(response))
        except ServiceError as error:
            if error.cause not in ("unusable", "too_large") or not _is_html(response):
                raise
            page = self._from_outside(url, response.url, deadline)
            return Reading(page or self._stripped(response, error, deadline))

    def snapshot(self, url: str, at: str, deadline: Deadline) -> Page:
        if not self._archive:
            raise ServiceError("rejected", "Snapshots are off: add archive to TWOSOURCE_READERS.")
        if not self._fetcher.may_share(url, deadline.left):
            raise ServiceError("private", "It is not a public link, so no archive is asked for it.")
        live = Deadline(deadline.left / 3)
        try:
            self._parse(url, self._fetcher.get(url, live.left), live)
        except ServiceError as error:
            if error.cause in ("robots", "blocked", "private"):  # the archive is no way round
                raise
        return self._from_archive(self._archive, url, at, deadline)

    def _parse(
        self, asked: str, response: Response, deadline: Deadline, whole: bool = False
    ) -> Page:
        if _LOGIN.search(urlsplit(response.url).path) and not _LOGIN.search(urlsplit(asked).path):
            raise ServiceError("blocked", "It is behind a login.")
        return self._pool.parse(replace(_job(response), whole=whole), response.body, deadline.left)

    def _undelivered(self, url: str, error: ServiceError, deadline: Deadline) -> Page:
        if isinstance(error, Outage) and (page := self._from_outside(url, error.url, deadline)):
            return page
        is_dead = error.cause in ("gone", "unreachable")
        if is_dead and self._archive and self._fetcher.may_share(url, deadline.left):
            try:
                return self._from_archive(self._archive, url, "", deadline)
            except ServiceError as miss:
                log.info("No snapshot for %s: %s", host_of(url), miss)
        raise error

    def _from_outside(self, asked: str, url: str, deadline: Deadline) -> Page | None:
        """`url` is where the `asked` one led, and robots.txt allows it."""
        gates = [gate for gate in self._outside if not gate.troubled]
        if not (gates and all(self._fetcher.may_share(u, deadline.left) for u in {asked, url})):
            return None
        for gate in gates:
            turn = Deadline(deadline.left * _SHARE)
            try:
                copy = _through(gate, partial(gate.route.read, url, turn), turn)
                job = Job(url, host_of(url), "text/markdown; charset=utf-8")
                page = self._pool.parse(job, copy.markdown.encode(), deadline.left)
            except ServiceError as error:
                if error.cause == "blocked":  # by the site, so no other reader may try
                    raise
                log.info("No outside copy for %s: %s", host_of(url), error)
            else:
                return page.model_copy(update={"title": copy.title or page.title})
        return None

    def _stripped(self, response: Response, error: ServiceError, deadline: Deadline) -> Page:
        try:
            job = replace(_job(response), strip=True)
            return self._pool.parse(job, response.body, deadline.left)
        except ServiceError:
            raise error from None

    def _from_archive(self, gate: Gate[Wayback], url: str, at: str, deadline: Deadline) -> Page:
        find = partial(gate.route.nearest, urldefrag(url.strip()).url, at, deadline)
        try:
            copy = _through(gate, find, deadline)
        except Setback as setback:
            cause = "gone" if setback.cause == "rejected" else setback.cause
            raise ServiceError(cause, f"{setback}.") from None
        job = Job(copy.capture.original, host_of(url), copy.content_type)
        page = self._pool.parse(job, copy.body, deadline.left)
        return page.model_copy(update={"url": copy.url, "snapshot": copy.capture.day})


def _through(gate: Gate[S], call: Callable[[], T], deadline: Deadline) -> T:
    if deadline.left < _LEAST_SECONDS:  # a timeout would rest the route for no fault of its own
        raise gate.route.too_slow()
    if gate.troubled:
        raise Setback("unreachable", f"{gate.route.label} is resting after a failure (try later)")
    gate.enter(patience=deadline.left / 4)
    try:
        return call()
    except Setback as setback:
        gate.failed(setback)
        raise


def _job(response: Response) -> Job:
    file = unquote(urlsplit(response.url).path).rpartition("/")[2]
    title = " ".join(file.split()) if is_pdf(response.body) else ""
    return Job(
        response.url, title or host_of(response.url), response.headers.get("content-type", "")
    )


def _is_html(response: Response) -> bool:
    return "html" in response.headers.get("content-type", "").lower() and not is_pdf(response.body)
