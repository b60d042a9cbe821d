"""What a writer replies: typed blocks of sentences, each citing findings by number. Unchecked."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Literal, NamedTuple, TypeVar

from pydantic import BaseModel

from twosource.agent.evidence import checks
from twosource.agent.evidence.statements import Statement
from twosource.agent.report.answer import Comparison, Part, Prose
from twosource.agent.schema import Answered

MOST_BLOCKS, MOST_SENTENCES, MOST_ROWS, MOST_COLUMNS, MOST_GAPS = 60, 60, 40, 6, 6
MOST_CITED = 8
GAP, TOPIC = "not found", "a label for a fact"  # contexts, for the verifier

Reply = TypeVar("Reply", bound=BaseModel)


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

    @property
    def is_too_long(self) -> bool:
        """Whether some of it lies past a limit, and so is not shown."""
        return len(self.blocks) > MOST_BLOCKS or any(
            len(block.sentences) > MOST_SENTENCES
            if isinstance(block, ProseDraft)
            else len(block.rows) > MOST_ROWS or any(row.cells[MOST_COLUMNS:] for row in block.rows)
            for block in self.blocks
        )


class Line(NamedTuple):
    """One thing to check: a sentence, a cell or a gap."""

    text: str
    cites: tuple[int, ...] = ()
    context: str = ""  # a cell's row and column
    context_cites: tuple[int, ...] = ()  # all that its table, or the section under it, cites

    @classmethod
    def of(cls, sentence: Sentence) -> "Line":
        return cls(sentence.text, tuple(dict.fromkeys(sentence.cites))[:MOST_CITED])


def clean(text: str, source: str = "") -> str:
    """Only code may set the marks of trust."""
    return checks.without_trust_marks(checks.tidy(text, source))


def cleaned(reply: Reply, source: str) -> Reply:
    """Return a writer's reply with every text in it cleaned."""

    def walk(value: object) -> object:
        if isinstance(value, dict):
            return {key: walk(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(walk, value))
        return clean(value, source) if isinstance(value, str) else value

    return reply.model_validate(walk(reply.model_dump()))


def gap_lines(gaps: Sequence[str]) -> list[Line]:
    return [Line(gap, context=GAP) for gap in gaps[:MOST_GAPS] if gap]


def lined(blocks: Sequence[BlockDraft]) -> list[tuple[BlockDraft, list[Line]]]:
    """Return each block with its lines. No paragraph repeats a cited sentence of an earlier one."""
    found = []
    said: set[str] = set()
    for number, block in enumerate(blocks, 1):
        lines = _lines_of(block)
        if block.kind == "heading":
            section = takewhile(lambda each: each.kind != "heading", blocks[number:])
            cited = (n for each in section for line in _lines_of(each) for n in line.cites)
            under = tuple(dict.fromkeys(cited))
            lines = [line._replace(context_cites=under) for line in lines]
        elif block.kind == "paragraph":
            lines = [line for line in dict.fromkeys(lines) if line.text not in said]
            said.update(line.text for line in lines if line.cites)
        found.append((block, lines))
    return found


def _lines_of(block: BlockDraft) -> list[Line]:
    """Return a block's lines in reading order, without the empty ones."""
    if isinstance(block, ProseDraft):
        found = list(map(Line.of, block.sentences[:MOST_SENTENCES]))
    else:
        found = [cell for _, cells in _rows(block) for cell in cells]
    return [line for line in found if any(char.isalnum() or char == "{" for char in line.text)]


def parts_of(blocks: Sequence[BlockDraft], passed: Mapping[Line, Statement]) -> list[Part]:
    """Return the blocks with what has passed. A heading with nothing left under it goes too."""
    parts: list[Part] = []
    for block, lines in reversed(lined(blocks)):
        statements = tuple(passed[line] for line in lines if line in passed)
        if isinstance(block, TableDraft):
            parts += _table(block, passed)
        elif statements and block.kind != "heading":
            parts.append(Prose(block.kind, statements))
        elif statements:
            heading = () if statements[0].is_claim else statements[:1]
            if rest := statements[len(heading) :]:
                parts.append(Prose("paragraph", rest))
            if heading and parts and getattr(parts[-1], "kind", "") != "heading":
                parts.append(Prose("heading", heading))
    return parts[::-1]


def _rows(table: TableDraft) -> Iterator[tuple[str, list[Line]]]:
    cited = tuple(dict.fromkeys(n for row in table.rows for cell in row.cells for n in cell.cites))
    for row in table.rows[:MOST_ROWS]:
        cells = [*row.cells, *[Sentence(text="")] * MOST_COLUMNS]
        yield (
            row.name,
            [
                Line.of(cell)._replace(context=f"{row.name} – {name}", context_cites=cited)
                for name, cell in zip(table.headings, cells, strict=False)
            ],
        )


def _table(table: TableDraft, passed: Mapping[Line, Statement]) -> list[Comparison]:
    """A name was checked with each of its cells, so a row or column with none left goes."""
    rows = [(name, [passed.get(cell) for cell in cells]) for name, cells in _rows(table)]
    used = [i for i in range(len(table.headings)) if any(cells[i] for _, cells in rows)]
    kept = tuple((name, tuple(cells[i] for i in used)) for name, cells in rows if any(cells))
    return [Comparison(tuple(table.headings[i] for i in used), kept)] if kept else []
