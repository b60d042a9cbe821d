"""SearXNG, Tavily, Exa, Exa's MCP server and Brave on one port, each with its rules and errors."""

import asyncio
import json
import time
from collections import defaultdict
from dataclasses import dataclass
from functools import partial

from aiohttp import web

from standins.server import Server

WORDS = "The server's own words."
PERIODS = {None, "day", "week", "month", "year"}
RATES = {"tavily": (100, 60), "exa": (10, 1), "exa_mcp": (2, 1)}
TAVILY_FIELDS = {
    "query", "search_depth", "topic", "max_results", "time_range", "include_domains",
    "exclude_domains", "include_published_date", "include_usage",
}  # fmt: skip
EXA_FIELDS = {
    "query", "type", "category", "numResults", "contents", "includeDomains", "excludeDomains",
    "startPublishedDate",
}  # fmt: skip


@dataclass
class Fault(Exception):
    """A reply to give in place of results. With `drip` its body never ends."""

    status: int
    body: str | dict = WORDS
    retry_after: float | str | None = None
    drip: bool = False


def event(**result):
    message = json.dumps({"result": result, "jsonrpc": "2.0", "id": 1}, ensure_ascii=False)
    return f"event: message\ndata: {message}\n\n"


def content(text):
    return [{"type": "text", "text": text}]


def tavily_error(status, **options):
    return Fault(status, {"detail": {"error": WORDS}}, **options)


def exa_error(status):
    return Fault(status, {"requestId": "1", "error": WORDS, "tag": "ERROR"})


FAULTS = {
    "searxng": {
        "json_off": Fault(403),
        "engines_down": Fault(200, {"results": [], "unresponsive_engines": [["bing", "CAPTCHA"]]}),
        "rate_limit": Fault(429),
    },
    "tavily": {
        "bad_key": tavily_error(401),
        "rate_limit": tavily_error(429, retry_after=60),
        "plan_limit": tavily_error(432),
        "spend_limit": tavily_error(433),
        "keyless_cap": Fault(429, {"error": {"message": WORDS, "retry_after_seconds": 120}}),
    },
    "exa": {
        "bad_key": exa_error(401),
        "no_credit": exa_error(402),
        "moderated": exa_error(403),
        "rate_limit": exa_error(429),
    },
    "brave": {
        "bad_key": Fault(422, {"error": {"code": "SUBSCRIPTION_TOKEN_INVALID", "detail": WORDS}}),
        "no_credit": Fault(402),
        "rate_limit": Fault(429, {"error": {"code": "RATE_LIMITED", "detail": WORDS}}),
    },
    "exa_mcp": {
        "rate_limit": Fault(429, {"error": {"code": -32000, "message": WORDS}}, retry_after=86400),
        "limit_in_text": Fault(200, event(isError=True, content=content("free MCP rate limit"))),
        "limit_in_meta": Fault(200, event(content=[], _meta={"ai.exa/rateLimited": True})),
        "tool_error": Fault(200, event(isError=True, content=content(WORDS))),
    },
}
ANY_ROUTE = {
    "down": Fault(503),
    "html": Fault(200, f"<html>{WORDS}</html>"),
    "drip": Fault(200, drip=True),
}


class SearchServer(Server):
    """`find(query)` gives dicts of `url` and, optionally, `title`, `snippet` and `published`.

    Domain filters are ignored, as a real route may ignore them. `queries` holds the text of each
    search that was answered, and `requests` the route and fields of every request.
    """

    key = "search-key"

    def __init__(self, find):
        self.find, self.delay = find, 0
        self.queries, self.requests = [], []
        self._faults, self._starts = {}, defaultdict(list)

    def __enter__(self):
        super().__enter__()
        self.tavily_url, self.exa_url = f"{self.url}/tavily", f"{self.url}/exa"
        self.exa_mcp_url, self.brave_url = f"{self.url}/mcp", f"{self.url}/brave"
        return self

    def fail(self, route, fault, times=float("inf")):
        """Answer with a Fault, or one named in FAULTS or ANY_ROUTE. `times=0` ends it."""
        named = ANY_ROUTE | FAULTS[route]
        self._faults[route] = (named[fault] if isinstance(fault, str) else fault, times)

    def routes(self):
        return [
            web.get("/search", partial(self._serve, "searxng")),
            web.post("/tavily/search", partial(self._serve, "tavily")),
            web.post("/exa/search", partial(self._serve, "exa")),
            web.get("/brave/res/v1/web/search", partial(self._serve, "brave")),
            web.post("/mcp", partial(self._serve, "exa_mcp")),
        ]

    async def _serve(self, route, request):
        fields = dict(request.query) if request.method == "GET" else await request.json()
        self.requests.append((route, fields))
        try:
            self._admit(route)
            await asyncio.sleep(self.delay)
            return respond(200, await getattr(self, f"_{route}")(request.headers, fields))
        except Fault as fault:
            if fault.drip:
                await drip(request)
            return respond(fault.status, fault.body, fault.retry_after)

    def _admit(self, route):
        fault, times = self._faults.get(route, (None, 0))
        if times:
            self._faults[route] = (fault, times - 1)
            raise fault
        if route in RATES:
            (calls, seconds), now = RATES[route], time.monotonic()
            recent = sum(start > now - seconds for start in self._starts[route])
            need(recent < calls, Fault(429, retry_after=seconds))
            self._starts[route].append(now)

    async def _hits(self, query, **names):
        """The hits, with `snippet` and `published` under the route's own names."""
        self.queries.append(query)
        blank = {"title": "", "snippet": "", "published": None}
        hits = [blank | hit for hit in await asyncio.to_thread(self.find, query)]
        return [{names.get(k, k): v and str(v) for k, v in hit.items()} for hit in hits]

    async def _searxng(self, headers, fields):
        need(fields.get("format") == "json", ANY_ROUTE["html"])
        need(fields.get("q") and fields.get("time_range") in PERIODS, Fault(400))
        hits = await self._hits(fields["q"], snippet="content", published="publishedDate")
        return {"query": fields["q"], "results": hits, "unresponsive_engines": []}

    async def _tavily(self, headers, fields):
        keyless = headers.get("X-Tavily-Access-Mode") == "keyless"
        expected = None if keyless else f"Bearer {self.key}"
        need(headers.get("Authorization") == expected, tavily_error(401))
        need(fields.keys() <= TAVILY_FIELDS, Fault(422, {"detail": [{"msg": WORDS}]}))
        count = fields.get("max_results", 5)
        need(0 < len(fields["query"]) <= 1500 and 0 <= count <= 20, tavily_error(400))
        need(len(fields.get("include_domains", ())) <= 300, tavily_error(400))
        need(fields.get("time_range") in PERIODS, tavily_error(400))
        hits = await self._hits(fields["query"], snippet="content", published="published_date")
        return {"query": fields["query"], "answer": None, "results": hits[:count]}

    async def _exa(self, headers, fields):
        need(headers.get("x-api-key") == self.key, exa_error(401))
        count = fields.get("numResults", 10)
        need(fields.keys() <= EXA_FIELDS and fields["query"] and count <= 100, exa_error(400))
        hits = await self._hits(fields["query"], published="publishedDate")
        for hit in hits:
            hit["highlights"] = [hit.pop("snippet")]
        return {"results": hits[:count], "costDollars": {"total": 0.007}}

    async def _brave(self, headers, fields):
        need(headers.get("X-Subscription-Token") == self.key, FAULTS["brave"]["bad_key"])
        invalid, query = Fault(422, {"error": {"code": "VALIDATION"}}), fields.get("q", "")
        need(0 < len(query) <= 400 and len(query.split()) <= 50, invalid)
        need(int(fields.get("count", 20)) <= 20, invalid)
        need(fields.get("freshness") in {None, "pd", "pw", "pm", "py"}, invalid)
        hits = await self._hits(query, snippet="description", published="page_age")
        if fields.get("text_decorations") != "false":
            hits = [hit | {"description": f"<strong>{hit['description']}</strong>"} for hit in hits]
        return {"type": "search"} | ({"web": {"results": hits}} if hits else {})

    async def _exa_mcp(self, headers, fields):
        accepted = headers.get("Accept", "")
        need("application/json" in accepted and "text/event-stream" in accepted, Fault(406))
        need(fields.get("jsonrpc") == "2.0" and fields.get("method") == "tools/call", Fault(400))
        arguments, invalid = fields["params"]["arguments"], FAULTS["exa_mcp"]["tool_error"]
        need(fields["params"]["name"] == "web_search_exa", invalid)
        need(arguments.keys() <= {"query", "objective", "numResults"}, invalid)
        need(arguments.get("query") and 0 < len(arguments.get("objective", "")) <= 4096, invalid)
        blocks = [
            f"Title: {hit['title'] or 'N/A'}\nURL: {hit['url']}\n"
            f"Published: {hit['published'] or 'N/A'}\nAuthor: N/A\nHighlights:\n{hit['snippet']}"
            for hit in (await self._hits(arguments["query"]))[: arguments.get("numResults", 10)]
        ]
        return event(content=content("\n\n---\n\n".join(blocks) or "No search results found."))


def need(condition, fault):
    if not condition:
        raise fault


def respond(status, body, retry_after=None):
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    if isinstance(body, dict):
        return web.json_response(body, status=status, headers=headers)
    kind = "text/event-stream" if body.startswith("event:") else "text/html"
    return web.Response(body=body.encode(), status=status, headers=headers, content_type=kind)


async def drip(request):
    response = web.StreamResponse()
    await response.prepare(request)
    while True:
        await response.write(b" ")
        await asyncio.sleep(0.05)
