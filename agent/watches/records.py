"""What is stored for a watch: its subject, its baseline and its tally."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime
from typing import Literal, Self
from urllib.parse import urldefrag

from pydantic import BaseModel

from twosource.agent.evidence.quotes import Quote
from twosource.agent.report.document import shorten
from twosource.agent.schema import Sighting
from twosource.agent.text import addresses, languages
from twosource.agent.watches import schedule
from twosource.agent.watches.schedule import Schedule
from twosource.integrations.pages import Page
from twosource.storage.runs import FindingRow

MOST_PAGES, MOST_FACTS, MOST_SEEN = 10, 60, 1000

Kind = Literal["page", "question", "leads"]


class Watch(BaseModel, frozen=True):
    version: Literal[1] = 1
    kind: Kind
    subject: str  # in its owner's words, with a page's address in it
    typed: str = ""  # what else they said, such as numbers for sums
    count: int = 0  # of leads
    schedule: Schedule
    always: bool = False  # it reports even when nothing has changed
    language: str = languages.ENGLISH

    @property
    def urls(self) -> list[str]:
        return addresses.urls(self.subject)[:MOST_PAGES] if self.kind == "page" else []

    @property
    def name(self) -> str:
        return shorten(" ".join(self.subject.split()), 200)


class Known(BaseModel, frozen=True):
    """A fact as a page once gave it. It carries the words around its quote, and no more."""

    claim: str
    url: str
    title: str
    read_at: datetime
    opening: str  # its heading, and the table header or the words before it
    quote: str
    closing: str

    @classmethod
    def of(cls, claim: str, quote: Quote) -> Self:
        page, header = quote.page, quote.table_header
        heading = f"# {quote.heading}\n" if quote.heading else ""
        lead = f"{header}\n" if header else quote.before.rpartition(heading or "\0")[2]
        return cls(
            claim=claim,
            url=page.url,
            title=page.title,
            read_at=page.read_at,
            opening=heading + lead,
            quote=quote.text,
            closing=quote.after,
        )

    @property
    def sighting(self) -> Sighting:
        return Sighting(quote=self.quote, url=self.url, read_at=self.read_at)

    def overlaps(self, url: str, words: str) -> bool:
        """Tell whether these words of a page hold its quote, or are a part of it."""
        return self.url == url and (words in self.quote or self.quote in words)

    def as_quote(self, number: int) -> Quote:
        """Return it on a page of its own, since its real page may say something else by now."""
        day = self.read_at.date()
        page = Page(
            url=f"{urldefrag(self.url).url}#read-{day}-{number}",
            title=f"{self.title} (as it was on {day})",
            updated=day,
            read_at=self.read_at,
            text=self.opening + self.quote + self.closing,
        )
        return Quote(page=page, start=len(self.opening), end=len(self.opening) + len(self.quote))


class Baseline(BaseModel, frozen=True):
    version: Literal[1] = 1
    since: date  # a page from before this day is no news
    pages: dict[str, Page] = {}  # as last read, by the address that is asked for
    facts: tuple[Known, ...] = ()
    queries: tuple[str, ...] = ()
    seen: tuple[str, ...] = ()  # search hits, by their canonical address

    @classmethod
    def of_answer(
        cls, rows: Iterable[FindingRow], read: Mapping[str, Page], since: date, queries: list[str]
    ) -> Self:
        """Return the baseline for an answer's claims. An upload cannot be watched."""
        quotes = [
            (row.claim, Quote(page=page, start=row.quote_start, end=row.quote_end))
            for row in rows
            if (page := read.get(row.url)) and page.is_linkable and not page.snapshot
        ]
        cited = list(dict.fromkeys(quote.page for _, quote in quotes))
        return cls(
            since=since,
            pages={page.url: bare(page) for page in cited[:MOST_PAGES]},
            facts=tuple(Known.of(*each) for each in quotes[:MOST_FACTS]),
            queries=tuple(queries),
        )

    def replace(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


class Tally(BaseModel, frozen=True):
    version: Literal[1] = 1
    month: str = ""
    spent_usd: float = 0
    failures: dict[str, int] = {}  # runs in a row, by a page's address or another cause

    @property
    def this_month(self) -> float:
        return self.spent_usd if self.month == _month() else 0

    def plus(self, usd: float, failed: Iterable[str]) -> "Tally":
        failures = {key: self.failures.get(key, 0) + 1 for key in failed}
        return Tally(month=_month(), spent_usd=self.this_month + usd, failures=failures)


def bare(page: Page) -> Page:
    return page.model_copy(update={"links": ()})


def _month() -> str:
    return f"{schedule.now():%Y-%m}"
