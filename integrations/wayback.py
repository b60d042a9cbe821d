"""The client for the Wayback Machine: its index of captures, and its copies of pages."""

import json
import re
import time
from contextlib import suppress
from datetime import date, datetime
from typing import NamedTuple
from urllib.parse import urljoin

from twosource.integrations.attempts import MAX_REPLY_BYTES, Deadline, RetryableError
from twosource.integrations.errors import ServiceError
from twosource.integrations.limiter import CircuitBreaker, Clock, Rate
from twosource.integrations.service import Response, Service
from twosource.integrations.web.response import read_body, too_large

_MAX_REDIRECTS = 5
_MAX_BYTES = 10_000_000
_LEAST_PAUSE_SECONDS = 60.0  # after a 429
_INDEX_RATE = Rate(24, 60.0)  # the archive allows 30
_CAPTURE = re.compile(r"/web/(\d{14})(?:[a-z]{2}_)?/(https?://.+)")
_PLAIN_FIELDS = ("urlkey", "timestamp", "original", "mimetype", "statuscode", "digest", "length")


class Capture(NamedTuple):
    stamp: str  # YYYYMMDDhhmmss
    original: str
    digest: str = ""

    @property
    def day(self) -> date:
        return datetime.strptime(self.stamp[:8], "%Y%m%d").date()


class ArchivedPage(NamedTuple):
    capture: Capture
    url: str  # where a person can see it
    content_type: str
    body: bytes


class _Availability(Service):
    """The quick way to a page's nearest capture. Its "none" is often wrong."""

    label = "The Wayback Machine"
    url_setting = "TWOSOURCE_ARCHIVE_URL"
    connect_seconds = 2.0

    def nearest(self, url: str, at: str, deadline: Deadline) -> Capture | None:
        params = {"url": _schemeless(url)} | ({"timestamp": at} if at else {})
        response = self._send("GET", "/wayback/available", deadline, params=params)
        self._check(response)
        with self._any_reply():
            closest = response.json()["archived_snapshots"].get("closest")
            if closest and closest.get("available") and closest.get("status", "200") == "200":
                return _capture(closest["timestamp"], url)
        return None


class Wayback(Service):
    """Thread-safe. Share one, so that all runs keep to the archive's rate limits together."""

    label = _Availability.label
    url_setting = "TWOSOURCE_WAYBACK_URL"
    connect_seconds = _Availability.connect_seconds
    rate = Rate(48, 60.0)

    def __init__(self, archive_url: str, wayback_url: str, clock: Clock = time.monotonic) -> None:
        super().__init__(wayback_url)
        self.availability = _Availability(archive_url)
        self._copies = CircuitBreaker(self.label, self.rate, clock)
        self._index = CircuitBreaker(self.label, _INDEX_RATE, clock)

    def nearest(self, url: str, at: str, deadline: Deadline) -> ArchivedPage:
        """The copy nearest to `at`, a stamp or its day; the latest if that is empty."""

        def fetch() -> ArchivedPage:
            exact = len(at) == 14  # needs no index, since the archive redirects to the nearest
            capture = Capture(at, url) if exact else self._find(url, at, deadline)
            with self._any_reply():
                return self._download(capture, deadline)

        try:
            return self.call_if_up(self._copies, fetch, deadline)
        except RetryableError as error:
            cause = "gone" if error.cause == "rejected" else error.cause
            raise ServiceError(cause, f"{error}.") from None

    def captures(self, query: dict[str, str], deadline: Deadline, *filters: str) -> list[Capture]:
        """The successful captures that match a query of the CDX index. Raises ServiceError."""
        try:
            return self._search(query, deadline, filters)
        except RetryableError as error:
            raise ServiceError(error.cause, f"{error}.") from None

    def capture_at(self, url: str) -> Capture | None:
        """The capture that a link into the archive names."""
        found = _CAPTURE.fullmatch(_schemeless(url).removeprefix(_schemeless(self._url)))
        try:
            return _capture(found[1], found[2]) if found else None
        except ValueError:
            return None

    def _find(self, url: str, at: str, deadline: Deadline) -> Capture:
        """Only the index's "none" is final."""
        with suppress(RetryableError):
            if found := self.availability.nearest(url, at, Deadline(deadline.left / 3)):
                return found
        sides = [{"to": at, "limit": "-1"}, {"from": at, "limit": "1"}] if at else [{"limit": "-1"}]
        captures = [c for side in sides for c in self._search({"url": url, **side}, deadline, ())]
        if not captures:
            raise _no_copy()
        best = min(captures, key=lambda c: abs(c.day - Capture(at, url).day) if at else 0)
        return best._replace(original=url)

    def _search(
        self, query: dict[str, str], deadline: Deadline, filters: tuple[str, ...]
    ) -> list[Capture]:
        fields = {"output": "json", "fl": "timestamp,original,statuscode,digest"}
        params = {**query, **fields, "filter": ["statuscode:200", *filters]}

        def ask() -> list[Capture]:
            gzip = {"Accept-Encoding": "gzip"}
            reply = self._send("GET", "/cdx/search/cdx", deadline, params=params, headers=gzip)
            encoding = reply.headers.get("content-encoding", "")
            if len(body := read_body([reply.body], encoding, MAX_REPLY_BYTES)) > MAX_REPLY_BYTES:
                raise self._too_large()
            if reply.status != 200 and b"AccessControlException" in body:
                raise ServiceError("blocked", "The site is excluded from the Wayback Machine.")
            self._check(reply)
            with self._any_reply():
                return [
                    _capture(row["timestamp"], row.get("original", ""), row.get("digest", ""))
                    for row in _rows(body.decode(errors="replace"))
                    if row.get("statuscode", "200") == "200"
                ]

        return self._index.call(ask, patience=deadline.left / 2)

    def _download(self, capture: Capture, deadline: Deadline) -> ArchivedPage:
        for _ in range(_MAX_REDIRECTS):
            # `id_` asks for the bytes as they were served, without the archive's toolbar.
            response = self._send("GET", f"/web/{capture.stamp}id_/{capture.original}", deadline)
            headers = response.headers
            if response.status in (301, 302, 307, 308):
                if not (moved := self.capture_at(self._location(response))):
                    break
                capture = moved
                continue
            archived_error = response.status != 200 and "memento-datetime" in headers
            if archived_error or response.status in (403, 404):
                break
            self._check(response)
            body = read_body([response.body], headers.get("content-encoding", ""), _MAX_BYTES)
            if len(body) > _MAX_BYTES:
                raise too_large(_MAX_BYTES)
            url = f"{self._url}/web/{capture.stamp}/{capture.original}"
            return ArchivedPage(capture, url, headers.get("content-type", ""), body)
        raise _no_copy()

    def _location(self, response: Response) -> str:
        location = response.headers["location"]
        # Not urljoin on the whole, which would fold the // of the original's address.
        return urljoin(self._url, "/")[:-1] + location if location.startswith("/") else location

    def _limited(self, wait: float | None, fix: str) -> RetryableError:
        return super()._limited(max(_LEAST_PAUSE_SECONDS, min(wait or 0, 3600)), fix)

    def _too_large(self) -> ServiceError:
        return ServiceError("too_large", "The Wayback Machine's reply is too long; narrow it.")


def _capture(stamp: str, original: str, digest: str = "") -> Capture:
    """Raises ValueError unless the stamp is one."""
    if not re.fullmatch(r"[0-9]{14}", stamp) or not isinstance(original, str):
        raise ValueError(stamp)
    datetime.strptime(stamp[:8], "%Y%m%d")
    return Capture(stamp, original, digest)


def _rows(text: str) -> list[dict[str, str]]:
    """The rows of either of the index's formats. A resume key may follow an empty row."""
    if text.lstrip().startswith("["):
        names, *rows = json.loads(text) or [[]]
    else:
        names, rows = _PLAIN_FIELDS, [line.split() for line in text.strip().splitlines()]
        if not rows:
            raise ValueError("an empty reply")
    if [] in rows:
        rows = rows[: rows.index([])]
    return [dict(zip(names, row, strict=True)) for row in rows]


def _schemeless(url: str) -> str:
    return url.partition("://")[2] or url


def _no_copy() -> RetryableError:
    return RetryableError("rejected", "The Wayback Machine has no copy of it")
