"""Tavily, with a key or through its free keyless access."""

from typing import Any

from twosource.integrations.attempts import Deadline, Setback, as_seconds
from twosource.integrations.search import Query, Results
from twosource.integrations.search.route import MAX_HITS, Response, Route, clip, hit

USD_PER_SEARCH = 0.008  # a reply does not say whether the month's free credits covered it
_MAX_INCLUDED, _MAX_EXCLUDED = 300, 150


class Tavily(Route):
    name = "tavily"
    label = "Tavily"
    url_setting = "TWOSOURCE_TAVILY_URL"
    rate = (100, 60.0)

    def __init__(self, url: str, key: str | None) -> None:
        super().__init__(url)
        self._key = key
        self.max_cost_usd = USD_PER_SEARCH if key else 0.0

    def _find(self, query: Query, deadline: Deadline) -> Results:
        headers = {"X-Tavily-Access-Mode": "keyless"}
        if self._key:
            headers = {"Authorization": f"Bearer {self._key}"}
        response = self._send("POST", "/search", deadline, headers=headers, json=_body(query))
        body = response.json()
        self._check_access(response, body)
        hits = (
            hit(item.get("url"), item.get("title"), item.get("content"), item.get("published_date"))
            for item in body["results"]
        )
        return Results(hits=tuple(hits), route=self.name, cost_usd=self.max_cost_usd)

    def _check_access(self, response: Response, body: object) -> None:
        fix = "try again later" if self._key else "set TAVILY_API_KEY, or try again later"
        match body:  # the keyless cap is known by its shape, whatever the status
            case {"error": dict(error)} if not self._key and response.status < 500:
                raise self._limited(
                    as_seconds(error.get("retry_after_seconds", response.wait)), fix
                )
        if response.status in (401, 403) and not self._key:
            raise Setback("auth", "Tavily refused access without a key (set TAVILY_API_KEY)")
        if response.status == 401:
            raise Setback("auth", "Tavily did not accept the key (check TAVILY_API_KEY)")
        if response.status in (432, 433):
            raise Setback("credit", "Tavily is out of credit (raise the limit of TAVILY_API_KEY)")
        self._check(response, fix)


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
