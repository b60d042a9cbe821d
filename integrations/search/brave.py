"""Brave's search API, which needs a key."""

from twosource.integrations.attempts import Deadline, RetryableError
from twosource.integrations.search import Query, Results
from twosource.integrations.search.route import MAX_HITS, MAX_SITE_OPERATORS, Route, hit, with_sites

_MAX_WORDS = 50
_FRESHNESS = {"day": "pd", "week": "pw", "month": "pm", "year": "py"}


class Brave(Route):
    name = "brave"
    label = "Brave"
    url_setting = "TWOSOURCE_BRAVE_URL"
    max_cost_usd = 0.005

    def __init__(self, url: str, key: str) -> None:
        super().__init__(url)
        self._key = key

    def _find(self, query: Query, deadline: Deadline) -> Results:
        headers = {"X-Subscription-Token": self._key, "Accept": "application/json"}
        response = self._send(
            "GET", "/res/v1/web/search", deadline, headers=headers, params=_params(query)
        )
        if response.status in (401, 422) and "SUBSCRIPTION_TOKEN_INVALID" in response.text:
            raise RetryableError("auth", "Brave did not accept the key (check BRAVE_API_KEY)")
        if response.status == 402:
            raise RetryableError(
                "credit", "Brave is out of credit (raise the limit of BRAVE_API_KEY)"
            )
        self._check(response)
        hits = (
            hit(item.get("url"), item.get("title"), item.get("description"), item.get("page_age"))
            for item in response.json().get("web", {"results": ()})["results"]
        )
        return Results(hits=tuple(hits), route=self.name, cost_usd=self.max_cost_usd)


def _params(query: Query) -> dict[str, str]:
    words = query.text.split()[: _MAX_WORDS - 2 * MAX_SITE_OPERATORS]  # each comes with an OR
    params = {
        "q": with_sites(" ".join(words), query),
        "count": str(MAX_HITS),
        "text_decorations": "false",
    }
    if query.recency:
        params["freshness"] = _FRESHNESS[query.recency]
    return params
