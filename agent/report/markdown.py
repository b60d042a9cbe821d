"""A document as Markdown, in which other people's text stays text."""

import re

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
)

SPECIAL = re.compile(r"[\\`*\[\]<>|~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|!$")
OPENS_BLOCK = re.compile(r"^(\d{0,9})((?<=\d)[.)](?= |$)|(?<!\d)[#+=-])")


def render(document: Document) -> str:
    has_outline = any(isinstance(b, Heading) and b.role == "section" for b in document.blocks)
    return "\n\n".join(_block(block, has_outline) for block in document.blocks)


def _block(block: Block, has_outline: bool) -> str:
    match block:
        case Paragraph():
            return _line(block.spans)
        case Heading():
            text = _line((Span(text=block.text),))
            return f"## {text}" if has_outline else f"**{text}**"
        case Items():
            numbered = enumerate(map(_line, block.items), 1)
            return "\n".join(
                f"{n}. {text}" if block.ordered else f"- {text}" for n, text in numbered
            )
        case Table():
            header, *rows = (list(map(_line, row)) for row in (block.header, *block.rows))
            return "\n".join(f"| {' | '.join(r)} |" for r in (header, ["---"] * len(header), *rows))
        case Quotation():
            return f"> {_line(block.spans)}"
        case Code():
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
            return f"{fence}python\n{block.text}\n{fence}"


def _line(spans: Line) -> str:
    return OPENS_BLOCK.sub(r"\1\\\2", "".join(map(_span, spans)).strip())


def _span(span: Span) -> str:
    text = re.sub(r"\s+", " ", span.text)
    text = text if span.source and span.url else SPECIAL.sub(r"\\\g<0>", text)
    if span.url:
        text = f"[{text}]({span.url})"
    mark = "**" * span.bold + "*" * span.italic
    return f"{mark}{text}{mark}"
