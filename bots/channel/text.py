"""Chat text as styled spans, so that no platform has to tell our markup from a page's words."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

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
    row: int | None = None  # in a table, where row 0 is the header
    column: int = 0


Text = Sequence[Span]
Size = tuple[int, ...]  # one number for each of a platform's limits


def literal(words: str) -> Text:
    return [Span(words)]


def parse(markdown: str) -> Text:
    """Turn Markdown into spans: paragraphs, lists, quotes, tables, bold and web links."""
    tokens = MarkdownIt("commonmark", {"html": False}).enable("table").parse(markdown)
    return _merge(_blocks(SyntaxTreeNode(tokens).children, "\n\n"))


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


def _blocks(nodes: Sequence[SyntaxTreeNode], gap: str) -> Iterator[Span]:
    for position, node in enumerate(nodes):
        if position:
            yield Span(gap)
        if node.type in ("paragraph", "heading"):
            yield from _inline(node, Span("", bold=node.type == "heading"))
        elif node.type == "list_item":
            yield Span(f"{node.info}. " if node.info else "- ", marker=True)
            yield from _blocks(node.children, "\n")
        elif node.type == "blockquote":
            inside = _blocks(node.children, "\n\n")
            yield from (replace(span, quote=span.row is None) for span in inside)
        elif node.type == "table":
            yield from _table(node)
        elif node.children:
            yield from _blocks(node.children, "\n")
        else:
            yield Span(node.content.rstrip())


def _table(table: SyntaxTreeNode) -> Iterator[Span]:
    """Yield a table's spans. Each cell opens with a bar, so that an empty one keeps its place."""
    rows = (row for section in table.children for row in section.children)
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells.children):
            bar = " | " if column else "\n| " if row else "| "
            for span in (Span(bar, marker=True), *_inline(cell, Span(""))):
                yield replace(span, row=row, column=column)


def _inline(node: SyntaxTreeNode, style: Span) -> Iterator[Span]:
    address = str(node.attrs["href"]) if node.type == "link" else ""
    if len(address) > LONGEST_LINK:
        address = address.partition("#:~:")[0]  # it still opens the page, if not at the words
    if node.type == "strong":
        style = replace(style, bold=True)
    elif _LINK.fullmatch(address) and len(address) <= LONGEST_LINK:
        style = replace(style, url=address)
    for child in node.children:
        yield from _inline(child, style)
    if len(address) > LONGEST_LINK:
        yield Span(f" ({address})")
    elif node.type in ("softbreak", "hardbreak"):
        yield Span("\n")
    elif node.type in ("text", "code_inline"):
        yield replace(style, text=node.content)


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
