"""The ways to a page's text, and when each may be taken."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from html import escape
from typing import NamedTuple
from urllib.parse import unquote, urldefrag, urlsplit

from twosource.integrations.attempts import Deadline
from twosource.integrations.domains import host_of
from twosource.integrations.errors import ServiceError
from twosource.integrations.limiter import CircuitBreaker
from twosource.integrations.pages import Page
from twosource.integrations.pages.outside import Copy, OutsideReader
from twosource.integrations.pages.pool import Job, Pool, shared_pool
from twosource.integrations.wayback import Wayback
from twosource.integrations.web.fetcher import Fetcher
from twosource.integrations.web.response import Outage, Response, Version, is_pdf

log = logging.getLogger(__name__)

_SHARE = 0.6  # of the time left, so that a route that hangs leaves some for the next
_LOGIN = re.compile(r"/(log-?in|sign[-_]?in|sso|authwall|oauth2?)(\.\w+)?(/|$)", re.I)


class Reading(NamedTuple):
    page: Page
    version: Version | None = None  # only where the site's own bytes gave the text


class Routes:
    """Thread-safe. Share one, so that all runs keep to the same rate limits and pauses."""

    def __init__(
        self,
        fetcher: Fetcher,
        outside: Sequence[OutsideReader] = (),
        archive: Wayback | None = None,
        pool: Pool | None = None,
    ) -> None:
        self._fetcher = fetcher
        self._outside = {each: CircuitBreaker(each.label, each.rate) for each in outside}
        self._archive = archive
        self._pool = pool or shared_pool()

    @property
    def max_cost_usd(self) -> float:
        """What to set aside for one page, since each keyed reader may be asked."""
        return sum(reader.max_cost_usd for reader in self._outside)

    def read(
        self, url: str, deadline: Deadline, known: Reading | None = None, whole: bool = False
    ) -> Reading:
        """Gives `known` back if the site says that it is still current."""
        if self._archive and (capture := self._archive.capture_at(url)):
            return Reading(self.snapshot(capture.original, capture.stamp, deadline))
        try:
            response = self._fetcher.get(url, deadline.left, known.version if known else None)
        except ServiceError as error:
            return Reading(self._undelivered(url, error, deadline))
        if known and response.status == 304:
            return known
        _refuse_login(url, response)
        try:
            page = self._pool.parse(
                replace(_job(response), whole=whole), response.body, deadline.left
            )
        except ServiceError as error:
            return Reading(self._unparsed(url, response, error, deadline))
        return Reading(page, Version.of(response))

    def snapshot(self, url: str, at: str, deadline: Deadline) -> Page:
        if not self._archive:
            raise ServiceError("rejected", "Snapshots are off: add archive to TWOSOURCE_READERS.")
        if not self._fetcher.may_share(url, deadline.left):
            raise ServiceError("private", "It is not a public link, so no archive is asked for it.")
        try:
            _refuse_login(url, self._fetcher.get(url, deadline.left / 3))
        except ServiceError as error:
            if error.cause in ("robots", "blocked", "private"):  # the archive is no way round
                raise
        return self._from_archive(self._archive, url, at, deadline)

    def _unparsed(
        self, url: str, response: Response, error: ServiceError, deadline: Deadline
    ) -> Page:
        """Take the next route after a response that was not the page, or raise `error`."""
        if error.cause == "gone":
            return self._undelivered(url, error, deadline)
        if error.cause in ("consent", "blocked"):  # a wall often has an address of its own
            if page := self._from_outside(url, url, deadline):
                return page
        elif error.cause in ("unusable", "too_large") and _is_html(response):
            page = self._from_outside(url, response.url, deadline)
            return page or self._stripped(response, error, deadline)
        raise error

    def _undelivered(self, url: str, error: ServiceError, deadline: Deadline) -> Page:
        if isinstance(error, Outage) and (
            page := self._from_outside(url, error.url, deadline, error.is_allowed)
        ):
            return page
        is_dead = error.cause in ("gone", "unreachable")
        if is_dead and self._archive and self._fetcher.may_share(url, deadline.left):
            try:
                return self._from_archive(self._archive, url, "", deadline)
            except ServiceError as miss:
                log.info("No snapshot for %s: %s", host_of(url), miss)
        raise error

    def _from_outside(
        self, asked: str, url: str, deadline: Deadline, is_allowed: bool = True
    ) -> Page | None:
        """Read `url`, where the `asked` one led, through the first outside reader that can.

        `is_allowed` is false if we could not read robots.txt: only a reader that does is asked.
        """
        readers = [
            reader
            for reader, breaker in self._outside.items()
            if not breaker.is_failing and (is_allowed or reader.checks_robots)
        ]
        if not (readers and all(self._fetcher.may_share(u, deadline.left) for u in {asked, url})):
            return None
        for reader in readers:
            turn, copy = Deadline(deadline.left * _SHARE), None
            try:
                read = partial(reader.read, url, turn)
                copy = reader.call_if_up(self._outside[reader], read, turn)
                if copy.may_be_bot_check:
                    self._refuse_bot_check(url, copy, deadline)
                job = Job(url, host_of(url), "text/markdown; charset=utf-8")
                page = self._pool.parse(job, copy.markdown.encode(), deadline.left)
            except ServiceError as error:
                if error.cause == "blocked" and not copy:  # by status, so no other reader may try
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

    def _refuse_bot_check(self, url: str, copy: Copy, deadline: Deadline) -> None:
        """Raise if the copy would count as a bot check had the site sent it to us."""
        html = f"<html><title>{escape(copy.title)}</title><body><p>{escape(copy.markdown)}</p>"
        try:
            job = Job(url, host_of(url), "text/html; charset=utf-8")
            self._pool.parse(job, html.encode(), deadline.left)
        except ServiceError as error:
            if error.cause == "blocked":
                raise

    def _from_archive(self, archive: Wayback, url: str, at: str, deadline: Deadline) -> Page:
        copy = archive.nearest(urldefrag(url.strip()).url, at, deadline)
        job = Job(copy.capture.original, host_of(url), copy.content_type)
        page = self._pool.parse(job, copy.body, deadline.left)
        return page.model_copy(update={"url": copy.url, "snapshot": copy.capture.day})


def _refuse_login(asked: str, response: Response) -> None:
    if _LOGIN.search(urlsplit(response.url).path) and not _LOGIN.search(urlsplit(asked).path):
        raise ServiceError("blocked", "It is behind a login.")


def _job(response: Response) -> Job:
    return Job(response.url, title_of(response), response.headers.get("content-type", ""))


def title_of(response: Response) -> str:
    """Return a title for content that states none: a PDF's file name, or else the host."""
    file = unquote(urlsplit(response.url).path).rpartition("/")[2]
    return (" ".join(file.split()) if is_pdf(response.body) else "") or host_of(response.url)


def _is_html(response: Response) -> bool:
    return "html" in response.headers.get("content-type", "").lower() and not is_pdf(response.body)
