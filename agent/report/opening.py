"""The opening of a long report, which stands in chat while the whole goes as a file."""

from collections.abc import Iterable, Sequence

from twosource.agent.report.document import (
    Block,
    Document,
    Heading,
    Items,
    Paragraph,
    Table,
    lines_of,
    plain,
)

LONGEST_REPORT, LONGEST_ANSWER = 2500, 6000  # visible characters in chat, sources apart
LONGEST_OPENING = 1500


def opening(document: Document) -> Document | None:
    """Return the first blocks with their sources, notices and bill; None if all fits in chat."""
    body = [block for block in document.blocks if not _is_closing(block)]
    is_report = any(isinstance(block, Heading) and block.role == "section" for block in body)
    if _length(body) <= (LONGEST_REPORT if is_report else LONGEST_ANSWER):
        return None
    first = _first(body)
    cited = {span.source for block in first for line in lines_of(block) for span in line}
    closing: list[Block] = []
    for block in filter(_is_closing, document.blocks):
        if not (isinstance(block, Items) and block.sources):
            closing.append(block)
        elif kept := {
            n: item for n, item in zip(block.sources, block.items, strict=True) if n in cited
        }:
            closing.append(Items(items=tuple(kept.values()), sources=tuple(kept)))
        else:
            closing = [each for each in closing if not isinstance(each, Heading)]
    return Document.of(*first, *closing, language=document.language)


def _first(body: Sequence[Block]) -> list[Block]:
    """Return the blocks up to a heading, a table or the limit."""
    kept: list[Block] = []
    for block in body:
        if isinstance(block, Heading | Table):
            if kept:
                break
        elif kept and _length([*kept, block]) > LONGEST_OPENING:
            if isinstance(block, Items) and kept[1:]:
                kept.pop()  # the paragraph that leads into this list
            break
        else:
            kept.append(block)
    return kept


def _is_closing(block: Block) -> bool:
    if isinstance(block, Paragraph | Heading):
        return block.role in ("caveat", "bill", "sources")
    return isinstance(block, Items) and bool(block.sources)


def _length(blocks: Iterable[Block]) -> int:
    return sum(len(plain(line)) for block in blocks for line in lines_of(block))
