"""The demo's search engine and web."""

import tomllib
from datetime import UTC, datetime
from importlib.resources import files

from twosource.integrations.pages import Page
from twosource.integrations.search import Hit, Query, Results

NOTICE = (
    "This is a demo: whatever you ask, a scripted model reads six invented pages about "
    "the length, cost, opening and toll of the Larkmouth Bridge."
)


class Library:
    max_cost_usd = 0.0

    def __init__(self) -> None:
        self._pages = tomllib.loads((files(__package__) / "pages.toml").read_text("utf-8"))

    def search(self, query: Query, timeout: float) -> Results:
        return Results(hits=tuple(Hit(url=url) for url in self._pages), route="demo")

    def read(self, url: str, timeout: float) -> Page:
        page = self._pages[url]
        return Page(
            url=url,
            title=page["title"],
            published=page["published"],
            read_at=datetime.now(UTC),
            text="\n".join(page["paragraphs"]),
        )
