"""The one typed document from which Markdown, chat, HTML, PDF, Word and Excel are rendered."""

import re
from collections.abc import Iterable, Iterator
from typing import Annotated, Literal
from urllib.parse import quote

from pydantic import BaseModel, Field


class Span(BaseModel, frozen=True):
    """A stretch of plain text. No rendering may read markup in it."""

    text: str
    bold: bool = False
    italic: bool = False
    url: str = ""  # http or https
    source: int = 0  # for a citation mark, its source's number
    claim: int | None = None  # and the position of the claim whose quotes it opens


Line = tuple[Span, ...]


class Paragraph(BaseModel, frozen=True):
    kind: Literal["paragraph"] = "paragraph"
    spans: Line
    role: Literal["text", "trust", "caveat", "bill"] = "text"


class Heading(BaseModel, frozen=True):
    kind: Literal["heading"] = "heading"
    text: str
    role: Literal["section", "label", "sources"] = "label"  # only a section is part of an outline


class Items(BaseModel, frozen=True):
    kind: Literal["items"] = "items"
    items: tuple[Line, ...]
    ordered: bool = False
    sources: tuple[int, ...] = ()  # for the list of sources, each item's number


class Table(BaseModel, frozen=True):
    kind: Literal["table"] = "table"
    header: tuple[Line, ...]
    rows: tuple[tuple[Line, ...], ...]


class Quotation(BaseModel, frozen=True):
    kind: Literal["quotation"] = "quotation"
    spans: Line


class Code(BaseModel, frozen=True):
    kind: Literal["code"] = "code"
    text: str


Block = Annotated[
    Paragraph | Heading | Items | Table | Quotation | Code, Field(discriminator="kind")
]


class Document(BaseModel, frozen=True):
    version: int = 1
    language: str = "en"
    blocks: tuple[Block, ...]

    @classmethod
    def of(cls, *blocks: Block, language: str = "en") -> "Document":
        return cls(blocks=blocks, language=language)

    def plus(self, text: str) -> "Document":
        """Return the document with one more paragraph, unless the text is empty."""
        return Document.of(*self.blocks, paragraph(text), language=self.language) if text else self


def line(*parts: str | Span | Line) -> Line:
    """Join texts, spans and lines into one line."""
    spans: list[Span] = []
    for part in parts:
        spans += (
            part
            if isinstance(part, tuple)
            else [Span(text=re.sub(r"\s+", " ", part)) if isinstance(part, str) else part]
        )
    return tuple(span for span in spans if span.text)


def joined(lines: Iterable[Line], gap: str) -> Line:
    return line(*[part for each in lines if each for part in (gap, each)][1:])


def paragraph(*parts: str | Span | Line) -> Paragraph:
    return Paragraph(spans=line(*parts))


def listing(heading: str, items: Iterable[Line]) -> list[Block]:
    """Return a heading over a list, or nothing without items."""
    found = tuple(items)
    return [Heading(text=heading), Items(items=found)] if found else []


def link(text: str, url: str) -> Span:
    """Return a link that is safe in any rendering, or plain text for an address not on the web."""
    is_web = url.lower().startswith(("http://", "https://"))
    return Span(text=text, url=quote(url, safe="%/:?#@!$&+,;=~") if is_web else "")


def plain(spans: Line) -> str:
    return "".join(span.text for span in spans)


def lines_of(block: Block) -> Iterator[Line]:
    match block:
        case Paragraph() | Quotation():
            yield block.spans
        case Items():
            yield from block.items
        case Table():
            yield from (cell for row in (block.header, *block.rows) for cell in row)
        case Heading() | Code():
            yield (Span(text=block.text),)


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"
