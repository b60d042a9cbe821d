"""Files that come with a question."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from twosource.agent.errors import UsageError
from twosource.integrations import tables
from twosource.integrations.documents.kinds import Kind, kind_of
from twosource.integrations.documents.text import decode_file
from twosource.integrations.errors import ServiceError
from twosource.integrations.pages import Page, documents
from twosource.integrations.tables.cells import tidy

MOST_FILES = 10


class Uploads(NamedTuple):
    pages: list[Page]
    tables: list[Path]  # a table is never a page: no model may read it whole


def receive(paths: Sequence[Path]) -> Uploads:
    """Raises UsageError, naming the file, before anything is spent."""
    if len(paths) > MOST_FILES:
        raise UsageError(f"There are too many files: give at most {MOST_FILES}.")
    grids = [path for path in dict.fromkeys(paths) if tables.is_table(path)]
    for path in grids:
        try:
            next(tables.rows(path), None)
        except tables.TableError as error:
            raise UsageError(str(error)) from None
    return Uploads(read_all([path for path in paths if path not in grids]), grids)


def read_all(paths: Sequence[Path]) -> list[Page]:
    """Each as a private page. Raises UsageError, naming the file."""
    pages: list[Page] = []
    for path in dict.fromkeys(paths):
        url = f"file:{path.name.encode(errors='replace').decode()}"
        if any(page.url == url for page in pages):
            url += f" ({len(pages) + 1})"
        try:
            pages.append(
                documents.read_document(content(path, documents.MAX_BYTES), path.name, url)
            )
        except ServiceError as error:
            raise UsageError(f"{path.name} cannot be read. {error}") from None
    return pages


def as_typed(path: Path) -> str:
    """A document's text. A text file keeps its lines, which a page would join into paragraphs."""
    (page,) = read_all([path])
    data = content(path, documents.MAX_BYTES)
    if kind_of(data, path.name) is Kind.TEXT:
        text = tidy(decode_file(data)[0])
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
