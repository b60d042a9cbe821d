"""A figure as it was read from a text."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, NamedTuple

Kind = Literal["number", "percent", "money", "fraction", "ordinal", "date", "time", "name"]


class Day(NamedTuple):
    """A date at the precision it was given: a part that was not stated is 0."""

    year: int = 0
    month: int = 0
    day: int = 0


@dataclass(frozen=True, slots=True)
class Figure:
    """One value. A range is two figures that share their unit and scale."""

    text: str
    start: int
    end: int
    kind: Kind
    unit: str = ""
    # Every possible reading, the likeliest first: 1.200 and 03/04/2026 may have two.
    values: tuple[Decimal, ...] = ()
    days: tuple[Day, ...] = ()
    scale: Decimal = Decimal(1)  # already part of the values
    hedge: str = ""  # about, over, under or nearly
    period: str = ""  # the "month" of "$5 a month"
    label: str = ""  # the "windows" of "Windows 11"
    noun: str = ""  # the "offices" of "11 offices"
    opens_range: bool = False
    implied: bool = False  # "one", "both", a bare month: may vouch for a figure, but claims none
    is_id: bool = False  # a name such as a DOI or an ISBN, which only counts whole
