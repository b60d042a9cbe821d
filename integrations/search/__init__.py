"""Web search. `chain.Chain` tries the routes in order."""

from datetime import date
from typing import Literal, Protocol

from pydantic import BaseModel


class Query(BaseModel, frozen=True):
    text: str
    only_domains: tuple[str, ...] = ()  # a domain covers its subdomains
    skip_domains: tuple[str, ...] = ()
    recency: Literal["day", "week", "month", "year"] | None = None
    companies: bool = False  # prefer companies' own sites, on a route that can


class Hit(BaseModel, frozen=True):
    """A pointer to a page. Its title and snippet are never evidence."""

    url: str
    title: str = ""
    snippet: str = ""
    published: date | None = None


class Results(BaseModel, frozen=True):
    hits: tuple[Hit, ...]
    route: str
    cost_usd: float = 0.0


class Search(Protocol):
    @property
    def max_cost_usd(self) -> float:
        """The most that one search can cost."""

    def search(self, query: Query, timeout: float) -> Results:
        """No hits means that a route really found nothing. Raises ServiceError otherwise."""
