"""A SearXNG server of the user's own."""

import re

from twosource.integrations.attempts import Deadline, RetryableError
from twosource.integrations.search import Query, Results
from twosource.integrations.search.route import Route, hit, with_sites

# SearXNG reads `!g`, `:fr` and `<3` as orders about engine, language and timeout.
_ORDERS = re.compile(r"(?<!\S)(?:[!:]+|<(?=\d))")


class Searxng(Route):
    name = "searxng"
    label = "SearXNG"
    url_setting = "SEARXNG_URL"

    def _find(self, query: Query, deadline: Deadline) -> Results:
        params = {"q": with_sites(_ORDERS.sub("", query.text), query), "format": "json"}
        if query.recency:
            params["time_range"] = query.recency
        response = self._send("GET", "/search", deadline, params=params)
        if response.status == 403:
            fix = "add json to search.formats in its settings.yml"
            raise RetryableError("blocked", f"SearXNG refuses to answer in JSON ({fix})")
        self._check(response, "turn off the limiter in its settings.yml")
        body = response.json()
        if not body["results"] and body.get("unresponsive_engines"):
            message = "SearXNG's engines are not answering (try again later, or enable others)"
            raise RetryableError("unreachable", message)
        hits = (
            hit(item.get("url"), item.get("title"), item.get("content"), item.get("publishedDate"))
            for item in body["results"]
        )
        return Results(hits=tuple(hits), route=self.name)
