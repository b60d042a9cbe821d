"""The Wayback Machine's index: when a page was captured, and which URLs a site has had."""

import json
import re
import threading
import time
from collections import deque
from collections.abc import Callable
from datetime import date
from itertools import groupby

import httpx
from pydantic import BaseModel, Field

from twosource.integrations.attempts import MAX_REPLY_BYTES, Deadline, retry_after
from twosource.integrations.domains import canonical
from twosource.integrations.errors import ServiceError
from twosource.integrations.sitemaps import MAX_URLS, Entry, SiteIndex, words_of
from twosource.integrations.web.guard import Guard, system_resolver
from twosource.integrations.web.response import read_body

MAX_SNAPSHOTS = 40
_MAX_DAYS = 20_000  # more than the archive has existed
_CALLS_A_MINUTE = 24  # the archive allows 30
_PAUSE_SECONDS = 60.0
_PLAIN_FIELDS = ("urlkey", "timestamp", "original", "mimetype", "statuscode", "digest", "length")


class Snapshot(BaseModel, frozen=True):
    """One version of a page."""

    day: date  # first captured
    last_seen: date  # last captured with the same bytes
    timestamp: str  # the first capture's name in the archive


class Snapshots(BaseModel, frozen=True):
    url: str
    entries: tuple[Snapshot, ...]  # oldest first; empty only if the archive says it has none
    total: int  # versions found, of which `entries` may be a selection


class _Capture(BaseModel):
    timestamp: str = Field(pattern=r"^[0-9]{14}$")
    original: str = ""
    statuscode: str = "200"
    digest: str = ""


class Archive:
    """Thread-safe. Share one, so that all runs keep to the archive's rate limit together."""

    def __init__(self, wayback_url: str, clock: Callable[[], float] = time.monotonic) -> None:
        self._endpoint = f"{wayback_url.rstrip('/')}/cdx/search/cdx"
        self._clock = clock
        self._lock = threading.Lock()
        self._turns: deque[float] = deque(maxlen=_CALLS_A_MINUTE)
        self._paused_until = float("-inf")

    def snapshots(
        self, url: str, timeout: float, since: date | None = None, until: date | None = None
    ) -> Snapshots:
        """A page's versions, at most one a day. A return to earlier content is a new version."""
        query = {
            "url": str(_public(url)),
            "matchType": "exact",
            "collapse": "timestamp:8",
            "limit": str(_MAX_DAYS),
        }
        for name, day in (("from", since), ("to", until)):
            if day:
                query[name] = day.isoformat().replace("-", "")
        captures = sorted(self._search(query, timeout), key=lambda pair: pair[1].timestamp)
        versions = []
        for _, same in groupby(captures, lambda pair: pair[1].digest or pair[1].timestamp):
            days, run = zip(*same, strict=True)
            versions.append(Snapshot(day=days[0], last_seen=days[-1], timestamp=run[0].timestamp))
        return Snapshots(url=url, entries=_spread(versions), total=len(versions))

    def site_urls(
        self, site: str, timeout: float, limit: int = MAX_URLS, contains: str = ""
    ) -> SiteIndex:
        """The pages and PDFs ever captured under a domain or a section, with their first day."""
        filters = ["mimetype:(text/html|application/pdf)"]
        if words := words_of(contains):
            filters.append(f"original:(?i).*({'|'.join(map(re.escape, words))}).*")
        query = {
            "url": str(_public(site).copy_with(query=None)),
            "matchType": "prefix",
            "collapse": "urlkey",
            "limit": str(limit + 1),
        }
        captures = self._search(query, timeout, *filters)
        entries: dict[str, Entry] = {}
        for day, capture in captures[:limit]:
            url = re.sub(r"^(https?://[^/]+):(80|443)(?=/|$)", r"\1", capture.original)
            entries.setdefault(canonical(url), Entry(url=url, date=day))
        return SiteIndex(entries=tuple(entries.values()), cut=len(captures) > limit)

    def _search(
        self, query: dict[str, str], timeout: float, *filters: str
    ) -> list[tuple[date, _Capture]]:
        deadline = Deadline(timeout)
        fixed = {"output": "json", "fl": ",".join(_Capture.model_fields)}
        params = httpx.QueryParams({**query, **fixed, "filter": ["statuscode:200", *filters]})
        time.sleep(self._reserve(deadline.left))
        try:
            return _captures(deadline.run(lambda: self._get(params, deadline)))
        except (TimeoutError, httpx.TimeoutException):
            raise ServiceError("timeout", "The Wayback Machine took too long.") from None
        except (httpx.RequestError, httpx.InvalidURL):
            raise ServiceError("unreachable", "The Wayback Machine could not be reached.") from None

    def _reserve(self, within: float) -> float:
        """Take the next turn and return the seconds until it. A late turn is not taken."""
        with self._lock:
            now = self._clock()
            free = self._turns[0] + 60 if len(self._turns) == _CALLS_A_MINUTE else now
            turn = max(now, free, self._paused_until)
            if turn > now and turn - now >= within:
                raise _too_often()
            self._turns.append(turn)
            return turn - now

    def _get(self, params: httpx.QueryParams, deadline: Deadline) -> bytes:
        headers = {"User-Agent": "twosource", "Accept-Encoding": "gzip"}
        with httpx.stream(
            "GET", self._endpoint, params=params, headers=headers, timeout=deadline.left
        ) as reply:
            if reply.status_code == 429:
                pause = max(_PAUSE_SECONDS, min(retry_after(reply.headers) or 0, 3600))
                self._paused_until = self._clock() + pause
                raise _too_often()
            body = deadline.read(reply.iter_raw())
        if body is not None:
            body = read_body([body], reply.headers.get("content-encoding", ""), MAX_REPLY_BYTES)
        if body is None or len(body) > MAX_REPLY_BYTES:
            raise ServiceError("too_large", "The Wayback Machine's list is too long; narrow it.")
        _check(reply.status_code, body)
        return body


def _public(url: str) -> httpx.URL:
    """The URL without its login and fragment. One that is plainly private is not sent out."""
    url = url.strip()
    return Guard(system_resolver, False).admit(url if "://" in url else f"https://{url}")


def _check(status: int, body: bytes) -> None:
    if status == 200:
        return
    if b"AccessControlException" in body:
        raise ServiceError("blocked", "The site is excluded from the Wayback Machine.")
    if status >= 500:
        raise ServiceError("unreachable", f"The Wayback Machine is failing (HTTP {status}).")
    raise ServiceError("rejected", f"The Wayback Machine refused the request (HTTP {status}).")


def _captures(body: bytes) -> list[tuple[date, _Capture]]:
    try:
        found = [_Capture.model_validate(row) for row in _rows(body.decode(errors="replace"))]
        good = [capture for capture in found if capture.statuscode == "200"]
        return [(date.fromisoformat(capture.timestamp[:8]), capture) for capture in good]
    except (ValueError, TypeError, RecursionError):
        raise ServiceError("unusable", "The Wayback Machine's reply cannot be read.") from None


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


def _spread(versions: list[Snapshot]) -> tuple[Snapshot, ...]:
    """The oldest, the newest, and then again and again the one furthest in time from those kept."""
    if len(versions) <= MAX_SNAPSHOTS:
        return tuple(versions)
    days = [version.day.toordinal() for version in versions]
    kept = {0, len(days) - 1}
    gaps = [min(day - days[0], days[-1] - day) for day in days]
    while len(kept) < MAX_SNAPSHOTS and max(gaps):
        kept.add(pick := gaps.index(max(gaps)))
        gaps = [min(gap, abs(day - days[pick])) for gap, day in zip(gaps, days, strict=True)]
    return tuple(versions[number] for number in sorted(kept))


def _too_often() -> ServiceError:
    return ServiceError("rate_limit", "The Wayback Machine may not be asked again so soon.")
