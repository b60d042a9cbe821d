"""What a writer replies: typed blocks of sentences, each citing findings by number. Unchecked."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel

from twosource.agent.evidence import checks
from twosource.agent.evidence.statements import Statement
from twosource.agent.report.answer import Comparison, Part, Prose
from twosource.agent.schema import Answered

MOST_BLOCKS, MOST_SENTENCES, MOST_ROWS, MOST_COLUMNS, MOST_GAPS = 60, 60, 15, 6, 6
MOST_CITED = 8
GAP, TOPIC = "not found", "a heading"  # contexts, for the verifier


class Sentence(BaseModel, frozen=True):
    text: str
    cites: list[int] = []


class ProseDraft(BaseModel, frozen=True):
    kind: Literal["paragraph", "steps", "list", "heading", "message", "assumption", "question"]
    sentences: list[Sentence]


class RowDraft(BaseModel, frozen=True):
    name: str
    cells: list[Sentence]


class TableDraft(BaseModel, frozen=True):
    kind: Literal["table"]
    columns: list[str]
    rows: list[RowDraft]

    @property
    def headings(self) -> list[str]:
        """The cells' columns, without the one that writers often add for the rows' names."""
        widest = max((len(row.cells) for row in self.rows), default=0)
        return self.columns[len(self.columns) == widest + 1 :][:MOST_COLUMNS]


BlockDraft = ProseDraft | TableDraft


class Draft(BaseModel, frozen=True):
    answered: Answered
    blocks: list[BlockDraft]
    gaps: list[str] = []


class Line(NamedTuple):
    """One thing to check: a sentence, a cell or a gap."""

    text: str
    cites: tuple[int, ...] = ()
    context: str = ""  # a cell's row and column
    context_cites: tuple[int, ...] = ()  # all that its table cites

    @classmethod
    def of(cls, sentence: Sentence) -> "Line":
        return cls(clean(sentence.text), tuple(dict.fromkeys(sentence.cites))[:MOST_CITED])


def clean(text: str) -> str:
    """Only code may set the marks of trust."""
    return checks.without_trust_marks(checks.tidy(text))


def gap_lines(gaps: Sequence[str]) -> list[Line]:
    return [Line(gap, context=GAP) for gap in map(clean, gaps[:MOST_GAPS]) if gap]


def lines_of(block: BlockDraft) -> list[Line]:
    """Return a block's lines in reading order, without the empty ones."""
    if isinstance(block, ProseDraft):
        found = list(map(Line.of, block.sentences[:MOST_SENTENCES]))
    else:
        found = [cell for _, cells in _rows(block) for cell in cells]
    return [line for line in found if any(char.isalnum() or char == "{" for char in line.text)]


def parts_of(blocks: Sequence[BlockDraft], passed: Mapping[Line, Statement]) -> list[Part]:
    """Return the blocks with what has passed. A heading with nothing left under it goes too."""
    parts: list[Part] = []
    for block in reversed(blocks):
        if isinstance(block, TableDraft):
            parts += _table(block, passed)
        elif statements := tuple(passed[line] for line in lines_of(block) if line in passed):
            if block.kind != "heading" or statements[0].is_claim:
                parts.append(
                    Prose("paragraph" if block.kind == "heading" else block.kind, statements)
                )
            elif parts and not (isinstance(parts[-1], Prose) and parts[-1].kind == "heading"):
                parts.append(Prose("heading", statements[:1]))
    return parts[::-1]


def _rows(table: TableDraft) -> Iterator[tuple[str, list[Line]]]:
    cited = tuple(dict.fromkeys(n for row in table.rows for cell in row.cells for n in cell.cites))
    for row in table.rows[:MOST_ROWS]:
        cells = [*row.cells, *[Sentence(text="")] * MOST_COLUMNS]
        yield (
            clean(row.name),
            [
                Line.of(cell)._replace(
                    context=f"{clean(row.name)} – {clean(name)}", context_cites=cited
                )
                for name, cell in zip(table.headings, cells, strict=False)
            ],
        )


def _table(table: TableDraft, passed: Mapping[Line, Statement]) -> list[Comparison]:
    """A name was checked with each of its cells, so a row or column with none left goes."""
    rows = [(name, [passed.get(cell) for cell in cells]) for name, cells in _rows(table)]
    used = [i for i in range(len(table.headings)) if any(cells[i] for _, cells in rows)]
    kept = tuple((name, tuple(cells[i] for i in used)) for name, cells in rows if any(cells))
    return [Comparison(tuple(clean(table.headings[i]) for i in used), kept)] if kept else []
