"""The opening of a long report, which stands in chat while the whole goes as a file."""

from twosource.agent.report.export import tree
from twosource.agent.report.export.tree import Node
from twosource.agent.report.markup import escape
from twosource.agent.schema import Report

LONGEST_IN_CHAT = 2500  # visible characters
LONGEST_OPENING = 1500


def summary(report: Report) -> str | None:
    """The answer, its notices, its sources and the closing line; None if the whole fits in chat."""
    blocks = tree.parse(report)
    if len(blocks) < 2 or _length(blocks) <= LONGEST_IN_CHAT:
        return None
    lines = report.markdown.split("\n")

    def text(*nodes: Node) -> str:
        return "\n".join(lines[nodes[0].lines[0] : nodes[-1].lines[1]]).strip() if nodes else ""

    *body, closing = blocks
    listing = body[-2:] if _lists_sources(body) else []
    body = body[: len(body) - len(listing)]
    caveats = [body.pop()] if body and _is_caveat(body[-1], report) else []
    opening = _opening(body)
    cited = {node.number for block in opening for node in block.walk() if node.kind == "cite"}
    sources = (
        [text(item) for item in listing[1].children if _source(item) in cited]
        if cited and listing
        else []
    )
    parts = [
        text(*opening),
        text(*caveats) or escape(" ".join(report.notices)),
        text(listing[0]) if sources else "",
        "\n".join(sources),
        text(closing),
    ]
    return "\n\n".join(filter(None, parts))


def _opening(body: list[Node]) -> list[Node]:
    """The first paragraphs, each with the list under it, up to a heading, a table or the limit."""
    start = next((i for i, block in enumerate(body) if block.kind == "p"), len(body))
    kept: list[Node] = []
    for block in body[start:]:
        if block.kind not in ("p", "ul", "ol"):
            break
        if kept and _length([*kept, block]) > LONGEST_OPENING:
            if block.kind != "p" and len(kept) > 1:
                kept.pop()  # the paragraph that leads into this list
            break
        kept.append(block)
    return kept


def _lists_sources(body: list[Node]) -> bool:
    return [block.kind for block in body[-2:]] == ["h2", "ul"] and all(
        map(_source, body[-1].children)
    )


def _source(item: Node) -> int:
    return int(mark[2]) if (mark := tree.MARK.match(item.plain)) else 0


def _is_caveat(block: Node, report: Report) -> bool:
    """It says that the report is partial or stopped, and then gives the notices."""
    notices = " ".join(" ".join(report.notices).split())
    expected = bool(notices) or report.status in ("partial", "stopped")
    is_plain = block.kind == "p" and all(node.kind != "cite" for node in block.walk())
    return expected and is_plain and block.plain.endswith(notices)


def _length(blocks: list[Node]) -> int:
    return sum(len(block.plain) for block in blocks)
