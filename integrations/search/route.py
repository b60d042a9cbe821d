"""What the search routes share: wording a query and reading a hit."""

from abc import ABC, abstractmethod
from datetime import date
from email.utils import parsedate_to_datetime

from twosource.integrations.attempts import Deadline
from twosource.integrations.search import Hit, Query, Results
from twosource.integrations.service import Service

MAX_HITS = 10
MAX_QUERY_CHARS = 400
MAX_SITE_OPERATORS = 5


class Route(Service, ABC):
    name: str  # as in TWOSOURCE_SEARCH
    refusal = "refused the query (reword it)"
    max_cost_usd = 0.0

    def find(self, query: Query, deadline: Deadline) -> Results:
        with self._any_reply():
            return self._find(query, deadline)

    @abstractmethod
    def _find(self, query: Query, deadline: Deadline) -> Results:
        """Ask once. It may index into the reply freely: `find` reports a malformed one."""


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
