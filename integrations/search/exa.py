"""Exa's search API, which needs a key."""

from datetime import UTC, datetime, timedelta
from typing import Any

from twosource.integrations.attempts import Deadline, RetryableError
from twosource.integrations.limiter import Rate
from twosource.integrations.search import Query, Results
from twosource.integrations.search.route import MAX_HITS, Route, clip, hit

_DAYS = {"day": 1, "week": 7, "month": 31, "year": 366}


class Exa(Route):
    name = "exa"
    label = "Exa"
    url_setting = "TWOSOURCE_EXA_URL"
    rate = Rate(10, 1.5)  # ten a second, with room for a call that must first connect
    max_cost_usd = 0.007

    def __init__(self, url: str, key: str) -> None:
        super().__init__(url)
        self._key = key

    def _find(self, query: Query, deadline: Deadline) -> Results:
        headers = {"x-api-key": self._key}
        response = self._send("POST", "/search", deadline, headers=headers, json=_body(query))
        if response.status == 401:
            raise RetryableError("auth", "Exa did not accept the key (check EXA_API_KEY)")
        if response.status == 402:
            raise RetryableError(
                "credit", "Exa is out of credit (top up the account behind EXA_API_KEY)"
            )
        self._check(response)
        body = response.json()
        hits = (
            hit(item.get("url"), item.get("title"), _snippet(item), item.get("publishedDate"))
            for item in body["results"]
        )
        cost = (body.get("costDollars") or {}).get("total")
        return Results(
            hits=tuple(hits), route=self.name, cost_usd=self.max_cost_usd if cost is None else cost
        )


def _body(query: Query) -> dict[str, Any]:
    body = {
        "query": clip(query.text),
        "type": "auto",
        "numResults": MAX_HITS,
        "contents": {"highlights": True},
    }
    if query.companies and not (query.skip_domains or query.recency):  # it takes neither filter
        body["category"] = "company"
    if query.only_domains:
        body["includeDomains"] = query.only_domains
    elif query.skip_domains:
        body["excludeDomains"] = query.skip_domains
    if query.recency:
        since = datetime.now(UTC) - timedelta(days=_DAYS[query.recency])
        body["startPublishedDate"] = f"{since.date()}T00:00:00.000Z"
    return body


def _snippet(item: dict[str, Any]) -> object:
    return " ".join(item.get("highlights") or ()) or item.get("text")
