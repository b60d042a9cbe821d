"""From the Wayback Machine's index: a page's versions, and the URLs that a site has had."""

import re
from datetime import date
from itertools import groupby

import httpx
from pydantic import BaseModel

from twosource.integrations.attempts import Deadline
from twosource.integrations.domains import canonical
from twosource.integrations.sitemaps import MAX_URLS, Entry, SiteIndex, words_of
from twosource.integrations.wayback import Wayback
from twosource.integrations.web.guard import Guard, system_resolver

MAX_SNAPSHOTS = 40
_MAX_DAYS = 20_000  # more than the archive has existed


class Snapshot(BaseModel, frozen=True):
    """One version of a page."""

    day: date  # first captured
    last_seen: date  # last captured with the same bytes
    timestamp: str  # the first capture's name in the archive


class Snapshots(BaseModel, frozen=True):
    url: str
    entries: tuple[Snapshot, ...]  # oldest first; empty only if the archive says it has none
    total: int  # versions found, of which `entries` may be a selection


class Archive:
    def __init__(self, wayback: Wayback) -> None:
        self._wayback = wayback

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
        captures = sorted(self._wayback.captures(query, Deadline(timeout)))
        versions = []
        for _, same in groupby(captures, lambda capture: capture.digest or capture.stamp):
            run = list(same)
            versions.append(Snapshot(day=run[0].day, last_seen=run[-1].day, timestamp=run[0].stamp))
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
        captures = self._wayback.captures(query, Deadline(timeout), *filters)
        entries: dict[str, Entry] = {}
        for capture in captures[:limit]:
            url = re.sub(r"^(https?://[^/]+):(80|443)(?=/|$)", r"\1", capture.original)
            entries.setdefault(canonical(url), Entry(url=url, date=capture.day))
        return SiteIndex(entries=tuple(entries.values()), cut=len(captures) > limit)


def _public(url: str) -> httpx.URL:
    """The URL without its login and fragment. One that is plainly private is not sent out."""
    url = url.strip()
    return Guard(system_resolver, False).admit(url if "://" in url else f"https://{url}")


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
