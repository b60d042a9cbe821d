"""An audience: the note as it was typed, and the criteria that were read from it."""

from typing import Literal

from pydantic import BaseModel

Kind = Literal["must", "nice", "exclude"]
HEADINGS: dict[Kind, str] = {"must": "Must have", "nice": "Nice to have", "exclude": "Exclude"}


class Criterion(BaseModel, frozen=True):
    """One thing to check about a company."""

    kind: Kind
    text: str  # for an exclusion, what is unwanted: "agencies"
    words: str = ""  # the user's own, which it was read from
    any_of: tuple[str, ...] = ()  # the values of which one is enough
    low: float | None = None  # for a quantity, which code compares
    high: float | None = None

    @property
    def key(self) -> str:
        """What a verdict belongs to. It holds whether the criterion is wanted or unwanted."""
        return self.text.casefold()

    @property
    def is_range(self) -> bool:
        return self.low is not None or self.high is not None

    @property
    def title(self) -> str:
        return f"{HEADINGS[self.kind]}: {self.text}"


class Audience(BaseModel, frozen=True):
    version: int = 1
    note: str
    amendments: tuple[str, ...] = ()  # as they were typed
    criteria: tuple[Criterion, ...]
    offer: str = ""  # what we sell
    buyer: str = ""  # the role that decides
    pains: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()  # companies of the kind wanted
    by_rules: bool = False  # no model has read it yet

    @property
    def typed(self) -> str:
        return "\n".join([self.note, *self.amendments])

    def replace(self, **changes: object) -> "Audience":
        return self.model_copy(update=changes)
