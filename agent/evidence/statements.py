"""What an answer says, once it has been checked, and how far each value in it can be trusted."""

import dataclasses
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal, NamedTuple

from twosource.agent.evidence.findings import Finding
from twosource.agent.evidence.quotes import Quote
from twosource.agent.evidence.sums import Sum
from twosource.agent.schema import Label, Verdict

# "near" is within 5%, "scope" answers another reading of the question, and "doubt" is a direct
# answer that was set aside, and so only withholds the label confirmed.
Relation = Literal["differs", "older", "newer", "near", "scope", "doubt"]
CONFLICTS: tuple[Relation, ...] = ("differs", "older", "newer")


@dataclass(frozen=True)
class Supported:
    """A sentence or cell that code and the verifier have passed. It has no label yet."""

    text: str
    cited: tuple[Finding, ...] = ()
    quotes: tuple[Quote, ...] = ()  # those that the verifier accepted, the cited ones first
    sums: tuple[Sum, ...] = ()
    context: str = ""  # a cell's row and column
    is_conclusion: bool = False


class Mark(NamedTuple):
    end: int  # of a value, in its statement's text
    label: Label


@dataclass(frozen=True)
class Statement:
    """A text for the reader. Without quotes or a formula it asserts nothing about the world."""

    text: str
    quotes: tuple[Quote, ...] = ()
    label: Label = "unconfirmed"
    marks: tuple[Mark, ...] = ()
    context: str = ""
    formula: str = ""
    verdict: Verdict | None = None  # for the user's own claim
    correction: str | None = None

    @property
    def is_claim(self) -> bool:
        return bool(self.quotes or self.formula or self.verdict)

    @property
    def published(self) -> date | None:
        """The date of the oldest page that it needs."""
        return min(filter(None, (quote.page.dated for quote in self.quotes)), default=None)

    def replace(self, **changes: Any) -> "Statement":
        return dataclasses.replace(self, **changes)


@dataclass(frozen=True)
class Rival:
    """What other pages give in place of a value."""

    relation: Relation
    value: str  # the page's own words for it, or nothing if only the whole quote will do
    statement: Statement
    is_told: bool = False  # the answer's own text gives it already
    quotes: tuple[Quote, ...] = ()  # those of the statement's that give it, if it has others too


@dataclass(frozen=True)
class Trust:
    """How one value of the answer stands."""

    statement: Statement  # the first that gives it
    value: str  # as that puts it; nothing for a stance
    label: Label
    topic: str = ""
    rivals: tuple[Rival, ...] = ()
    asked: bool = True
    first_hand: bool = False
    other_end: Rival | None = None  # of the narrow range that two sources confirm
    is_withheld: bool = False  # two sources give it, but another direct answer was set aside
    quotes: tuple[Quote, ...] = ()  # those of the statement's that give it, if it has others too
