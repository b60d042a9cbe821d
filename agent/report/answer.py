"""What a method hands over. Every text in it has passed the checks."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from twosource.agent.evidence.facts import Assessment
from twosource.agent.evidence.statements import CONFLICTS, Statement, Trust
from twosource.agent.report.document import Block, Line
from twosource.agent.schema import Answered, WatchRun
from twosource.storage import db

Kind = Literal[
    "paragraph", "steps", "list", "heading", "message", "assumption", "question", "passage"
]
Cite = Callable[[Statement], Line]  # gives a statement's citation marks


@dataclass(frozen=True)
class Prose:
    kind: Kind
    statements: tuple[Statement, ...]


@dataclass(frozen=True)
class Comparison:
    columns: tuple[str, ...]
    rows: tuple[tuple[str, tuple[Statement | None, ...]], ...]  # each a name and its cells

    @property
    def statements(self) -> tuple[Statement, ...]:
        return tuple(cell for _, cells in self.rows for cell in cells if cell)


@dataclass(frozen=True)
class Layout:
    """Blocks that a method lays out itself, such as leads, with the claims that they make."""

    blocks: Callable[[Cite], Sequence[Block]]
    statements: tuple[Statement, ...] = ()


Part = Prose | Comparison | Layout


@dataclass(frozen=True)
class Appendix:
    """A list that code rendered from stored data, such as references."""

    heading: str
    lines: tuple[Line, ...]


@dataclass(frozen=True)
class Answer:
    parts: tuple[Part, ...] = ()
    answered: Answered = "no"
    trust: tuple[Trust, ...] = ()
    gaps: tuple[str, ...] = ()
    assessment: Assessment | None = None  # kept with the conversation
    appendices: tuple[Appendix, ...] = ()
    attachments: tuple[Path, ...] = ()
    is_report: bool = False  # a long one, with closing sections for disputes and open questions
    lists_sources: bool = True
    shows_marks: bool = True  # a summary of a given text needs none
    remark: str = ""  # code's own words, in place of research
    watch: WatchRun | None = None
    writes: tuple[db.Statement, ...] = ()  # stored with the report, or not at all

    @property
    def claims(self) -> tuple[Statement, ...]:
        """Its statements of fact in reading order, each once."""
        return tuple(dict.fromkeys(self._claims()))

    def replace(self, **changes: Any) -> "Answer":
        return dataclasses.replace(self, **changes)

    def ready_to_send(self) -> "Answer":
        """Return it bare, if all that it claims is in a message. Its proof is stored as ever."""
        claiming = [part for part in self.parts if any(s.is_claim for s in part.statements)]
        if claiming and all(isinstance(p, Prose) and p.kind == "message" for p in claiming):
            return self.replace(trust=(), shows_marks=False, lists_sources=False)
        return self

    def _claims(self) -> Iterator[Statement]:
        for part in self.parts:
            is_own = isinstance(part, Layout)
            yield from (each for each in part.statements if each.is_claim or is_own)
        for trust in self.trust:
            rivals = (r for r in trust.rivals if not r.is_told or r.relation in CONFLICTS)
            yield from (rival.statement for rival in (*rivals, trust.other_end) if rival)
