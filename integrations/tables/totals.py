"""Telling rows of totals from data."""

import re
from collections import deque
from math import isclose

from twosource.integrations.tables import numbers
from twosource.integrations.tables.schema import Row

LONGEST_GROUP = 5000  # rows that a subtotal is checked against

_WORDS = (
    r"(?:grand |sub-? ?|sous-)?totals?|sum|(?:gesamt|zwischen)?summe|gesamt(?:ergebnis)?|insgesamt"
    r"|totaal|totale|total général|(?:общий )?итого?|всего"
)
_UNSPACED = r"[合総总小]计|[合総小集]計|합계|소계|총계"
TOTAL = re.compile(rf"{_WORDS}|{_UNSPACED}", re.IGNORECASE)
_SUBTOTAL = re.compile(rf"\b(?:{_WORDS}|ergebnis)\b|{_UNSPACED}|[計计]$", re.IGNORECASE)
_CUE = re.compile("tota|sum|gesamt|ergebnis|итог|всего|[計计계]")  # far quicker to look for
_PARTIAL = re.compile("sub|sous|zwischen|小|소", re.IGNORECASE)
_LABEL_COLUMNS = 3


class Subtotals:
    """Shown every row in turn, it finds those like "North Total" that sum up the rows above."""

    def __init__(self) -> None:
        self.doubtful = 0  # rows that are laid out as such, but whose figures do not show it
        self._group: deque[Row] = deque(maxlen=LONGEST_GROUP)
        self._found: deque[Row] = deque(maxlen=LONGEST_GROUP)  # which a higher total may sum up

    def is_subtotal(self, row: Row) -> bool:
        cells = row[:_LABEL_COLUMNS]
        has_cue = _CUE.search(" ".join(cells).lower())
        label = next(filter(_SUBTOTAL.search, cells), "") if has_cue else ""
        name = _SUBTOTAL.sub("", label[:200]).strip(" :-–()")
        is_plain_total = not (name or _PARTIAL.match(label)) and label == next(filter(None, row))
        if not label or is_plain_total or not any(map(numbers.read, row)):
            self._group.append(row)
            return False
        group = list(self._group or self._found)
        words = {cell for cell in row if cell and cell != label and not numbers.read(cell)}
        above = {cell for each in (*group[:1], *group[-1:]) for cell in each}
        # A company may be called Total Wine, but its row has words of its own.
        is_named = name in above - {""} and words <= above
        is_sum = len(group) > 1 and _sums_up(row, group)
        is_sparse = bool(group) and sum(map(bool, row)) < sum(map(bool, group[-1]))
        is_found = (is_sum and words <= above) or (is_named and is_sparse)
        if not self._group:
            self._found.clear()
        self._group.clear()
        (self._found if is_found else self._group).append(row)
        self.doubtful += not is_found and bool(name) and (is_sum or (is_sparse and not words))
        return is_found


def _sums_up(row: Row, group: list[Row]) -> bool:
    """Whether one of the row's numbers is its column's sum, with either decimal mark."""
    for column, cell in enumerate(row):
        if total := numbers.read(cell):
            read = (numbers.read(each[column]) for each in group if column < len(each))
            parts = [part for part in read if part]
            for mark in (0, 1):
                whole = float(total[mark] or 0)
                if whole and isclose(sum(float(p[mark] or 0) for p in parts), whole, rel_tol=1e-4):
                    return True
    return False
