"""Chat text as styled spans, so that no platform has to tell our markup from a page's words."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from twosource.agent.report.document import (
    Block,
    Document,
    Heading,
    Items,
    Line,
    Quotation,
    Table,
    lines_of,
)

JOINER = "\u2060"  # invisible, but no platform reads a mention or markup across it
LONGEST_LINK = 3000  # fits in one message everywhere, even written out as plain text
_PING = re.compile(r"(?<![^\W_])@(?=\w)|<(?=\S)|\btg:(?=//)", re.IGNORECASE)
_LINK = re.compile(r"https?://\S+", re.IGNORECASE)


@dataclass(frozen=True)
class Span:
    text: str
    bold: bool = False
    url: str | None = None
    marker: bool = False  # a list item's "- " or "3. ", or a table's bars
    quote: bool = False
    folded: bool = False  # may be hidden until the reader asks for it
    row: int | None = None  # in a table, where row 0 is the header
    column: int = 0


Text = Sequence[Span]
Size = tuple[int, ...]  # one number for each of a platform's limits


def literal(words: str) -> Text:
    return [Span(words)]


def of_document(document: Document) -> Text:
    """Turn a document into spans: paragraphs, lists, quotes, tables, bold and web links."""
    spans = (span for block in document.blocks for span in (Span("\n\n"), *_folded(block)))
    return _merge(list(spans)[1:])


def defuse(words: str) -> str:
    """Stop `@name`, `<!channel>`, `<@U1>` and `tg://user` from notifying anyone."""
    return _PING.sub(rf"\g<0>{JOINER}", words)


def unstyled(text: Text) -> Text:
    """Remove all styles, and write out each link's address."""
    runs = groupby(text, lambda span: span.quote)
    shown = ((quote, "".join(map(_with_address, run))) for quote, run in runs)
    return [Span(quoted(words) if quote else words) for quote, words in shown]


def quoted(lines: str) -> str:
    return "> " + lines.replace("\n", "\n> ")


def split(text: Text, size: Callable[[Span], Size], limits: Size) -> list[Text]:
    """Cut into parts within every limit: between lines if possible, else words, else letters.

    A table counts as one line.
    """

    def measure(spans: Text) -> Size:
        return tuple(map(sum, zip(*map(size, spans), strict=True)))

    def fits(used: Size) -> bool:
        return all(amount <= limit for amount, limit in zip(used, limits, strict=True))

    def pieces(line: Text) -> Iterator[Text]:
        if fits(measure(line)):
            yield line
            return
        for word in _cut(line, r"\S+\s*|\s+"):
            cuts = [word] if fits(size(word)) else _cut([word], r"(?s).{1,200}")
            yield from ([cut] for cut in cuts)

    parts: list[list[Span]] = [[]]
    used: Size = (0,) * len(limits)
    for piece in (piece for line in _lines(text) for piece in pieces(line)):
        needed = measure(piece)
        used = tuple(map(sum, zip(used, needed, strict=True)))
        if not fits(used):
            parts.append([])
            used = needed
        parts[-1] += piece
    return [trimmed for part in parts if (trimmed := _trim(part))]


def _folded(block: Block) -> Iterator[Span]:
    """Yield a block's spans, folded if it is the list of sources."""
    is_sources = isinstance(block, Items) and bool(block.sources)
    return (replace(span, folded=is_sources) for span in _block(block))


def _block(block: Block) -> Iterator[Span]:
    if isinstance(block, Table):
        yield from _table(block)
        return
    for number, line in enumerate(lines_of(block), 1):
        if isinstance(block, Items):
            yield Span("\n" * (number > 1))
            yield Span(f"{number}. " if block.ordered else "- ", marker=True)
        is_heading, is_quote = isinstance(block, Heading), isinstance(block, Quotation)
        yield from (replace(s, bold=s.bold or is_heading, quote=is_quote) for s in _inline(line))


def _table(table: Table) -> Iterator[Span]:
    """Yield a table's spans. Each cell opens with a bar, so that an empty one keeps its place."""
    for row, cells in enumerate((table.header, *table.rows)):
        for column, cell in enumerate(cells):
            bar = " | " if column else "\n| " if row else "| "
            for span in (Span(bar, marker=True), *_inline(cell)):
                yield replace(span, row=row, column=column)


def _inline(line: Line) -> Iterator[Span]:
    for span in line:
        address = span.url
        if len(address) > LONGEST_LINK:
            address = address.partition("#:~:")[0]  # it still opens the page, if not at the words
        is_link = _LINK.fullmatch(address) and len(address) <= LONGEST_LINK
        yield Span(span.text, span.bold, address if is_link else None)
        if len(address) > LONGEST_LINK:
            yield Span(f" ({address})")


def _with_address(span: Span) -> str:
    return f"{span.text} ({span.url.replace('@', '%40')})" if span.url else span.text


def _cut(text: Text, pattern: str) -> list[Span]:
    return [replace(span, text=cut) for span in text for cut in re.findall(pattern, span.text)]


def _lines(text: Text) -> Iterator[Text]:
    line: list[Span] = []
    for span in _cut(text, r"[^\n]+|\n+"):
        line.append(span)
        if span.text.endswith("\n") and span.row is None:
            yield line
            line = []
    if line:
        yield line


def _merge(spans: Iterable[Span]) -> list[Span]:
    runs = groupby((span for span in spans if span.text), lambda span: replace(span, text=""))
    return [replace(style, text="".join(span.text for span in run)) for style, run in runs]


def _trim(part: Text) -> Text:
    visible = [position for position, span in enumerate(part) if span.text.strip()]
    if not visible:
        return []
    spans = _merge(part[visible[0] : visible[-1] + 1])
    spans[0] = replace(spans[0], text=spans[0].text.lstrip())
    spans[-1] = replace(spans[-1], text=spans[-1].text.rstrip())
    return spans
