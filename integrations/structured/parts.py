"""The data in one response: an HTML page, JSON or CSV. This runs in a worker process."""

import csv
import hashlib
import io
import re
from contextlib import suppress
from datetime import date
from itertools import zip_longest
from typing import Any
from urllib.parse import urlsplit

import httpx
from pydantic import BaseModel

from twosource.integrations.decoding import decode
from twosource.integrations.errors import ServiceError
from twosource.integrations.pages import blocks, metadata
from twosource.integrations.pages.dates import Dates, dates_of
from twosource.integrations.pages.extract import parse as parse_html
from twosource.integrations.pages.extract import show
from twosource.integrations.pages.pool import Job
from twosource.integrations.structured import embedded, paging
from twosource.integrations.structured.records import Records


class Part(BaseModel, frozen=True):
    lines: tuple[str, ...]
    cut: bool
    title: str = ""
    published: date | None = None
    updated: date | None = None
    digest: str | None = None  # of its rows, if it is JSON
    rows: int = 0
    total: int | None = None
    next_url: str | None = None


def parse(job: Job, body: bytes) -> Part:
    records, text = Records(), decode(body, job.content_type).text
    if (value := _json(text)) is not None:
        batch = paging.batch_of(job.url, httpx.Headers(job.data_headers), value)
        records.add(batch.rows, tidy=batch.from_site, first_row=batch.skipped + 1)
        return Part(
            lines=tuple(records.lines),
            cut=records.cut,
            digest=hashlib.sha256(ascii(batch.rows).encode()).hexdigest(),
            rows=len(batch.rows) if isinstance(batch.rows, list) else 1,
            total=batch.total,
            next_url=batch.next_url,
        )
    title, dates = "", Dates(None, None)
    if _is_csv(job, text):
        records.add(_csv_rows(text), tidy=False)
    else:
        title, dates = _add_html(text, job.url, records)
    return Part(lines=tuple(records.lines), cut=records.cut, title=title, **dates._asdict())


def _json(text: str) -> Any:
    if not re.match(r"\s*[{\[]", text):
        return None
    with suppress(ValueError, RecursionError):
        return embedded.DECODER.decode(text)
    raise ServiceError("unusable", "Its JSON is damaged or too deeply nested.")


def _is_csv(job: Job, text: str) -> bool:
    named = re.search(r"csv|tab-separated", job.content_type, re.I)
    by_path = urlsplit(job.url).path.lower().endswith((".csv", ".tsv"))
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


def _add_html(text: str, url: str, records: Records) -> tuple[str, Dates]:
    """Add JSON-LD and tables, then a framework's state, which may fill all the room left."""
    root = parse_html(text)
    title, dates = metadata.title_of(root), dates_of(root, url)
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
    return title, dates
