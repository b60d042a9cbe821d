"""Tools for a site's list of pages, and for pages as they used to be."""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field, WithJsonSchema

from twosource.agent.evidence import injection
from twosource.agent.loop.state import LoopState, NothingFound
from twosource.agent.loop.tools.excerpts import as_source, show
from twosource.agent.loop.tools.tool import Tool
from twosource.agent.report.answer import Appendix
from twosource.agent.report.document import line, link
from twosource.agent.text import addresses, spans
from twosource.integrations.pages import Page

MOST_SHOWN = 40
MOST_ATTACHED = 200

Day = Annotated[date, WithJsonSchema({"type": "string", "description": "YYYY-MM-DD"})]


class SiteIndex(Tool):
    """List a site's URLs, from its sitemaps or from the Wayback Machine."""

    site: str
    contains: str = Field("", description="Keep URLs that have any of these words")
    source: Literal["sitemap", "archive"] = "sitemap"
    attach: bool = Field(False, description="Add the list to the report, if the user wants it")

    def use(self, state: LoopState) -> str:
        state.check_site(self.site)
        if self.source == "archive":  # which is sent the words
            state.check_query(self.contains)
        index = state.run.gateway.site_index(self.site, self.source, self.contains)
        entries = index.entries
        state.offer(entry.url for entry in entries[:MOST_SHOWN])
        total = f"{len(entries)}{'+' if index.cut else ''}"
        if self.attach and entries:
            lines = tuple(line(link(entry.url, entry.url)) for entry in entries[:MOST_ATTACHED])
            heading = f"{addresses.domain(self.site)} ({len(lines)}/{total})"
            state.appendices.append(Appendix(heading=heading, lines=lines))
            state.is_list_enough = True
            state.learn(lines)
        listed = (
            f"{entry.url} {entry.date or ''} {injection.harmless(entry.title or '')}".strip()
            for entry in entries[:MOST_SHOWN]
        )
        failed = f" {len(index.failed)} sitemaps could not be read." if index.failed else ""
        if not entries:
            raise NothingFound(f"0 URLs.{failed} Try other words or the other source.")
        return f"{total} URLs.{failed}\n{as_source(*listed)}"


class ListSnapshots(Tool):
    """List the days on which the Wayback Machine saw a page change."""

    url: str

    def use(self, state: LoopState) -> str:
        state.check_url(self.url)
        versions = state.run.gateway.snapshots(self.url).entries
        if not versions:
            raise NothingFound("The archive has no copy of this page.")
        state.learn(*((self.url, version) for version in versions))
        lines = (f"First seen {each.day}, unchanged until {each.last_seen}" for each in versions)
        return "\n".join(lines)


class ReadSnapshot(Tool):
    """Read the archived copy of a page that is nearest to a day."""

    url: str
    day: Day
    focus: str = ""

    def use(self, state: LoopState) -> str:
        state.check_url(self.url)
        return show(state, state.run.gateway.read_snapshot(self.url, self.day), self.focus)


class CompareSnapshots(Tool):
    """Show what changed between two archived copies of a page. You may save from both."""

    url: str
    earlier: Day
    later: Day

    def use(self, state: LoopState) -> str:
        state.check_url(self.url)
        read = state.run.gateway.read_snapshot
        old, new = read(self.url, self.earlier), read(self.url, self.later)
        state.add(old)
        state.add(new)
        state.learn((old.url, new.url))
        if old.url == new.url:
            return f"Both days lead to the one copy of {old.snapshot}."
        return as_source(
            *_only_in(old, new, state.chars // 2), *_only_in(new, old, state.chars // 2)
        )


def _only_in(page: Page, other: Page, chars: int) -> tuple[str, str]:
    theirs = {span.of(other.text) for span in spans.sentences(other.text)}
    ours = (span.of(page.text) for span in spans.sentences(page.text))
    changed = "\n".join(sentence for sentence in ours if sentence not in theirs) or "(nothing)"
    room = chars - len(page.url) - 80
    cut = changed if len(changed) <= room else f"{changed[:room]} […more]"
    return f"Only in {page.url} ({page.snapshot}):", cut
