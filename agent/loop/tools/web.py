"""Tools that search and read the live web."""

from typing import Literal

from pydantic import Field

from twosource.agent.evidence import injection
from twosource.agent.loop.tools.desk import Desk, NothingFound, Refusal
from twosource.agent.loop.tools.excerpts import as_source, show
from twosource.agent.loop.tools.tool import Tool
from twosource.agent.text import addresses
from twosource.integrations import youtube
from twosource.integrations.search import Query
from twosource.integrations.structured import STOPPED

MOST_HITS = 8
SNIPPET_CHARS = 160


class WebSearch(Tool):
    """Search the web. Hits are leads, never evidence: read a page before you save from it."""

    query: str
    only_domains: tuple[str, ...] = ()
    skip_domains: tuple[str, ...] = ()
    recency: Literal["day", "week", "month", "year"] | None = None

    def use(self, desk: Desk) -> str:
        if not self.query.strip():
            raise Refusal("The query is empty.")
        desk.check_query(" ".join([self.query, *self.only_domains, *self.skip_domains]))
        desk.queries.append(self.query)
        desk.run.queries.append(self.query)
        query = Query(
            text=self.query,
            only_domains=tuple(filter(None, map(addresses.domain, self.only_domains))),
            skip_domains=tuple(filter(None, map(addresses.domain, self.skip_domains))),
            recency=self.recency,
        )
        hits = desk.run.gateway.search(query).hits[:MOST_HITS]
        if not hits:
            raise NothingFound("No hits. Try fewer or other words.")
        desk.offer(hit.url for hit in hits)
        lines = (
            f"{hit.url} ({hit.published or 'undated'}) "
            + injection.harmless(f"{hit.title}. {hit.snippet}")[:SNIPPET_CHARS]
            for hit in hits
        )
        return as_source(*lines)


class ReadPage(Tool):
    """Read a web page or PDF: its best passages and links for `focus`."""

    url: str
    focus: str = Field("", description="Words to look for, in the page's language")
    part: int = Field(1, description="1, or 2 and up for the next best passages")

    def use(self, desk: Desk) -> str:
        if upload := next((p for p in desk.pages if p.private and p.url == self.url), None):
            return show(desk, upload, self.focus, self.part)
        desk.check_url(self.url)
        page = desk.reached(self.url, desk.run.gateway.read(self.url))
        return show(desk, page, self.focus, self.part)


class ReadData(Tool):
    """Read a page's embedded data (JSON-LD, app state, tables), or a JSON or CSV endpoint."""

    url: str
    focus: str = ""
    part: int = 1

    def use(self, desk: Desk) -> str:
        desk.check_url(self.url)
        page = desk.reached(self.url, desk.run.gateway.read_data(self.url))
        shown = show(desk, page, self.focus, self.part)
        first = page.text.partition("\n")[0]
        if not first.startswith(STOPPED):
            return shown
        desk.offer(addresses.urls(first))
        return shown if first in shown else f"{as_source(first)}\n{shown}"


class YoutubeTranscript(Tool):
    """Read the subtitles of a YouTube video."""

    url: str
    focus: str = ""
    part: int = 1

    def use(self, desk: Desk) -> str:
        if not youtube.video_id(self.url):
            raise Refusal("That is not the URL of a YouTube video.")
        desk.check_url(self.url)
        page = desk.reached(self.url, desk.run.gateway.read(self.url))
        return show(desk, page, self.focus, self.part)
