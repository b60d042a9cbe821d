"""An OpenDocument text as it prints: without deleted, struck-out or hidden words."""

from collections.abc import Iterator

from lxml import etree

from twosource.integrations.documents import MAX_COLUMNS, Block, raised, symbols
from twosource.integrations.documents.archive import (
    Element,
    attribute,
    count,
    opened,
    tag,
    xml_part,
)

_UNPRINTED = (
    "tracked-changes", "annotation", "ruby-text", "page-number", "page-count", "binary-data",
    "desc", "automatic-styles",
)  # fmt: skip
_SPACES = ("s", "tab", "line-break")
_ROW_GROUPS = ("table-header-rows", "table-rows", "table-row-group")
_MOST_REPEATS = 1000  # of a row


def read(data: bytes) -> list[Block]:
    """The page headers, the body, the notes and the page footers."""
    with opened(data, "OpenDocument text") as archive:
        content, styles = xml_part(archive, "content.xml"), xml_part(archive, "styles.xml")
    reader = _Reader([styles, content])
    for root in (content, styles):
        etree.strip_elements(root, *(f"{{*}}{name}" for name in _UNPRINTED), with_tail=False)
    body = list(reader.blocks(content))
    header, footer = (
        dict.fromkeys(map(reader.all_text, styles.iter(f"{{*}}{name}", f"{{*}}{name}-first")))
        for name in ("header", "footer")
    )
    return [*header, *body, *reader.notes, *footer]


class _Reader:
    def __init__(self, roots: list[Element]) -> None:
        self.notes: list[str] = []
        self._styles = {
            attribute(style, "name"): style.find("{*}text-properties")
            for root in roots
            for style in root.iter("{*}style")
        }

    def blocks(self, parent: Element) -> Iterator[Block]:
        for element in parent.iterchildren("{*}*"):
            kind = tag(element)
            if kind == "table":
                yield self._table(element)
            elif kind != "note":
                if kind in ("p", "h") and (text := self._text(element).strip()):
                    is_title = kind == "h" or attribute(element, "style-name") == "Title"
                    yield ("# " if is_title else "- " if tag(parent) == "list-item" else "") + text
                yield from self.blocks(element)  # a paragraph may hold frames

    def all_text(self, parent: Element) -> str:
        return " ".join(
            block if isinstance(block, str) else " ".join(map(" ".join, block))
            for block in self.blocks(parent)
        )

    def _table(self, table: Element) -> list[list[str]]:
        """A merged cell's text stands in every row and column that it covers."""
        rows: list[list[str]] = []
        covering: dict[int, str] = {}  # by column, the last cell that reached into it
        for row in _rows(table):
            cells: list[str] = []
            for cell in row.iterchildren("{*}table-cell", "{*}covered-table-cell"):
                text = self.all_text(cell).removeprefix("# ")
                for _ in range(count(cell, "number-columns-repeated", MAX_COLUMNS)):
                    if tag(cell) == "table-cell":
                        end = len(cells) + count(cell, "number-columns-spanned", MAX_COLUMNS)
                        covering.update(dict.fromkeys(range(len(cells), end), text))
                    cells.append(covering.get(len(cells), ""))
            rows += [cells] * count(row, "number-rows-repeated", _MOST_REPEATS)
        return rows

    def _text(self, element: Element) -> str:
        style = self._styles.get(attribute(element, "style-name"))
        is_struck = attribute(style, "text-line-through-style") not in ("", "none")
        if is_struck or attribute(style, "display") == "none":
            return ""
        font = attribute(style, "font-name")
        parts = [symbols.drawn(element.text or "", font)]
        for child in element.iterchildren("{*}*"):
            if tag(child) == "note":
                mark = f"[{len(self.notes) + 1}]"
                self.notes.append(f"{mark} {self.all_text(child)}")
                parts.append(mark)
            elif tag(child) not in ("p", "h", "frame"):
                parts.append(" " if tag(child) in _SPACES else self._text(child))
            parts.append(symbols.drawn(child.tail or "", font))
        is_raised = attribute(style, "text-position").startswith(("super", *"123456789"))
        return raised("".join(parts)) if is_raised else "".join(parts)


def _rows(parent: Element) -> Iterator[Element]:
    for child in parent.iterchildren("{*}table-row", *(f"{{*}}{name}" for name in _ROW_GROUPS)):
        yield from [child] if tag(child) == "table-row" else _rows(child)
