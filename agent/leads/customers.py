"""The companies in a customer list. Only a key for each is kept, and no person or address."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, islice
from pathlib import Path
from statistics import median_high

from twosource.agent.conversation import uploads
from twosource.agent.errors import UsageError
from twosource.agent.leads import identity
from twosource.agent.leads.customer_cells import (
    Heading,
    has_legal_form,
    heading_of,
    name_in,
    names_in_line,
    sites_in,
)
from twosource.integrations import tables

MOST_ROWS = 100_000
_TITLE_ROWS = 20
_SAMPLE_ROWS = 200
_DOCUMENTS = (".md", ".markdown")  # text that is read as a document, without its markup
_NAMING = (Heading.COMPANY, Heading.CUSTOMER, Heading.NAME)  # best first
_LIST_TITLE = re.compile(
    r"(?i)(?:\w+ ){0,3}(?:customers|clients|companies|accounts|kunden\w*|(?:customer|client) list)"
    r"(?! *(?:first|&))(?: .{0,30})?|.*:"
)

Row = list[str]


@dataclass
class CustomerList:
    keys: set[str] = field(default_factory=set)
    rows: int = 0
    understood: int = 0  # of the rows
    companies: dict[str, str] = field(default_factory=dict)  # as written, each with its domain
    columns: dict[str, None] = field(default_factory=dict)  # the headings of those that were used
    unclear: dict[str, Row] = field(default_factory=dict)  # a sheet's title and its first row

    def add(self, name: str, domains: list[str]) -> None:
        keys = {identity.key(name), *map(identity.label, domains)} - {""}
        self.keys |= keys
        self.rows += 1
        self.understood += bool(keys)
        if keys:
            self.companies[name or domains[0]] = domains[0] if domains else ""


def read(path: Path, column: str | None = None) -> CustomerList:
    """The companies on every sheet. `column` is the heading or number of the one that names them.

    Raises UsageError if there are none, with a question if a column might hold them.
    """
    found, room = CustomerList(), MOST_ROWS + _TITLE_ROWS
    try:
        for sheet in _sheets(path):
            rows = list(islice(tables.as_text(sheet.rows), room + 1))
            if (room := room - len(rows)) < 0:
                raise UsageError(f"The list is too long: split it into {MOST_ROWS:,} rows a file.")
            if rows and not _take_sheet(rows, sheet.has_header, column, found):
                widest = max(rows[:_TITLE_ROWS], key=len)
                found.unclear[sheet.title] = widest
    except tables.TableError as error:
        raise UsageError(str(error)) from None
    if not found.keys and found.unclear:
        first = next(iter(found.unclear.values()))
        choices = ", ".join(f"{n} “{cell[:40]}”" for n, cell in enumerate(first[:20], 1) if cell)
        raise UsageError(
            f"Which column of {path.name} names the companies: {choices}? Nothing was excluded. "
            "Head that column “Company” and send the file again, or in the terminal add --column."
        )
    if not found.keys:
        raise UsageError(f"{path.name} names no company: list websites, work emails or names.")
    return found


def _sheets(path: Path) -> Iterator[tables.Sheet]:
    """A document's tables count as its sheets. If it has none, its lines are the list."""
    try:
        if path.suffix.lower() not in _DOCUMENTS:
            yield from tables.sheets(path)
            return
    except tables.NotATable:
        if path.suffix.lower() == ".json":
            raise
    lines = uploads.read_all([path])[0].text.split("\n")
    grids = [
        [[cell.strip() for cell in line[1:-1].split("|")] for line in group]
        for is_table, group in groupby(lines, key=lambda line: line.startswith("|"))
        if is_table
    ]
    items = [line for line in lines if line.startswith("- ")]
    plain = [[line] for line in items or lines if line and not line.startswith("# ")]
    for number, rows in enumerate(grids or [plain], 1):
        yield tables.Sheet(iter(rows), f"table {number}")


def _take_sheet(rows: list[Row], has_header: bool, column: str | None, found: CustomerList) -> bool:
    """False if it cannot be told which column names the companies."""
    start = 0 if has_header else _header_row(rows, column)
    if start is not None:
        layout = tables.Layout(iter(rows[start:]), has_header=True)
        return _take_table(layout.names, list(layout.body()), column, found)
    if not column and (entries := _as_list(rows)) is not None:
        for entry in entries:
            domains = sites_in(entry)
            name = name_in(entry)
            found.add(name if not domains or has_legal_form(name) else "", domains)
        return True
    layout = tables.Layout(iter(rows))
    body = list(layout.body())
    below = {cell for row in body[:_SAMPLE_ROWS] for cell in row} - {""}
    if not body or any(c in below or has_legal_form(c) or sites_in(c) for c in layout.names):
        return _take_table([], [layout.names, *body], column, found)
    return _take_table(layout.names, body, column, found)


def _header_row(rows: list[Row], column: str | None) -> int | None:
    """The row of headings. A title such as "Company: | Our Firm" is narrower, and loses."""
    sample = rows[:_SAMPLE_ROWS]
    width = median_high(sum(map(bool, row)) for row in sample)
    scores, is_below_data = {}, False
    for number, row in enumerate(rows[:_TITLE_ROWS]):
        filled = sum(map(bool, row))
        # "Customer" is no heading where other rows have it too: it is a kind of account.
        known = sum(
            (heading_of(cell) not in (Heading.OTHER, Heading.OURS) or _is_called(cell, column))
            and not any(other != row and other[n : n + 1] == [cell] for other in sample)
            for n, cell in enumerate(row)
        )
        is_data = any(has_legal_form(cell) or sites_in(cell) for cell in row)
        if known > is_below_data and not is_data and (filled > 1 or width == 1):
            scores[number] = (filled >= width, known > 1, -number)
        is_detail = _is_title(row) or re.search(r"[:\d]", " ".join(row))
        is_below_data |= filled >= width and not is_detail and (width > 1 or number > 0)
    return max(scores, key=scores.__getitem__, default=None)


def _as_list(rows: list[Row]) -> list[str] | None:
    """The entries, if the rows are no table: one to a line, or several on a line."""
    if len(rows) > 1 and _is_title(rows[0]):
        rows = rows[1:]
    lines = [names_in_line(row) for row in rows]
    entries = [entry for line in lines for entry in line]
    if len(lines) == 1 or all(len(line) <= 1 for line in lines):
        return entries
    if all(has_legal_form(entry) for entry in entries):
        return entries
    if sum(len(line) == 1 for line in lines) * 2 > len(lines):  # some add a town or an address
        return [_one_entry(line) for line in lines if line]
    return None


def _one_entry(line: list[str]) -> str:
    rest = line[1:] if not has_legal_form(line[0]) else filter(sites_in, line[1:])
    return ", ".join([line[0], *rest])


def _is_title(row: Row) -> bool:
    text = " ".join(filter(None, row))
    return bool(_LIST_TITLE.fullmatch(text[:200])) and not (has_legal_form(text) or sites_in(text))


def _take_table(names: Row, body: list[Row], column: str | None, found: CustomerList) -> bool:
    width = max(map(len, [names, *body]))
    names = names + [""] * (width - len(names))
    headings = list(map(heading_of, names))
    place = _chosen(names, column) if column else _name_column(headings, body)
    if column and place is None:
        return False
    kind = headings[place] if place is not None and not column else Heading.COMPANY
    places = [n for n, heading in enumerate(headings) if heading is not Heading.OURS or n == place]
    entries = [
        (
            name_in(row[place]) if place is not None and place < len(row) else "",
            [(n, site) for n in places if n < len(row) for site in sites_in(row[n])],
        )
        for row in body
    ]
    shared = _shared_domains(entries, body)
    has_mail = Heading.EMAIL in headings
    taken = []
    for name, sites in entries:
        own = [
            (n, site)
            for n, site in sites
            if n == place
            or headings[n] is Heading.WEBSITE
            or identity.resembles(name, site)
            or (site not in shared and (headings[n] is Heading.EMAIL or not name or not names[n]))
        ]
        # Under "Name", beside an email, a name is a person's unless it shows that it is not.
        is_firm = has_legal_form(name) or any(identity.resembles(name, site) for _, site in own)
        taken.append(("" if kind is Heading.NAME and has_mail and not is_firm else name, own))
    if not any(name or own for name, own in taken):
        return not body
    used = [place] if place is not None and any(name for name, _ in taken) else []
    used += sorted({n for _, own in taken for n, _ in own})
    found.columns |= dict.fromkeys(f"“{names[n][:40]}”" if names[n] else str(n + 1) for n in used)
    for name, own in taken:
        found.add(name, [site for _, site in own])
    return True


def _name_column(headings: list[Heading], body: list[Row]) -> int | None:
    """By its heading, or else as the one column in which many names have a legal form."""
    sample = body[:_SAMPLE_ROWS]

    def cells(place: int) -> list[str]:
        return [name for row in sample if place < len(row) and (name := name_in(row[place]))]

    legal = [
        n
        for n, heading in enumerate(headings)
        if heading is not Heading.OURS and sum(map(has_legal_form, cells(n))) * 3 >= len(sample) > 0
    ]
    headed = [n for kind in _NAMING for n, each in enumerate(headings) if each is kind and cells(n)]
    if headed and (headings[headed[0]] is not Heading.NAME or headed[0] in legal or not legal):
        return headed[0]
    return legal[0] if len(legal) == 1 else None


def _chosen(names: Row, column: str) -> int | None:
    called = (n for n, name in enumerate(names) if _is_called(name, column))
    numbered = {str(n + 1): n for n in range(len(names))}
    return next(called, numbered.get(column.strip()))


def _is_called(cell: str, column: str | None) -> bool:
    return bool(column and not column.isdigit() and cell.lower() == column.strip().lower())


def _shared_domains(entries: list[tuple[str, list[tuple[int, str]]]], body: list[Row]) -> set[str]:
    """Domains that are our own staff's: they stand beside different companies, or in every row."""
    beside = defaultdict(list)
    for name, sites in entries:
        for site in {site for _, site in sites}:
            beside[site].append(identity.key(name) if has_legal_form(name) else "")
    return {
        site
        for site, names in beside.items()
        if len({*names} - {""}) > 1 or len(names) == len(body) > 1
    }
