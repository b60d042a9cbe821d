"""Pages as the agent reads them. `reader.WebReader` is the implementation."""

from datetime import date, datetime
from typing import Literal, Protocol

from pydantic import BaseModel

from twosource.integrations.errors import ServiceError


class Link(BaseModel, frozen=True):
    text: str
    url: str  # absolute: http(s), mailto or tel


class ScanReading(BaseModel, frozen=True):
    pages_read: int
    page_count: int
    is_image: bool = False  # a screenshot or photo, whose pages are the parts that it was cut into


class Page(BaseModel, frozen=True):
    """A page's visible main text, in its own words.

    `text` has one block a line: a paragraph, `# A heading`, `- a list item` or `| a | table row |`.
    A table's first row is its header. There is no other markup and no escaping. In a PDF a line
    `# [page 12]` starts each page, and in a video a line `# [1:02:03]` starts each stretch.
    """

    url: str  # after redirects
    title: str
    published: date | None = None  # only as the page states it, never guessed
    updated: date | None = None  # its own date of last change
    read_at: datetime
    text: str
    kind: Literal["text", "pdf", "video", "data"] = "text"
    authors: tuple[str, ...] = ()  # only as the page states them
    links: tuple[Link, ...] = ()  # visible ones, menus and footer included
    snapshot: date | None = None  # for an archive's copy, the day it was taken
    private: bool = False  # an upload or a note
    scan: ScanReading | None = None  # set if the text is a model's reading of pictures

    def __hash__(self) -> int:
        return hash(self.url)  # pages are keys all the time, and the default walks every link

    @property
    def dated(self) -> date | None:
        """The day for which its content holds, if that is known."""
        return self.snapshot or self.updated or self.published

    @property
    def is_linkable(self) -> bool:
        return self.url.startswith(("http://", "https://"))


class Reader(Protocol):
    def read(self, url: str, timeout: float) -> Page:
        """Read a page in full within `timeout` seconds. Raises ServiceError."""


def scan_refusal(why: str = "", *, is_image: bool = False) -> ServiceError:
    """Return the error for a scan or an image. `why` is a sentence on why no model read it."""
    what = "a scanned or empty PDF, with no text to read"
    if is_image:
        what = "an image, whose text only a model can read"
    return ServiceError("scanned", f"It is {what}. {why}".strip())
