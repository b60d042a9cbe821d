"""The Wayback Machine: its CDX index, the availability API and raw captures."""

import asyncio
import hashlib
import re
from collections import namedtuple
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from itertools import groupby

from aiohttp import web
from yarl import URL

from standins.server import Server

FIELDS = ("urlkey", "timestamp", "original", "mimetype", "statuscode", "digest", "length")
PARAMETERS = {"url", "output", "fl", "filter", "limit", "matchType", "from", "to", "collapse"}
EXCLUDED = "org.archive.wayback.exception.AdministrativeAccessControlException: Blocked Site Error"
Capture = namedtuple("Capture", [*FIELDS, "body"])


class Wayback(Server):
    """`url` stands for both archive.org and web.archive.org."""

    def __init__(self):
        self.requests = []  # yarl URLs
        self.delay = 0
        self._captures = []
        self._excluded = set()
        self._failure = None

    def routes(self):
        return [
            web.get("/cdx/search/cdx", self._cdx),
            web.get("/wayback/available", self._available),
            web.get(r"/web/{stamp:\d{1,14}}id_/{url:.+}", self._raw),
        ]

    def add(self, url, day, html, status=200, mimetype="text/html"):
        """`day` is a date, "2024-03-01", or a timestamp of 14 digits."""
        stamp = re.sub(r"\D", "", str(day))
        stamp += "120000" if len(stamp) == 8 else ""
        body = html.encode() if isinstance(html, str) else html
        digest = hashlib.sha1(body).hexdigest().upper()[:32]
        self._captures.append(
            Capture(_key(url), stamp, url, mimetype, str(status), digest, str(len(body)), body)
        )
        self._captures.sort()

    def exclude(self, site):
        self._excluded.add(_host(_key(site)))

    def fail(self, status, body="", headers=None):
        """Answer every request so, until `recover()`."""
        self._failure = {"status": status, "text": body, "headers": headers}

    def recover(self):
        self._failure = None

    async def _refusal(self, request, url):
        self.requests.append(request.rel_url)
        await asyncio.sleep(self.delay)
        if self._failure:
            return web.Response(**self._failure)
        if not url:
            return web.Response(status=400, text="The url parameter is missing")
        if _host(_key(url)) in self._excluded:
            return web.Response(status=403, text=EXCLUDED)
        return None

    async def _cdx(self, request):
        query = request.query
        if (refusal := await self._refusal(request, query.get("url"))) is not None:
            return refusal
        try:
            if set(query) - PARAMETERS:
                raise ValueError(set(query) - PARAMETERS)
            names = query["fl"].split(",") if "fl" in query else list(FIELDS)
            rows = [[row[FIELDS.index(name)] for name in names] for row in self._select(query)]
        except (ValueError, KeyError, re.error) as error:
            return web.Response(status=400, text=f"Bad query: {error}")
        if query.get("output") == "json":
            return web.json_response([names, *rows] if rows else [])
        return web.Response(text="".join(" ".join(row) + "\n" for row in rows))

    def _select(self, query):
        key = _key(query["url"])
        matches = {
            "exact": lambda other: other == key,
            "prefix": lambda other: other.startswith(key),
            "host": lambda other: _host(other) == _host(key),
            "domain": lambda other: f"{_host(other)},".startswith(f"{_host(key)},"),
        }[query.get("matchType", "exact")]
        first, last = _stamp(query.get("from", "0"), "0"), _stamp(query.get("to", "9"), "9")
        rows = [r for r in self._captures if matches(r.urlkey) and first <= r.timestamp <= last]
        for rule in query.getall("filter", []):
            name, pattern = rule.removeprefix("!").split(":", 1)
            at, negated = FIELDS.index(name), rule.startswith("!")
            rows = [row for row in rows if bool(re.fullmatch(pattern, row[at])) != negated]
        for rule in query.getall("collapse", []):  # of neighbours alike, the first stays
            name, _, length = rule.partition(":")
            at, end = FIELDS.index(name), int(length) if length else None
            rows = [next(run) for _, run in groupby(rows, lambda row, a=at, e=end: row[a][:e])]
        limit = int(query.get("limit", len(rows)))
        return rows[:limit] if limit >= 0 else rows[limit:]

    async def _available(self, request):
        url = request.query.get("url")
        if (refusal := await self._refusal(request, url)) is not None:
            return refusal
        found = {}
        capture = self._nearest(url, request.query.get("timestamp"), only_good=True)
        if capture and "://" not in url:  # with a scheme, the real one often finds nothing
            found["closest"] = {
                "available": True,
                "url": f"{self.url}/web/{capture.timestamp}/{capture.original}",
                "timestamp": capture.timestamp,
                "status": capture.statuscode,
            }
        return web.json_response({"url": url, "archived_snapshots": found})

    async def _raw(self, request):
        url, stamp = request.raw_path.split("id_/", 1)[1], request.match_info["stamp"]
        if (refusal := await self._refusal(request, url)) is not None:
            return refusal
        if not (capture := self._nearest(url, stamp)):
            return web.Response(status=404, text="The Wayback Machine has not archived that URL.")
        if capture.timestamp != stamp:
            location = f"{self.url}/web/{capture.timestamp}id_/{capture.original}"
            return web.Response(status=302, headers={"Location": location})
        headers = {
            "Content-Type": capture.mimetype,
            "Memento-Datetime": format_datetime(_moment(stamp), usegmt=True),
        }
        return web.Response(body=capture.body, status=int(capture.statuscode), headers=headers)

    def _nearest(self, url, stamp, only_good=False):
        wanted = _moment(stamp) if stamp else datetime.max.replace(tzinfo=UTC)
        captures = [c for c in self._captures if c.urlkey == _key(url)]
        captures = [c for c in captures if c.statuscode == "200" or not only_good]
        return min(captures, key=lambda c: abs(_moment(c.timestamp) - wanted), default=None)


def _key(url):
    """The archive's own key, which ignores the scheme, `www`, case and a closing slash."""
    url = URL(url if "://" in url else f"http://{url}")
    host = ",".join(reversed(url.raw_host.removeprefix("www.").split(".")))
    query = f"?{url.raw_query_string}" if url.raw_query_string else ""
    return f"{host}){url.raw_path.rstrip('/') or '/'}{query}".lower()


def _host(key):
    return key.partition(")")[0]


def _stamp(digits, filler):
    if not re.fullmatch(r"\d{1,14}", digits):
        raise ValueError(digits)
    return digits.ljust(14, filler)


def _moment(stamp):
    """A short timestamp means the end of its period, so "2" is the newest capture."""
    stamp += "99991231235959"[len(stamp) :]
    year, month, day = int(stamp[:4]), int(stamp[4:6]), int(stamp[6:8])
    start = datetime.strptime(f"{year}{month:02}01{stamp[8:]}", "%Y%m%d%H%M%S").replace(tzinfo=UTC)
    return start + timedelta(days=day - 1)
