"""Exa's free access, which is a tool on its MCP server."""

import json
import re
from typing import Any

from twosource.integrations.attempts import Deadline, RetryableError
from twosource.integrations.limiter import Rate
from twosource.integrations.search import Hit, Query, Results
from twosource.integrations.search.route import MAX_HITS, Route, clip, hit, with_sites
from twosource.integrations.service import Response

_LIMIT_FIX = "set EXA_API_KEY, or try again later"
_BETWEEN_HITS = re.compile(r"\n\n---\n\n(?=Title: )")  # passages hold rules of their own
_BEFORE_PASSAGES = re.compile(r"\n(?:Highlights|Text):")
_FIELD = re.compile(r"^(Title|URL|Published): (?!N/A$)(.*)", re.MULTILINE)


class ExaMcp(Route):
    name = "exa"
    label = "Exa"
    url_setting = "TWOSOURCE_EXA_MCP_URL"
    rate = Rate(2, 1.5)  # two a second, with room for a call that must first connect

    def _find(self, query: Query, deadline: Deadline) -> Results:
        headers = {"Accept": "application/json, text/event-stream"}
        response = self._send("POST", "", deadline, headers=headers, json=_call(query))
        if response.status in (401, 402, 403):
            raise RetryableError("auth", "Exa refused access without a key (set EXA_API_KEY)")
        self._check(response, _LIMIT_FIX)
        text = self._text(_message(response)["result"])
        if text.startswith("No search results found"):
            return Results(hits=(), route=self.name)
        hits = tuple(map(_hit, _BETWEEN_HITS.split(text)))
        if not any(found.url for found in hits):
            raise self._unusable()
        return Results(hits=hits, route=self.name)

    def _text(self, result: dict[str, Any]) -> str:
        """The tool's text. Limits and failures arrive as a 200 too."""
        if (result.get("_meta") or {}).get("ai.exa/rateLimited"):
            raise self._limited(1.0, _LIMIT_FIX)
        text = "\n\n---\n\n".join(part["text"] for part in result["content"] if "text" in part)
        if result.get("isError") and "rate limit" in text.lower():
            raise self._limited(None, _LIMIT_FIX)
        if result.get("isError"):
            raise RetryableError("unreachable", f"Exa's free search failed ({_LIMIT_FIX})")
        return text


def _call(query: Query) -> dict[str, Any]:
    recency = f", published in the past {query.recency}" if query.recency else ""
    arguments = {
        "query": with_sites(query.text, query),
        "objective": f"Find reliable pages{recency}, on: {clip(query.text)}",
        "numResults": MAX_HITS,
    }
    params = {"name": "web_search_exa", "arguments": arguments}
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}


def _message(response: Response) -> Any:
    """The JSON-RPC reply, sent as plain JSON or as the last event of a stream."""
    lines = response.text.split("\n")  # splitlines() would also break at U+2028, inside the JSON
    events = [line.removeprefix("data:") for line in lines if line.startswith("data:")]
    return json.loads(events[-1] if events else response.text)


def _hit(block: str) -> Hit:
    head, *passages = _BEFORE_PASSAGES.split(block, maxsplit=1)
    fields = dict(_FIELD.findall(head))
    return hit(fields.get("URL"), fields.get("Title"), "".join(passages), fields.get("Published"))
