"""A report's Markdown, parsed into plain data that templates can only show, never run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from twosource.agent.schema import Report

MARK = re.compile(r"(\[(\d{1,6})(?:, [^\[\]]{1,20})?\])")
_KINDS = {"code_inline": "code", "fence": "pre", "code_block": "pre", "heading": "h2"}
_BREAKS = ("softbreak", "hardbreak")


@dataclass
class Node:
    kind: str  # an HTML tag's name, or `text`, or `cite` for a citation mark
    text: str = ""
    children: list["Node"] = field(default_factory=list)
    url: str = ""  # always http or https
    number: int = 0  # of a mark's source, or of an ordered list's first item
    proof: int = 0  # behind a mark, counted from 1
    lines: tuple[int, int] = (0, 0)  # of a block in the Markdown

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def plain(self) -> str:
        return "".join(node.text for node in self.walk())


def parse(report: Report) -> list[Node]:
    """The top-level blocks."""
    parser = MarkdownIt("js-default").disable(["image", "reference"])
    reader = _Reader({source.number: bool(web_url(source.url)) for source in report.sources})
    return reader.children(SyntaxTreeNode(parser.parse(report.markdown)))


def web_url(url: str) -> str:
    return url if url.lower().startswith(("http://", "https://")) else ""


class _Reader:
    def __init__(self, is_linked: dict[int, bool]) -> None:
        self._is_linked = is_linked  # for each source's number

    def children(self, parent: SyntaxTreeNode) -> list[Node]:
        return [node for child in parent.children for node in self._nodes(child)]

    def _nodes(self, item: SyntaxTreeNode) -> list[Node]:
        if item.type == "inline":
            return self.children(item)
        if item.type == "text":
            return self._text(item)
        if item.type in _BREAKS:
            return [Node("text", " ")]
        node = Node(_KINDS.get(item.type, item.tag), item.content, self.children(item))
        node.lines, node.number = item.map or (0, 0), int(item.attrs.get("start", 1))
        if item.type == "link":
            return self._link(node, web_url(str(item.attrs["href"])))
        if node.kind == "p" and item.level == 0 and [n.kind for n in node.children] == ["strong"]:
            node.kind, node.children = "h2", node.children[0].children
        return [node]

    def _link(self, node: Node, url: str) -> list[Node]:
        if (mark := MARK.fullmatch(node.plain)) and int(mark[2]) in self._is_linked:
            return [Node("cite", mark[1], url=url, number=int(mark[2]))]
        node.url = url
        return [node] if url else node.children

    def _text(self, item: SyntaxTreeNode) -> list[Node]:
        """An upload's mark has no link. One that opens a line is the list of sources."""
        text, nodes, done = item.content, [], 0
        for mark in MARK.finditer(text):
            opens_line = mark.start() == 0 and item.previous_sibling is None
            if self._is_linked.get(int(mark[2])) is False and not opens_line:
                nodes.append(Node("text", text[done : mark.start()]))
                nodes.append(Node("cite", mark[1], number=int(mark[2])))
                done = mark.end()
        return [node for node in (*nodes, Node("text", text[done:])) if node.text]
