"""Files that come with a question."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from twosource.agent.errors import UsageError
from twosource.integrations import tables
from twosource.integrations.decoding import decode
from twosource.integrations.documents.kinds import Kind, kind_of
from twosource.integrations.errors import ServiceError
from twosource.integrations.pages import Page, documents
from twosource.integrations.tables.cells import tidy

MOST_FILES = 10


class Uploads(NamedTuple):
    pages: list[Page]
    tables: list[Path]  # a table is never a page: no model may read it whole


def receive(paths: Sequence[Path], *, takes_scans: bool = False) -> Uploads:
    """Sort files into pages and tables. Raises UsageError, naming a file that cannot be read."""
    if len(paths) > MOST_FILES:
        raise UsageError(f"There are too many files: give at most {MOST_FILES}.")
    grids = [path for path in dict.fromkeys(paths) if tables.is_table(path)]
    for path in grids:
        try:
            next(tables.rows(path), None)
        except tables.TableError as error:
            raise UsageError(str(error)) from None
    named = by_url(paths).items()
    return Uploads(
        [_read(path, url, takes_scans) for url, path in named if path not in grids], grids
    )


def read_all(paths: Sequence[Path]) -> list[Page]:
    """Return each file as a private page. Raises UsageError, naming the file."""
    return [_read(path, url, takes_scans=False) for url, path in by_url(paths).items()]


def by_url(paths: Sequence[Path]) -> dict[str, Path]:
    """Give each file its URL, with a number if an earlier one has the same name."""
    named: dict[str, Path] = {}
    for path in dict.fromkeys(paths):
        url = f"file:{path.name.encode(errors='replace').decode()}"
        named[f"{url} ({len(named) + 1})" if url in named else url] = path
    return named


def _read(path: Path, url: str, takes_scans: bool) -> Page:
    """With `takes_scans`, a scan is a page without text, which a model reads during the run."""
    try:
        return documents.read_document(content(path, documents.MAX_BYTES), path.name, url)
    except ServiceError as error:
        if error.cause == "scanned" and takes_scans:
            title = url.removeprefix("file:")
            return Page(url=url, title=title, read_at=datetime.now(UTC), text="", private=True)
        raise UsageError(f"{path.name} cannot be read. {error}") from None


def as_typed(path: Path) -> str:
    """A document's text. A text file keeps its lines, which a page would join into paragraphs."""
    (page,) = read_all([path])
    data = content(path, documents.MAX_BYTES)
    if kind_of(data, path.name) is Kind.TEXT:
        text = tidy(decode(data).text)
        if not text.startswith("<"):  # HTML
            return text
    return page.text


def content(path: Path, most: int) -> bytes:
    """One byte more than `most` is read, so that the caller can refuse the file as too large."""
    try:
        with path.open("rb") as file:
            return file.read(most + 1)
    except OSError as error:
        raise UsageError(f"{path.name or path} cannot be opened: {error.strerror}.") from None


def quoted(context: str) -> list[Page]:
    """Return quoted, forwarded or thread text as a page, which is never a second source."""
    if not (text := "\n".join(filter(None, map(str.strip, context.splitlines())))):
        return []
    return [Page(url="chat:quoted", title="The quoted text", read_at=datetime.now(UTC), text=text)]
