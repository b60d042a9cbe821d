"""What the search routes share: the HTTP exchange, its failures, and reading a hit."""

import json
import threading
from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import date
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any

from twosource.integrations.attempts import CONNECT_SECONDS, Deadline, Setback, retry_after
from twosource.integrations.search import Hit, Query, Results

if TYPE_CHECKING:
    import httpx

MAX_HITS = 10
MAX_QUERY_CHARS = 400
MAX_SITE_OPERATORS = 5


@dataclass(frozen=True)
class Response:
    status: int
    text: str
    wait: float | None  # from Retry-After

    def json(self) -> Any:
        """The body as JSON, or None if it is something else."""
        try:
            return json.loads(self.text)
        except ValueError:
            return None


class Route(ABC):
    """One search service. It fails with a Setback whose message is a clause: cause, then fix."""

    name: str  # as in TWOSOURCE_SEARCH
    label: str
    url_setting: str
    rate: tuple[int, float] | None = None  # so many calls in so many seconds
    max_cost_usd = 0.0

    def __init__(self, url: str) -> None:
        self._url = url.rstrip("/")
        self._client: httpx.Client | None = None
        self._lock = threading.Lock()

    def find(self, query: Query, deadline: Deadline) -> Results:
        try:
            return self._find(query, deadline)
        except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
            raise self._unusable() from None

    @abstractmethod
    def _find(self, query: Query, deadline: Deadline) -> Results:
        """Ask once. It may index into the reply freely: `find` reports a malformed one."""

    def _send(self, method: str, path: str, deadline: Deadline, **options: Any) -> Response:
        import httpx

        try:
            return deadline.run(lambda: self._exchange(method, path, deadline, options))
        except (TimeoutError, httpx.ReadTimeout):
            raise self.too_slow() from None
        except (httpx.RequestError, httpx.InvalidURL) as error:
            message = f"{self.label} cannot be reached (check the network and {self.url_setting})"
            dropped = isinstance(error, httpx.RemoteProtocolError | httpx.ReadError)
            raise Setback("unreachable", message, passing=dropped) from None

    def _exchange(
        self, method: str, path: str, deadline: Deadline, options: dict[str, Any]
    ) -> Response:
        import httpx

        with self._lock:
            if self._client is None:
                # Uncompressed, so that the size limit is a limit on memory too.
                headers = {"User-Agent": "twosource", "Accept-Encoding": "identity"}
                self._client = httpx.Client(headers=headers)
        timeout = httpx.Timeout(deadline.left, connect=min(CONNECT_SECONDS, deadline.left))
        with self._client.stream(method, self._url + path, timeout=timeout, **options) as reply:
            if (body := deadline.read(reply.iter_raw())) is None:
                raise self._unusable()
            return Response(
                reply.status_code, body.decode(errors="replace"), retry_after(reply.headers)
            )

    def _check(self, response: Response, limit_fix: str = "try again later") -> None:
        """Raise for a status that means the same on every route."""
        status, wait = response.status, response.wait
        if status == 429:
            raise self._limited(wait, limit_fix)
        if status >= 500:
            message = f"{self.label} is failing with HTTP {status} (try again later)"
            raise Setback("unreachable", message, passing=True, wait=wait)
        if status in (400, 403, 422):
            raise self._refused()
        if status != 200:
            message = f"{self.label} answered HTTP {status} (check {self.url_setting})"
            raise Setback("unreachable", message)

    def _limited(self, wait: float | None, fix: str) -> Setback:
        message = f"{self.label} has reached its rate limit ({fix})"
        return Setback("rate_limit", message, passing=wait is not None, wait=wait)

    def _refused(self) -> Setback:
        return Setback("rejected", f"{self.label} refused the query (reword it)")

    def _unusable(self) -> Setback:
        message = f"{self.label} sent a reply that cannot be read (check {self.url_setting})"
        return Setback("unusable", message)

    def too_slow(self) -> Setback:
        return Setback("timeout", f"{self.label} did not answer in time (try again later)")


def clip(text: str, limit: int = MAX_QUERY_CHARS) -> str:
    """One line of at most `limit` characters, cut between words where there are any."""
    text = " ".join(text.encode(errors="replace").decode().split())
    if len(text) <= limit:
        return text
    words = text[: limit + 1].rpartition(" ")[0]
    return words if len(words) > limit // 2 else text[:limit]


def with_sites(text: str, query: Query) -> str:
    """The text with `site:` operators, for a route that has no domain filter."""
    sites = " OR ".join(f"site:{domain}" for domain in query.only_domains)
    if len(query.only_domains) > MAX_SITE_OPERATORS or len(sites) > MAX_QUERY_CHARS // 2:
        sites = ""
    return f"{clip(text, MAX_QUERY_CHARS - len(sites) - 1)} {sites}".strip()


def hit(url: object, title: object, snippet: object, published: object) -> Hit:
    """A hit from fields that may each be missing or malformed."""
    return Hit(
        url=url.strip().encode(errors="replace").decode() if isinstance(url, str) else "",
        title=clip(title, 300) if isinstance(title, str) else "",
        snippet=clip(snippet, 1000) if isinstance(snippet, str) else "",
        published=_day(published) if isinstance(published, str) else None,
    )


def _day(text: str) -> date | None:
    try:
        if text[:4].isdigit():
            return date.fromisoformat(text[:10])
        return parsedate_to_datetime(text).date()
    except ValueError:
        return None
