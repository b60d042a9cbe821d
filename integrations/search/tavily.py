"""Tavily, with a key or through its free keyless access."""

from typing import Any

from twosource.integrations.attempts import Deadline
from twosource.integrations.search import Query, Results
from twosource.integrations.search.route import MAX_HITS, Route, clip, hit
from twosource.integrations.tavily import TavilyService

USD_PER_SEARCH = 0.008  # a reply does not say whether the month's free credits covered it
_MAX_INCLUDED, _MAX_EXCLUDED = 300, 150


class Tavily(TavilyService, Route):
    name = "tavily"

    def __init__(self, url: str, key: str | None) -> None:
        super().__init__(url, key)
        self.max_cost_usd = USD_PER_SEARCH if key else 0.0

    def _find(self, query: Query, deadline: Deadline) -> Results:
        body = self._post("/search", _body(query), deadline)
        hits = (
            hit(item.get("url"), item.get("title"), item.get("content"), item.get("published_date"))
            for item in body["results"]
        )
        return Results(hits=tuple(hits), route=self.name, cost_usd=self.max_cost_usd)


def _body(query: Query) -> dict[str, Any]:
    body = {
        "query": clip(query.text),
        "search_depth": "basic",
        "max_results": MAX_HITS,
        "time_range": query.recency,
        "include_domains": query.only_domains[:_MAX_INCLUDED],
        "exclude_domains": query.skip_domains[:_MAX_EXCLUDED],
        "include_published_date": True,
    }
    return {name: value for name, value in body.items() if value}
