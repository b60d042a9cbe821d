"""Quotes, findings, and the answer that a method makes of them."""

from datetime import date

from pydantic import BaseModel

from twosource.agent.schema import Label
from twosource.agent.text import spans
from twosource.integrations.pages import Page

CONTEXT_CHARS = 160


class Quote(BaseModel, frozen=True):
    """A span of a page that was read. It has no text of its own, so it cannot be invented."""

    page: Page
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.page.text[self.start : self.end]

    @property
    def heading(self) -> str:
        return spans.heading_above(self.page.text, self.start)

    @property
    def table_header(self) -> str:
        return spans.table_header(self.page.text, self.start)

    @property
    def framed(self) -> str:
        """The quote with all else that a claim may take a figure from."""
        frame = (self.page.title, str(self.page.published or ""), self.heading, self.table_header)
        return "\n".join(filter(None, (*frame, self.text)))

    @property
    def before(self) -> str:
        text = self.page.text[max(self.start - CONTEXT_CHARS, 0) : self.start]
        return text if self.start <= CONTEXT_CHARS else text.partition(" ")[2]

    @property
    def after(self) -> str:
        text = self.page.text[self.end : self.end + CONTEXT_CHARS]
        return text if len(text) < CONTEXT_CHARS else text.rpartition(" ")[0]


class Finding(BaseModel, frozen=True):
    """A claim with the quotes that it rests on."""

    text: str
    quotes: tuple[Quote, ...]
    label: Label = "unconfirmed"
    basis: tuple["Finding", ...] = ()  # for a writer's sentence, the findings that it cites

    @property
    def page(self) -> Page:
        return self.quotes[0].page

    @property
    def published(self) -> date | None:
        return max(filter(None, (quote.page.published for quote in self.quotes)), default=None)

    def but(self, **changes: object) -> "Finding":
        return self.model_copy(update=changes)


class Answer(BaseModel, frozen=True):
    """What a method hands over. Every text in it has passed the checks."""

    lead: tuple[Finding, ...] = ()
    findings: tuple[Finding, ...] = ()
    gaps: tuple[str, ...] = ()

    @property
    def claims(self) -> tuple[Finding, ...]:
        return (*self.lead, *self.findings)
