"""The Wayback Machine's copy of a page."""

import re
from datetime import date, datetime
from typing import NamedTuple
from urllib.parse import urljoin

from twosource.integrations.attempts import Deadline, Setback
from twosource.integrations.service import Service
from twosource.integrations.web.response import read_body, too_large

_MAX_REDIRECTS = 5
_MAX_BYTES = 10_000_000
_CAPTURE = re.compile(r"/web/(\d{14})(?:[a-z]{2}_)?/(https?://.+)")


class Capture(NamedTuple):
    stamp: str  # YYYYMMDDhhmmss
    original: str

    @property
    def day(self) -> date:
        return datetime.strptime(self.stamp[:8], "%Y%m%d").date()


class Snapshot(NamedTuple):
    capture: Capture
    url: str  # where a person can see it
    content_type: str
    body: bytes


class _Index(Service):
    label = "The Wayback Machine"
    url_setting = "TWOSOURCE_ARCHIVE_URL"
    connect_seconds = 2.0

    def nearest(self, url: str, at: str, deadline: Deadline) -> Capture:
        params = {"url": url} | ({"timestamp": at} if at else {})
        response = self._send("GET", "/wayback/available", deadline, params=params)
        self._check(response)
        closest = response.json()["archived_snapshots"].get("closest")
        if not (closest and closest.get("available") and closest.get("status", "200") == "200"):
            raise _no_copy()
        if not re.fullmatch(r"\d{14}", closest["timestamp"]):
            raise self._unusable()
        return Capture(closest["timestamp"], url)


class Wayback(Service):
    label = _Index.label
    url_setting = "TWOSOURCE_WAYBACK_URL"
    connect_seconds = _Index.connect_seconds
    rate = (48, 60.0)

    def __init__(self, archive_url: str, wayback_url: str) -> None:
        super().__init__(wayback_url)
        self._index = _Index(archive_url)

    def nearest(self, url: str, at: str, deadline: Deadline) -> Snapshot:
        """The copy nearest to `at`, a stamp or its start; the latest if that is empty."""
        with self._any_reply():
            exact = len(at) == 14  # needs no index, since the archive redirects to the nearest
            capture = Capture(at, url) if exact else self._index.nearest(url, at, deadline)
            return self._download(capture, deadline)

    def capture_at(self, url: str) -> Capture | None:
        """The capture that a link into the archive names."""
        found = _CAPTURE.fullmatch(_schemeless(url).removeprefix(_schemeless(self._url)))
        try:
            return capture if found and (capture := Capture(*found.groups())).day else None
        except ValueError:
            return None

    def _download(self, capture: Capture, deadline: Deadline) -> Snapshot:
        for _ in range(_MAX_REDIRECTS):
            # `id_` asks for the bytes as they were served, without the archive's toolbar.
            response = self._send("GET", f"/web/{capture.stamp}id_/{capture.original}", deadline)
            headers = response.headers
            if response.status in (301, 302, 307, 308):
                if not (moved := self.capture_at(self._absolute(headers["location"]))):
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
            return Snapshot(capture, url, headers.get("content-type", ""), body)
        raise _no_copy()

    def _absolute(self, location: str) -> str:
        # Not urljoin on the whole, which would fold the // of the original's address.
        return urljoin(self._url, "/")[:-1] + location if location.startswith("/") else location


def _schemeless(url: str) -> str:
    return url.partition("://")[2]


def _no_copy() -> Setback:
    return Setback("rejected", "The Wayback Machine has no copy of it")
