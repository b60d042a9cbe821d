"""Working out from all of a column's cells what it holds, and writing each cell plainly."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from twosource.integrations.tables import dates, numbers
from twosource.integrations.tables.cells import MISSING, MISSING_VALUE, TRUTHS
from twosource.integrations.tables.schema import EXACT, ColumnType, shown

TYPED_SHARE = 0.75  # of the filled cells, for a column to hold numbers or dates
SURELY_TEXT = 5000  # words, after which a column with hardly anything else is not examined further

_SHAPE = str.maketrans("12345678", "9" * 8)
_PLAIN = re.compile(r"(?:-?[1-9][0-9]*|0|-0(?=\.))(?:\.[0-9]*[1-9])?").fullmatch


@dataclass
class Spelling:
    """What cells show about a choice of two readings: True is day first, or a decimal comma."""

    proven: set[bool] = field(default_factory=set)
    open_example: str = ""

    def see(self, cell: str, if_true: str | None, if_false: str | None) -> None:
        if if_true is None or if_false is None:
            self.proven.add(if_false is None)
        elif if_true != if_false:
            self.open_example = self.open_example or cell


class Profile:
    """`see` every cell, set `choice` if the spelling is open, then `clean` every cell."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.units: set[str] = set()
        self.decimals, self.order = Spelling(), Spelling()
        self.choice = False
        self.missing = 0
        self._flags: set[str] = set()
        self._strays: list[str] = []
        self._serials: tuple[int, int] | None = (dates.SERIALS.stop, 0)  # the least and the most

    def see(self, cells: Sequence[str]) -> None:
        if self.counts["word"] > max(SURELY_TEXT, 0.9 * self.counts.total()):
            return
        # Numbers that differ only in their digits are spelled alike, so one stands for them all.
        shapes = "\x1f".join(cells).translate(_SHAPE).split("\x1f")
        examples, others = dict(zip(shapes[::-1], cells[::-1], strict=True)), set()
        for shape, count in Counter(shapes).items():
            if shape.lower() in MISSING_VALUE:
                self.counts["blank"] += count if shape else 0
            elif not self._see_number(examples[shape], count):
                others.add(shape)
        if self.counts["number"]:
            self._see_serials(cells)
        if others:
            rest = Counter(c for c, shape in zip(cells, shapes, strict=True) if shape in others)
            for cell, count in rest.items():
                self.counts[self._see_other(cell)] += count

    def see_name(self, name: str) -> None:
        """Takes numbers such as 45292 for Excel's dates, if the name or the other cells say so."""
        if not (self._serials and self.counts["number"]):
            return
        if self.counts["date"] * 4 >= self.counts["number"] or dates.is_date_heading(name):
            self.counts["date"] += self.counts.pop("number")
            self._flags |= {"serials", "time"} if "serial time" in self._flags else {"serials"}
        elif all(serial in dates.RECENT_SERIALS for serial in self._serials):
            self._flags.add("perhaps serials")

    def _see_serials(self, cells: Sequence[str]) -> None:
        """Keeps their range for as long as every number could be an Excel date."""
        for cell in dict.fromkeys(cells):
            if self._serials is None:
                return
            if moment := dates.from_serial(cell):
                day = int(cell.removeprefix(EXACT)[:5])
                self._serials = min(self._serials[0], day), max(self._serials[1], day)
                if moment.time:
                    self._flags.add("serial time")
            elif numbers.read(cell) or self.counts["word"] > SURELY_TEXT:
                self._serials = None

    def _see_number(self, cell: str, count: int) -> bool:
        if numbers.is_code(cell):
            self.counts["code"] += count
        elif number := numbers.read(cell):
            self.counts["number"] += count
            self.units.add(number.unit)
            self.decimals.see(cell, number.comma, number.point)
        else:
            return False
        return True

    def _see_other(self, cell: str) -> str:
        if moment := dates.read(cell):
            self.order.see(cell, moment.day_first, moment.month_first)
            if not self.counts["date"] and dates.is_american(cell):
                self._flags.add("american")
            if moment.time not in ("", "00:00:00"):
                self._flags.add("time")
            if moment.in_utc:
                self._flags.add("utc")
            if moment.short_year:
                self._flags.add("short year")
            return "date"
        return "truth" if cell.lower() in TRUTHS else "word"

    @property
    def is_empty(self) -> bool:
        return not self.counts.total()

    @property
    def is_american(self) -> bool:
        return "american" in self._flags or bool(self.units & {"$", "£"})

    @property
    def type(self) -> ColumnType:
        """Whole numbers are known as such only after cleaning."""
        if self._mostly("number") and not self.counts["code"] and len(self.units - {""}) < 2:
            return "number" if "fraction" in self._flags else "integer"
        if self._mostly("date"):
            return "datetime" if "time" in self._flags else "date"
        return "boolean" if self._mostly("truth", 1) else "text"

    @property
    def is_numeric(self) -> bool:
        return self.type in ("integer", "number")

    @property
    def is_dated(self) -> bool:
        return self.type in ("date", "datetime")

    @property
    def may_hold_serials(self) -> bool:
        return self.is_numeric and "perhaps serials" in self._flags and not any(self.units)

    def _mostly(self, kind: str, share: float = TYPED_SHARE) -> bool:
        return self.counts[kind] >= max(1, share * (self.counts.total() - self.counts["blank"]))

    def clean(self, cells: Sequence[str]) -> list[str]:
        if self.type == "text":
            cleaned = ["" if c.lower() in MISSING else c.removeprefix(EXACT) for c in cells]
        else:
            convert = self._number if self.is_numeric else self._date if self.is_dated else _truth
            plain = {cell: convert(cell) for cell in dict.fromkeys(cells)}
            cleaned = [plain[cell] for cell in cells]
            if len(self._strays) < 3:
                lost = (c for c in plain if not plain[c] and c.lower() not in MISSING_VALUE)
                self._strays = list(dict.fromkeys([*self._strays, *lost]))[:3]
            if self.is_numeric and "." in "".join(plain.values()):
                self._flags.add("fraction")
        self.missing += cleaned.count("")
        return cleaned

    def _number(self, cell: str) -> str:
        if not self.choice or "." not in cell:
            bare = cell.replace(",", ".") if self.choice else cell
            if _PLAIN(bare := bare.removeprefix(EXACT)):
                return bare
        number = numbers.read(cell)
        return _chosen(self.choice, number.comma, number.point) if number else ""

    def _date(self, cell: str) -> str:
        moment = dates.read(cell) or ("serials" in self._flags and dates.from_serial(cell))
        if not moment:
            return ""
        day = _chosen(self.choice, moment.day_first, moment.month_first)
        return f"{day}T{moment.time or '00:00:00'}" if "time" in self._flags else day

    def remarks(self) -> list[str]:
        """What a reader should know, each as the end of a sentence about the column."""
        found = []
        if self._strays:
            kind = "number" if self.is_numeric else "date"
            count = self.counts.total() - self.counts["blank"] - self.counts[kind]
            examples = ", ".join(map(shown, self._strays))
            found.append(f"has cells that are not {kind}s ({count}), left empty: {examples}")
        if self._mostly("number") and len(units := sorted(self.units - {""})) > 1:
            found.append(f"mixes units ({', '.join(units)}), so it is kept as text")
        if self.is_numeric and self.units == {"", "%"}:
            found.append("has a percent sign in only some cells, and the others were not scaled")
        if self.is_numeric and len(self.decimals.proven) > 1:
            found.append("mixes decimal commas and decimal points")
        if self.is_dated and len(self.order.proven) > 1:
            found.append("mixes dates with the day first and with the month first")
        if self.is_dated and "serials" in self._flags:
            found.append("had Excel's day numbers, such as 45292 for 2024-01-01, read as dates")
        if self.is_dated and "utc" in self._flags:
            found.append("had time zones, and is given in UTC")
        if self.is_dated and "short year" in self._flags:
            years = f"{1900 + dates.CENTURY_TURN} to {1999 + dates.CENTURY_TURN}"
            found.append(f"has two-digit years, read as {years}")
        return found


def _truth(cell: str) -> str:
    return TRUTHS.get(cell.lower(), "")


def _chosen(choice: bool, if_true: str | None, if_false: str | None) -> str:
    return (if_true or if_false if choice else if_false or if_true) or ""
