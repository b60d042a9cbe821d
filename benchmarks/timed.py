"""A world with real latencies and page sizes, in a process of its own so that its CPU is not ours.

with timed.world() as world:
    agent.run(agent.Config(**world.settings), timed.QUESTION)
    print(world.requests())

`Meter` watches what the product uses meanwhile.
"""

import asyncio
import json
import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Self

from aiohttp import web

from benchmarks import articles, script
from benchmarks.corpus import Row
from standins.model import Answer, Call, ModelServer, as_text
from standins.search import SearchServer
from standins.web import Web
from twosource.agent.config import OPENAI_FAST_MODEL, Config, variable_name

QUESTION = "What do surveys show about heat pump costs, savings, noise and emissions?"
FIRST_TOKEN_SECONDS, TOKENS_A_SECOND = 0.5, 80
SEARCH_SECONDS, PAGE_SECONDS = 1.0, 0.4  # robots.txt comes at once
CHARS_A_TOKEN = 4
COMMAND = Path(sys.executable).with_name("twosource")
SAMPLE_SECONDS = 0.1


@dataclass(frozen=True)
class Terms:
    pages: int = 400
    pace: float = 1  # multiplies every latency
    objecting: bool = False  # the auditor and the critic always fault one claim
    size: float = 1  # multiplies every page's length
    sites: int = len(articles.SITES)


@dataclass(frozen=True)
class World:
    settings: Row  # the Config arguments that reach it
    _line: Connection

    def requests(self) -> list[Row]:
        """Those answered since the last call, each with its `kind`, `start` and `end`."""
        self._line.send("requests")
        return list(self._line.recv())

    def env(self, **settings: object) -> dict[str, str]:
        """A whole environment for the command, with none of the caller's keys or settings."""
        chosen = self.settings | settings
        return {variable_name(name): str(value) for name, value in chosen.items()}


@contextmanager
def world(terms: Terms | None = None) -> Iterator[World]:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(terms or Terms(), theirs), daemon=True)
    process.start()
    theirs.close()
    try:
        yield World(ours.recv(), ours)
    finally:
        ours.close()
        process.join()


class Meter:
    """Samples a process and its parser workers while inside, from Linux's /proc.

    Memory is the sum of their resident sets, so shared libraries count more than once.
    """

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.mb = self.peak_mb = 0.0
        self.threads = self.peak_threads = 0
        self._cpu: dict[int, float] = {}
        self._done = threading.Event()
        self._sampler = threading.Thread(target=self._watch)

    def __enter__(self) -> Self:
        self._sample()
        self._before = dict(self._cpu)
        self._sampler.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._sampler.join()
        self._sample()

    @property
    def cpu(self) -> float:
        return sum(self._cpu.values()) - sum(self._before.values())

    @property
    def own_cpu(self) -> float:
        """Without the workers."""
        return self._cpu[self.pid] - self._before[self.pid]

    def _watch(self) -> None:
        while not self._done.wait(SAMPLE_SECONDS):
            self._sample()

    def _sample(self) -> None:
        pages = threads = 0
        for pid in map(int, filter(str.isdecimal, os.listdir("/proc"))):  # noqa: PTH208
            with suppress(OSError):  # it has ended
                stat = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
                parent, user, system, tasks, resident = (int(stat[n]) for n in (1, 11, 12, 17, 21))
                if self.pid in (pid, parent):
                    self._cpu[pid] = (user + system) / os.sysconf("SC_CLK_TCK")
                    pages, threads = pages + resident, threads + tasks
        self.mb, self.threads = pages * os.sysconf("SC_PAGE_SIZE") / 2**20, threads
        self.peak_mb = max(self.peak_mb, self.mb)
        self.peak_threads = max(self.peak_threads, threads)


def markdown(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])


class Services:
    """Each waits as long as the real one would, and logs the request."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.articles = articles.library(terms.pages, terms.size, terms.sites)
        self.html = {each.url: each.html for each in self.articles}
        self.log: list[Row] = []

    def model(self, call: Call) -> Answer:
        start, answer = time.time(), script.reply(call, self.terms.objecting)
        written = as_text(answer.content) + "".join(as_text(a) for _, a in answer.tool_calls)
        # Providers bill the tools' and the reply's schemas as input.
        schemas = [call.body.get(name) for name in ("tools", "text", "response_format")]
        schema_tokens = _tokens("".join(map(json.dumps, filter(None, schemas))))
        answer.usage = {"input": _tokens(call.prompt) + schema_tokens, "output": _tokens(written)}
        time.sleep((FIRST_TOKEN_SECONDS + _tokens(written) / TOKENS_A_SECOND) * self.terms.pace)
        tier = "fast" if call.model == OPENAI_FAST_MODEL else "strong"
        step = call.shape or "tools"
        self._note("model", start, step=step, tier=tier, schemas=schema_tokens, **answer.usage)
        return answer

    def search(self, query: str) -> list[Row]:
        """The search server has waited by now."""
        self._note("search", time.time() - SEARCH_SECONDS * self.terms.pace, query=query)
        hits = articles.find(self.articles, query)
        return [{"url": hit.url, "title": hit.title, "snippet": hit.snippet} for hit in hits]

    async def page(self, request: web.Request) -> web.Response:
        start, url = time.time(), str(request.url)
        await asyncio.sleep(PAGE_SECONDS * self.terms.pace)
        self._note("page", start, url=url)
        return web.Response(text=self.html[url], content_type="text/html")

    async def robots(self, request: web.Request) -> web.Response:
        self._note("robots", time.time(), url=str(request.url))
        return web.Response(text="User-agent: *\nAllow: /\n")

    def _note(self, kind: str, start: float, **details: object) -> None:
        self.log.append({"kind": kind, "start": start, "end": time.time(), **details})


def _serve(terms: Terms, line: Connection) -> None:
    services = Services(terms)
    with (
        Web() as sites,
        SearchServer(services.search) as search,
        ModelServer(services.model) as model,
    ):
        search.delay = SEARCH_SECONDS * terms.pace
        sites.handle("/robots.txt", services.robots)
        for url in services.html:
            sites.handle(url, services.page)
        line.send(_settings(sites, search, model))
        while _is_asked(line):
            logged, services.log = services.log, []
            line.send(logged)


def _is_asked(line: Connection) -> bool:
    try:
        return bool(line.recv())
    except EOFError:
        return False


def _settings(sites: Web, search: SearchServer, model: ModelServer) -> Row:
    """The default models and API, so that costs are at their prices."""
    return {
        "proxy": sites.url,
        "readers": "direct",
        "search": "searxng",
        "searxng_url": search.url,
        "openai_base_url": model.base_url,
        "model_api": "responses",
        "model": Config.model_fields["model"].default,
        "fast_model": OPENAI_FAST_MODEL,
        "reranker": "off",
    }


def _tokens(text: str) -> int:
    return len(text) // CHARS_A_TOKEN
