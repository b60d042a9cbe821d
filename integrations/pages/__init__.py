"""Pages as the agent reads them. `reader.WebReader` is the implementation."""

from datetime import date, datetime
from typing import Protocol

from pydantic import BaseModel


class Page(BaseModel, frozen=True):
    """A page's visible main text, in its own words.

    `text` has one block a line: a paragraph, `# A heading`, `- a list item` or `| a | table row |`.
    A table's first row is its header. There is no other markup and no escaping.
    """

    url: str  # after redirects
    title: str
    published: date | None = None  # only as the page states it, never guessed
    read_at: datetime
    text: str


class Reader(Protocol):
    def read(self, url: str, timeout: float) -> Page:
        """Read a page in full within `timeout` seconds. Raises ServiceError."""
