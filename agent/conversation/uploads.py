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
from twosource.integrations.pages import Page, ScanReading, documents
from twosource.integrations.tables.cells import tidy

MOST_FILES = 10
NOT_READ_YET = ScanReading(pages_read=0, page_count=0)
NO_MODEL = "There is no model: set OPENAI_API_KEY or OPENAI_BASE_URL, or send its text."


class Uploads(NamedTuple):
    pages: list[Page]
    tables: list[Path]  # a table is never a page: no model may read it whole
    unread: list[str]  # for each file that is left out, its name and the cause


def receive(paths: Sequence[Path], *, takes_scans: bool = False, optional: bool = False) -> Uploads:
    """Sort files into pages, tables and those that cannot be read.

    With `takes_scans`, a scan or image is a page without text, which a model reads during the run.
    Raises UsageError, naming each file, if none can be read and they are not `optional`.
    """
    if len(paths) > MOST_FILES:
        raise UsageError(f"There are too many files: give at most {MOST_FILES}.")
    found = Uploads([], [], [])
    for url, path in by_url(paths).items():
        try:
            if tables.is_table(path):
                next(tables.rows(path), None)
                found.tables.append(path)
            else:
                found.pages.append(_read(path, url))
        except (tables.TableError, UsageError) as error:
            found.unread.append(str(error))
        except ServiceError as error:
            if error.cause != "scanned":
                found.unread.append(refusal(path.name, str(error)))
            elif takes_scans:
                found.pages.append(_blank(url))
            else:
                found.unread.append(refusal(path.name, f"{error} {NO_MODEL}"))
    if found.unread and not (found.pages or found.tables or optional):
        raise UsageError(" ".join(found.unread))
    return found


def read_all(paths: Sequence[Path]) -> list[Page]:
    """Return each file as a private page. Raises UsageError, naming the file."""
    pages = []
    for url, path in by_url(paths).items():
        try:
            pages.append(_read(path, url))
        except ServiceError as error:
            raise UsageError(refusal(path.name, str(error))) from None
    return pages


def refusal(name: str, why: str) -> str:
    return f"{name} cannot be read. {why}"


def by_url(paths: Sequence[Path]) -> dict[str, Path]:
    """Give each file its URL, with a number if an earlier one has the same name."""
    named: dict[str, Path] = {}
    for path in dict.fromkeys(paths):
        url = f"file:{path.name.encode(errors='replace').decode()}"
        named[f"{url} ({len(named) + 1})" if url in named else url] = path
    return named


def _read(path: Path, url: str) -> Page:
    return documents.read_document(content(path, documents.MAX_BYTES), path.name, url)


def _blank(url: str) -> Page:
    title, now = url.removeprefix("file:"), datetime.now(UTC)
    return Page(url=url, title=title, read_at=now, text="", private=True, scan=NOT_READ_YET)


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
