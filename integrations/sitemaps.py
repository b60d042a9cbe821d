"""A site's URLs, from the sitemaps that it publishes."""

import datetime
import re
from collections.abc import Iterator
from io import BytesIO
from urllib.parse import unquote, urljoin, urlsplit

from lxml import etree
from pydantic import BaseModel

from twosource.integrations.attempts import Deadline
from twosource.integrations.errors import ServiceError
from twosource.integrations.web.fetcher import Fetcher
from twosource.integrations.web.response import Response, read_body, too_large

MAX_URLS = 5000
MAX_FILES = 20
_MAX_BYTES = 50 << 20  # the protocol's own limit, unpacked
_MAX_URL_LENGTH = 2048  # likewise
_SITEMAP_LINE = re.compile(r"^[ \t]*sitemap[ \t]*:[ \t]*(\S+)", re.IGNORECASE | re.MULTILINE)
_WEB_URL = re.compile(r"https?://[^\s/?#\[\]]+([/?#][^\x00-\x1f]*)?", re.IGNORECASE)


class Entry(BaseModel, frozen=True):
    url: str
    date: datetime.date | None = None  # published, else modified; from the archive, first captured
    title: str | None = None


class Failure(BaseModel, frozen=True):
    url: str
    reason: str


class SiteIndex(BaseModel, frozen=True):
    entries: tuple[Entry, ...]
    cut: bool = False  # a limit on URLs, files or time was reached, so there may be more
    failed: tuple[Failure, ...] = ()  # sitemaps that could not be read


def site_urls(
    fetcher: Fetcher, site: str, timeout: float, limit: int = MAX_URLS, contains: str = ""
) -> SiteIndex:
    """The URLs of a domain, of a section (`example.com/blog`) or in one sitemap.

    URL or title must have one of the words in `contains`, which applies before `limit`. Raises
    ServiceError if no sitemap could be read.
    """
    deadline = Deadline(timeout)
    site = site.strip()
    try:
        path = urlsplit(site if "://" in site else f"//{site}").path
    except ValueError:
        raise ServiceError("rejected", "It is not a valid link.") from None
    if path.lower().endswith((".xml", ".xml.gz")):
        sitemaps, path = [site if "://" in site else f"https://{site}"], ""
    else:
        sitemaps = _discover(fetcher, site, deadline)
    walk = _Walk(fetcher, deadline, limit, unquote(path).rstrip("/"), words_of(contains))
    return walk.index(sitemaps)


def words_of(contains: str) -> list[str]:
    return contains.lower().replace(",", " ").split()


def _discover(fetcher: Fetcher, site: str, deadline: Deadline) -> list[str]:
    url = site if "://" in site else f"https://{site}"
    try:
        robots = fetcher.get(urljoin(url, "/robots.txt"), deadline.left)
    except ServiceError as error:
        if error.cause == "unreachable" and url != site:
            return _discover(fetcher, f"http://{site}", deadline)
        if error.cause in ("private", "timeout", "unreachable"):
            raise
        return [urljoin(url, "/sitemap.xml")]
    named = _SITEMAP_LINE.findall("\n".join(_lines(robots.body)))
    links = [urljoin(robots.url, link) if re.match(r"/\w", link) else link for link in named]
    return [link for link in links if _is_web_url(link)] or [urljoin(url, "/sitemap.xml")]


class _Walk:
    """One pass through a site's sitemaps, and the sitemaps that they name."""

    def __init__(
        self, fetcher: Fetcher, deadline: Deadline, limit: int, section: str, words: list[str]
    ) -> None:
        self._fetcher = fetcher
        self._deadline = deadline
        self._limit = limit
        self._section = section
        self._words = words
        self._entries: dict[str, Entry] = {}
        self._waiting: dict[str, Entry] = {}
        self._errors: dict[str, ServiceError] = {}
        self._tried: set[str] = set()

    def index(self, sitemaps: list[str]) -> SiteIndex:
        self._waiting = {url: Entry(url=url) for url in sitemaps}
        while self._waiting and len(self._tried) < MAX_FILES and not self._must_stop():
            url = max(self._waiting.values(), key=self._promise).url
            del self._waiting[url]
            self._tried.add(url)
            try:
                self._read(url)
            except ServiceError as error:
                self._errors[url] = error
        if not self._entries and len(self._errors) == len(self._tried):
            raise self._unreadable()
        return SiteIndex(
            entries=tuple(self._entries.values())[: self._limit],
            cut=bool(self._waiting) or self._must_stop(),
            failed=tuple(Failure(url=url, reason=str(why)) for url, why in self._errors.items()),
        )

    def _read(self, url: str) -> None:
        for is_sitemap, entry in _parse(self._fetcher.get(url, self._deadline.left)):
            if is_sitemap:
                if entry.url not in self._tried:
                    self._waiting.setdefault(entry.url, entry)
            elif self._wanted(entry):
                known = self._entries.get(entry.url)
                if not known or (entry.title and not known.title):
                    self._entries[entry.url] = entry
            if self._must_stop():
                return

    def _must_stop(self) -> bool:
        return len(self._entries) > self._limit or not self._deadline.left

    def _wanted(self, entry: Entry) -> bool:
        path = unquote(urlsplit(entry.url).path)
        text = f"{entry.url} {unquote(entry.url)} {entry.title or ''}".lower()
        matches = not self._words or any(word in text for word in self._words)
        return f"{path}/".startswith(f"{self._section}/") and matches

    def _promise(self, sitemap: Entry) -> tuple[bool, datetime.date]:
        """Not all may be read, so those named after what is sought go first, then the newest."""
        hints = (hint.strip("/").casefold() for hint in (*self._words, self._section))
        named = any(hint in sitemap.url.casefold() for hint in hints if hint)
        return named, sitemap.date or datetime.date.min

    def _unreadable(self) -> ServiceError:
        error = next(iter(self._errors.values()), ServiceError("timeout", "Time ran out."))
        return ServiceError(error.cause, f"No sitemap could be read. {error}")


def _parse(response: Response) -> Iterator[tuple[bool, Entry]]:
    """Each entry, and whether it names a further sitemap."""
    body = response.body
    if body.startswith(b"\x1f\x8b"):
        body = read_body([body], "gzip", _MAX_BYTES)
        if len(body) > _MAX_BYTES:
            raise too_large(_MAX_BYTES)
    body = body.removeprefix(b"\xef\xbb\xbf").lstrip()
    if body.startswith((b"http://", b"https://")):
        yield from ((False, Entry(url=line)) for line in _lines(body) if _is_web_url(line))
    else:
        yield from _parse_xml(body)


def _parse_xml(body: bytes) -> Iterator[tuple[bool, Entry]]:
    # Bare ampersands are the commonest fault in sitemaps.
    if b"<![CDATA[" not in body:
        body = re.sub(rb"&(?!#?\w+;)", b"&amp;", body)
    events = etree.iterparse(BytesIO(body), resolve_entities=False, no_network=True)
    known = False
    try:
        for _, element in events:
            known = known or _name(element.getroottree().getroot()) in ("urlset", "sitemapindex")
            if not known:
                break
            if _name(element) in ("url", "sitemap"):
                if entry := _entry(element):
                    yield _name(element) == "sitemap", entry
                element.clear()
    except etree.XMLSyntaxError:
        if known:
            raise ServiceError("unusable", "Its XML is damaged.") from None
    if not known:
        raise ServiceError("unusable", "It is not a sitemap.")


def _entry(element: etree._Element) -> Entry | None:
    def text(path: str) -> str:
        return " ".join((element.findtext(path) or "").split())

    if not _is_web_url(url := text("{*}loc")):
        return None
    day = _day(text("{*}news/{*}publication_date")) or _day(text("{*}lastmod"))
    return Entry(url=url, date=day, title=text("{*}news/{*}title")[:300] or None)


def _name(element: etree._Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _day(stamp: str) -> datetime.date | None:
    try:
        return datetime.date.fromisoformat(stamp[:10])
    except ValueError:
        return None


def _lines(body: bytes) -> list[str]:
    return [line.strip() for line in body.decode("utf-8-sig", errors="replace").splitlines()]


def _is_web_url(url: str) -> bool:
    try:
        urlsplit(url)
    except ValueError:
        return False
    return len(url) <= _MAX_URL_LENGTH and bool(_WEB_URL.fullmatch(url))
