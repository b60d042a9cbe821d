"""Reports stored by release 0.1.0 have only Markdown. This reads such a report as a document."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from twosource.agent.report.document import (
    Block,
    Code,
    Document,
    Heading,
    Items,
    Line,
    Paragraph,
    Quotation,
    Span,
    Table,
    link,
    plain,
)
from twosource.agent.schema import Report
from twosource.agent.text import languages

MARK = re.compile(r"\[(\d{1,6})(?:, [^\[\]]{1,20})?\]")


def parse(report: Report) -> Document:
    tokens = MarkdownIt("js-default").disable(["image", "reference"]).parse(report.markdown)
    numbers = {source.number for source in report.sources}
    blocks = [_block(node, numbers) for node in SyntaxTreeNode(tokens).children]
    if blocks[1:] and isinstance(last := blocks[-1], Paragraph):
        blocks[-1] = Paragraph(spans=last.spans, role="bill")
    for position, block in enumerate(blocks[:-1]):
        after = blocks[position + 1]
        if isinstance(block, Heading) and isinstance(after, Items) and after.sources:
            blocks[position] = Heading(text=block.text, role="sources")
    return Document.of(*blocks, language=languages.guess(report.question))


def _block(node: SyntaxTreeNode, numbers: set[int]) -> Block:
    def line(inside: SyntaxTreeNode) -> Line:
        return tuple(span for span in _spans(inside, Span(text=""), numbers) if span.text)

    if node.type in ("bullet_list", "ordered_list"):
        items = tuple(map(line, node.children))
        marks = [MARK.match(plain(item)) for item in items]
        sources = tuple(int(mark[1]) for mark in marks if mark) if all(marks) else ()
        return Items(items=items, ordered=node.type == "ordered_list", sources=sources)
    if node.type == "table":
        header, *rows = (
            tuple(map(line, r.children)) for part in node.children for r in part.children
        )
        return Table(header=header, rows=tuple(rows))
    if node.type in ("fence", "code_block"):
        return Code(text=node.content.rstrip())
    spans = line(node)
    if node.type == "blockquote":
        return Quotation(spans=spans)
    is_heading = node.type == "heading" or (len(spans) == 1 and (spans[0].bold or spans[0].italic))
    return Heading(text=plain(spans)) if is_heading else Paragraph(spans=spans)


def _spans(node: SyntaxTreeNode, style: Span, numbers: set[int]) -> Iterator[Span]:
    if node.type in ("softbreak", "hardbreak"):
        yield Span(text=" ")
    elif node.type in ("text", "code_inline"):
        mark = MARK.fullmatch(node.content) if style.url else None
        source = int(mark[1]) if mark and int(mark[1]) in numbers else 0
        yield style.model_copy(update={"text": node.content, "source": source})
    changes: dict[str, dict[str, object]] = {
        "strong": {"bold": True},
        "em": {"italic": True},
        "link": {"url": link("", str(node.attrs["href"])).url if node.type == "link" else ""},
    }
    for child in node.children:
        yield from _spans(child, style.model_copy(update=changes.get(node.type, {})), numbers)
