"""Reads the data in an HTML page, or from a JSON or CSV endpoint."""

import csv
import io
import re
from contextlib import suppress
from datetime import UTC, date, datetime
from itertools import zip_longest
from typing import Any
from urllib.parse import urlsplit

from twosource.integrations.domains import host_of
from twosource.integrations.errors import ServiceError
from twosource.integrations.pages import Page, blocks, metadata
from twosource.integrations.pages.decoding import decode
from twosource.integrations.pages.extract import parse, show
from twosource.integrations.structured import embedded, paging
from twosource.integrations.structured.records import Records
from twosource.integrations.web.deadline import Deadline
from twosource.integrations.web.fetcher import Fetcher
from twosource.integrations.web.response import Response

_MAX_PAGES = 20
_FETCH_SHARE = 0.8  # of the time left, for a later page: the rest is for writing its rows


class DataReader:
    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher

    def read(self, url: str, timeout: float, max_pages: int = 3) -> Page:
        """Within `timeout` seconds in all. Raises ServiceError, `unusable` if there is no data."""
        deadline = Deadline(timeout)
        response = self._fetcher.get(paging.first_url(url.partition("#")[0]), deadline.left())
        records, text = Records(deadline), _text(response)
        title, published, stop = "", None, ""
        if (value := _json(text)) is not None:
            batch = paging.batch_of(response.url, response.headers, value)
            stop = self._add_pages(batch, records, deadline, min(max_pages, _MAX_PAGES))
        elif _is_csv(response, text):
            records.add(_csv_rows(text), tidy=False)
        else:
            title, published = _add_html(text, records)
        if not records.lines:
            raise ServiceError("unusable", "It has no structured data or tables.")
        if records.cut:
            stop = "Stopped before the end: the data is too large or too deeply nested."
        return Page(
            url=f"{response.url.partition('#')[0]}#data",
            title=title or host_of(response.url),
            published=published,
            read_at=datetime.now(UTC),
            text="\n".join(filter(None, [stop, *records.lines])),
            kind="data",
        )

    def _add_pages(
        self, batch: paging.Batch, records: Records, deadline: Deadline, max_pages: int
    ) -> str:
        """Returns why it stopped early, if it did. A later page's failure loses no earlier one."""
        records.add(batch.rows, tidy=batch.from_site, first_row=batch.skipped + 1)
        pages, rows = 1, _count(batch)
        while batch.next_url:
            total = f" of {batch.total}" if batch.total else ""
            stop = f"Stopped before the end, after {rows}{total} records. Next: {batch.next_url}"
            if pages >= max_pages or records.full:
                return stop
            try:
                response = self._fetcher.get(batch.next_url, deadline.left() * _FETCH_SHARE)
                if (value := _json(_text(response))) is None:
                    return f"{stop} (It is not JSON.)"
                last, batch = batch, paging.batch_of(response.url, response.headers, value)
                if batch.rows == last.rows:
                    return f"{stop} (It repeats the page before.)"
                records.add(batch.rows, tidy=batch.from_site, first_row=batch.skipped + 1)
            except ServiceError as error:
                return f"{stop} ({error})"
            pages, rows = pages + 1, rows + _count(batch)
        return ""


def _count(batch: paging.Batch) -> int:
    return len(batch.rows) if isinstance(batch.rows, list) else 1


def _text(response: Response) -> str:
    return decode(response.body, response.headers.get("content-type", ""))


def _json(text: str) -> Any:
    if not re.match(r"\s*[{\[]", text):
        return None
    with suppress(ValueError, RecursionError):
        return embedded.DECODER.decode(text)
    raise ServiceError("unusable", "Its JSON is damaged or too deeply nested.")


def _is_csv(response: Response, text: str) -> bool:
    named = re.search(r"csv|tab-separated", response.headers.get("content-type", ""), re.I)
    by_path = urlsplit(response.url).path.lower().endswith((".csv", ".tsv"))
    return bool(named or by_path) and not re.match(r"\s*<", text)


def _csv_rows(text: str) -> list[dict[str, str]]:
    delimiter = max(",;\t|", key=text.lstrip().partition("\n")[0].count)
    try:
        rows = list(filter(any, csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)))
    except csv.Error:
        raise ServiceError("unusable", "Its CSV is damaged.") from None
    header = rows[0] if rows else []
    return [_csv_row(header, row) for row in rows[1:]]


def _csv_row(header: list[str], cells: list[str]) -> dict[str, str]:
    row: dict[str, str] = {}
    for number, (name, cell) in enumerate(zip_longest(header[: len(cells)], cells), 1):
        row[name if name and name not in row else f"{name or ''} column {number}"] = cell
    return row


def _add_html(text: str, records: Records) -> tuple[str, date | None]:
    """What the page says of itself comes first, since a framework's state may fill the rest."""
    root = parse(text)
    title, published = metadata.title_of(root), metadata.published_of(root)
    linked, states = list(embedded.linked_data(root)), list(embedded.states(root))
    for value in linked:
        graph = value.get("@graph") if isinstance(value, dict) else None
        records.add(graph or value, tidy=True)
    show(root)
    heading = ""
    for element in root.iter("h1", "h2", "h3", "h4", "table"):
        if element.tag != "table":
            heading = blocks.clean(element.text_content())
        elif element.find(".//table") is None:  # a table around others is the page's layout
            lines = blocks.from_tree(element)
            if sum(line.startswith("| ") for line in lines) > 1:
                for line in (f"# {heading or 'Table'}", *lines):
                    records.write(line)
    before = len(records.lines)
    for value in states:
        records.add(value, tidy=True)
    if 0 < before < len(records.lines):
        records.lines.insert(before, "# Page data")
    return title, published
