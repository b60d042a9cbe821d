"""Tools that search and read the live web."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from twosource.agent.evidence import injection
from twosource.agent.loop.state import LoopState, NothingFound, Refusal
from twosource.agent.loop.tools.excerpts import View, as_source, show
from twosource.agent.loop.tools.tool import Tool
from twosource.agent.text import addresses
from twosource.integrations import youtube
from twosource.integrations.search import Hit, Query
from twosource.integrations.structured import STOPPED

MOST_HITS = 8
SNIPPET_CHARS = 220


class WebSearch(Tool):
    """Search the web. Hits are leads, never evidence: read a page before you save from it."""

    query: str
    only_domains: tuple[str, ...] = ()
    skip_domains: tuple[str, ...] = ()
    recency: Literal["day", "week", "month", "year"] | None = None

    def use(self, state: LoopState) -> str:
        if not self.query.strip():
            raise Refusal("The query is empty.")
        state.check_query(" ".join([self.query, *self.only_domains, *self.skip_domains]))
        state.run.log.queries.append(self.query)
        query = Query(
            text=self.query,
            only_domains=tuple(filter(None, map(addresses.domain, self.only_domains))),
            skip_domains=tuple(filter(None, map(addresses.domain, self.skip_domains))),
            recency=self.recency,
        )
        hits = state.run.gateway.search(query).hits[:MOST_HITS]
        if not hits:
            raise NothingFound("No hits. Try fewer or other words.")
        return as_source(*listed(state, hits))


def listed(state: LoopState, hits: Sequence[Hit]) -> list[str]:
    """Return a line for each hit, by which the model chooses what to read."""
    state.offer(hit.url for hit in hits)
    return [
        f"{hit.url} ({hit.published or 'undated'}) "
        + injection.harmless(f"{hit.title}. {hit.snippet}")[:SNIPPET_CHARS]
        for hit in hits
    ]


class ReadPage(Tool):
    """Read a web page or PDF: its best passages and links for `focus`, or its parts in order."""

    url: str
    focus: str = Field("", description="Words to look for, in the page's language")
    part: int = Field(1, description="1, or 2 and up for the next best passages")
    view: View = Field("best", description="outline lists the parts that in_order gives")

    def use(self, state: LoopState) -> str:
        if upload := next((p for p in state.pages if p.private and p.url == self.url), None):
            return show(state, upload, self.focus, self.part, self.view)
        state.check_url(self.url)
        page = state.reached(self.url, state.run.gateway.read(self.url))
        return show(state, page, self.focus, self.part, self.view)


class ReadData(Tool):
    """Read a page's embedded data (JSON-LD, app state, tables), or a JSON or CSV endpoint."""

    url: str
    focus: str = ""
    part: int = 1

    def use(self, state: LoopState) -> str:
        state.check_url(self.url)
        page = state.reached(self.url, state.run.gateway.read_data(self.url))
        shown = show(state, page, self.focus, self.part)
        first = page.text.partition("\n")[0]
        if not first.startswith(STOPPED):
            return shown
        state.offer(addresses.urls(first))
        return shown if first in shown else f"{as_source(first)}\n{shown}"


class YoutubeTranscript(Tool):
    """Read the subtitles of a YouTube video."""

    url: str
    focus: str = ""
    part: int = 1

    def use(self, state: LoopState) -> str:
        if not youtube.video_id(self.url):
            raise Refusal("That is not the URL of a YouTube video.")
        state.check_url(self.url)
        page = state.reached(self.url, state.run.gateway.read(self.url))
        return show(state, page, self.focus, self.part)
