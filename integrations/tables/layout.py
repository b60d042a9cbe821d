"""Telling a sheet's header and data from the titles, units and totals around them."""

import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import chain, islice, pairwise, zip_longest
from statistics import median_high

from twosource.integrations.tables import dates, numbers
from twosource.integrations.tables.cells import MISSING_VALUE
from twosource.integrations.tables.schema import EXACT, Row, shown
from twosource.integrations.tables.totals import TOTAL, Subtotals

HEAD_ROWS, TITLE_ROWS, FOOT_ROWS = 60, 20, 5

_FOOTNOTE = re.compile(
    r"(sources?|notes?|quelle|stand|источник|примечание|出典|注) ?[:：]"
    r"|[*©※]|(generated|exported) ",
    re.IGNORECASE,
)
_UNIT = re.compile(
    rf"[(\[].{{1,12}}[)\]]|%|{numbers.CURRENCY}|[kmcµ]?[gmsl]|°[CF]|k?Wh?|km/h|h|min|lbs?|pcs|units?"
)


class Layout:
    """A sheet's header and body. `notes` is complete once `body` has been read."""

    def __init__(self, rows: Iterator[Row], has_header: bool = False) -> None:
        self.notes: list[str] = []
        head = list(islice(rows, HEAD_ROWS))
        candidates = range(0 if has_header else min(len(head), TITLE_ROWS))
        start = next((n for n in candidates if not _is_title(head, n)), 0)
        if start and len(head) > start + 1 and _is_subheader(*head[start - 1 : start + 2]):
            start -= _filled(head[start - 1]) > 1
        above, head = head[:start], head[start:]
        self.header: Row = []
        self.units: Row = []
        groups = above[-1] if above and _filled(above[-1]) > 1 else []
        if not has_header and len(head) > 2 and _is_subheader(*head[:3]):
            groups = head.pop(0)
            self.header = head.pop(0)
            self.notes.append(f"The header has two rows. The upper one is {_quoted(groups)}.")
        elif not has_header and len(head) > 1 and _is_data(head[0], head[1]):
            self.notes.append("There is no header row, so the columns are numbered.")
        elif head:
            self.header = head.pop(0)
        self._headers = [self.header, groups]
        if len(head) > 1 and _is_units(head[0], head[1]):
            self.notes.append(f"The row of units was left out: {_quoted(head[0])}.")
            self.units = [cell.strip("()[]-") for cell in head.pop(0)]
        self.names = [" ".join(cell.removeprefix(EXACT).split()) for cell in self.header]
        is_unclear = len({*self.names} - {""}) < len(self.names)
        if groups and (is_unclear or groups not in above):
            self.names = _grouped(self.names, groups)
        self.notes += [f"Left out above the header: {_quoted(row)}." for row in above]
        self._rows = chain(head, rows)

    def body(self) -> Iterator[Row]:
        held: deque[Row] = deque()
        repeats = totals = long = 0
        subtotals, left_out = Subtotals(), []
        for row in self._rows:
            if row in self._headers and len(row) > 1:
                repeats += 1
                continue
            if subtotals.is_subtotal(row):
                left_out.append(_quoted(row))
                continue
            long += len(row) > len(self.names) > 0
            totals += _is_total(row)
            held.append(row)
            if len(held) > FOOT_ROWS:
                yield held.popleft()
        while len(held) > 1 and (_is_total(held[-1]) or self._is_footnote(held[-1])):
            totals -= (is_total := _is_total(held[-1]))
            what = "A totals row" if is_total else "A footnote"
            self.notes.append(f"{what} was left out: {_quoted(held.pop())}.")
        yield from held
        totals += subtotals.doubtful
        if left_out:
            self.notes.append(
                f"Rows that look like totals of the rows above them, left out: {len(left_out)} "
                f"(the first is {left_out[0]})."
            )
        for count, note in (
            (repeats, "Repeats of the header, left out: {}."),
            (totals, "Rows among the data that look like totals, kept (do not add them up): {}."),
            (long, "Rows with more cells than the header, whose values may be shifted: {}."),
        ):
            if count:
                self.notes.append(note.format(count))

    def _is_footnote(self, row: Row) -> bool:
        return _filled(row) == 1 < _filled(self.header) and bool(_FOOTNOTE.match(row[-1]))


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _quoted(row: Row) -> str:
    return shown(" | ".join(filter(None, row)), 120)


def _kind(cell: str) -> str:
    if cell.lower() in MISSING_VALUE:
        return ""
    return "number" if numbers.read(cell) else "date" if dates.read(cell) else "word"


def _has_values(row: Row) -> bool:
    return any(_kind(cell) in ("number", "date") for cell in row)


def _is_title(head: list[Row], index: int) -> bool:
    """Whether a row is a title, an export's detail or a row of group names."""
    row, below = head[index], head[index + 1 :]
    if not below:
        return False
    count, widest = _filled(row), max(map(_filled, below))
    if count <= 2 and next(filter(None, row)).endswith(":") and not row[-1].endswith(":"):
        return True
    if count == 1:  # unless it heads the one column beside an unnamed index
        return widest > 1 and not (len(row) == widest == 2 and _has_values(below[0]))
    for number, later in enumerate(below[: TITLE_ROWS - index]):
        if _filled(later) > count:
            if _has_values(later):
                return count * 2 <= _filled(later) and _is_periods(later)
            rest = below[number + 1 :]
            is_sparse = count * 2 <= median_high(map(_filled, below))
            return is_sparse or any(map(_has_values, rest[:1]))
    return False


def _is_periods(row: Row) -> bool:
    """Whether the numbers in a row count up in steps of one, as years in a header do."""
    cells = [cell.removeprefix(EXACT) for cell in row if _kind(cell) in ("number", "date")]
    if not cells or not all(re.fullmatch("[0-9]{1,4}", cell) for cell in cells):
        return False
    found = [int(cell) for cell in cells]
    is_run = len(found) > 2 and found == list(range(found[0], found[0] + len(found)))
    return is_run or all(1900 <= year <= 2100 for year in found)


def _is_subheader(top: Row, row: Row, following: Row) -> bool:
    """Whether a row names the columns under a heading that spans several of them."""
    if (_has_values(row) and not _is_periods(row)) or _is_units(row, following):
        return False
    if _has_values(top) and not _is_periods(top):
        return False
    columns = list(zip_longest(top, row, following, fillvalue=""))
    # Years could be data, unless the cells beside them are empty or repeat their heading.
    is_apart = any(upper and lower in ("", upper) for upper, lower, _ in columns)
    return any(
        left[0] and left[1] and upper in ("", left[0]) and lower
        and _kind(value) in ("number", "date") and (is_apart or _kind(lower) == "word")
        and (is_apart or _kind(left[2]) in ("number", "date"))
        for left, (upper, lower, value) in pairwise(columns)
    )  # fmt: skip


def _is_data(row: Row, following: Row) -> bool:
    kinds = zip(map(_kind, row), map(_kind, following), strict=False)
    is_alike = all(one == other for one, other in kinds if one and other)
    return is_alike and _has_values(row) and not _is_periods(row)


def _is_units(row: Row, following: Row) -> bool:
    pairs = [pair for pair in zip_longest(row, following, fillvalue="") if _kind(pair[0])]
    is_dashes = len(row) > 1 and not "".join(row).strip("-")
    return (
        not _has_values(row)
        and all(_UNIT.fullmatch(cell) for cell, _ in pairs)
        and (any(_kind(value) == "number" for _, value in pairs) or is_dashes)
    )


def _is_total(row: Row) -> bool:
    if not TOTAL.fullmatch((row[0] or next(filter(None, row))).rstrip(": ")):
        return False
    kinds = [_kind(cell) for cell in row]
    return kinds.count("word") == 1 and "date" not in kinds and _filled(row) > 1


def _grouped(names: Row, groups: Row) -> Row:
    """Names that repeat, are blank or are numbers take the name of the merged cell above them."""
    joined, group, counts = [], "", Counter(names)
    for name, above in zip_longest(names, groups, fillvalue=""):
        group = " ".join(above.removeprefix(EXACT).split()) or group
        is_unclear = (counts[name] > 1 or name.isdigit()) if name else bool(above)
        joined.append(f"{group} {name}".strip() if is_unclear and group != name else name)
    return joined
