"""Which parser reads which bytes. This runs in a worker process."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime

from twosource.integrations.documents import Block, docx, mail, odt, slides
from twosource.integrations.documents.kinds import WORKBOOKS, Kind, kind_of
from twosource.integrations.errors import ServiceError
from twosource.integrations.pages import Page, pdf, scan_refusal
from twosource.integrations.pages.blocks import clean
from twosource.integrations.pages.documents import SAVED_FILE
from twosource.integrations.pages.extract import Content, extract, extract_all
from twosource.integrations.pages.pool import Job

MAX_CHARS = 10_000_000
MAX_ATTACHMENTS = 10  # that are read, of one mail
_MAX_TITLE = 300
_MIN_STRIPPED = 400  # characters besides links
_READERS = {Kind.DOCX: docx.read, Kind.PPTX: slides.read, Kind.ODT: odt.read}
_XML = re.compile(rb"\W{0,9}<\?xml(?!(?s:.){0,2000}<html)")


def parse(job: Job, body: bytes) -> Page:
    page = _read(Page(url=job.url, title="", read_at=datetime.now(UTC), text=""), job, body)
    if len(page.text) > MAX_CHARS:
        raise _too_long()
    return page.model_copy(update={"title": page.title or job.title})


def _read(blank: Page, job: Job, body: bytes) -> Page:
    kind = kind_of(body, job.title)
    if kind is Kind.PDF:
        title, text = pdf.read(body)
        return blank.model_copy(update={"title": title, "text": text, "kind": "pdf"})
    if kind is Kind.IMAGE:
        raise _image_refusal(job, body)
    if kind is Kind.MAIL:
        return _mail(blank, job, mail.read(body))
    if kind is not Kind.TEXT:
        blocks = _workbook(body, job.title) if kind in WORKBOOKS else _READERS[kind](body)
        if not (lines := list(_lines(blocks))):
            raise ServiceError("unusable", "It has no text.")
        headings = (line[2:] for line in lines if re.match(r"# (?!\[page )", line))
        title = next(headings, "")[:_MAX_TITLE]
        return blank.model_copy(update={"title": title, "text": "\n".join(lines)})
    if job.content_type == f"text/plain{SAVED_FILE}" and _XML.match(body):
        raise ServiceError(
            "unusable", "It is an XML file, which is not read: save it as CSV or PDF."
        )
    # An error page served in place of a PDF often keeps the PDF's content type.
    content_type = "" if "pdf" in job.content_type.lower() else job.content_type
    read = extract_all if job.whole else _stripped if job.strip else extract
    content = read(body, content_type, job.url)
    return blank.model_copy(update=content._asdict())


def _image_refusal(job: Job, body: bytes) -> ServiceError:
    """Say why an image gives no text here. Only a sound one in a file is left to a model."""
    from twosource.integrations.pages import images

    if not job.content_type.endswith(SAVED_FILE):
        return ServiceError("unusable", "It is an image, which is read only if sent as a file.")
    with images.opened(body):
        return scan_refusal(is_image=True)


def _stripped(body: bytes, content_type: str, url: str) -> Content:
    content = extract_all(body, content_type, url)
    if len(content.text) - sum(len(link.text) for link in content.links) < _MIN_STRIPPED:
        raise ServiceError("unusable", "It has little more than menus.")
    return content


def _workbook(body: bytes, name: str) -> Iterator[Block]:
    from twosource.integrations import tables

    try:
        for sheet in tables.sheets_in(body, name or "The file"):
            rows, size = [], 0
            for row in tables.as_text(sheet.rows):
                rows.append(row)
                if (size := size + len(row) + sum(map(len, row))) > MAX_CHARS:
                    raise _too_long()
            if rows:
                yield f"# {sheet.title}"
                yield rows
                yield from sheet.notes
    except tables.TableError as error:
        raise ServiceError("unusable", str(error)) from None


def _mail(blank: Page, job: Job, message: mail.Mail) -> Page:
    """The mail's fields and body, and then each attachment or why it was not read."""
    subject = clean(message.subject)[:_MAX_TITLE]
    lines = list(_lines([f"# {subject}", *message.fields]))
    attached = 0
    for part in filter(lambda part: part.data.strip(), message.parts):
        attached += bool(part.name)
        lines += [f"# Attachment: {clean(part.name)}"] if part.name else []
        is_html = part.content_type == "text/html"
        content_type = ("text/html" if is_html else "text/plain") + SAVED_FILE
        try:
            if part.name and attached > MAX_ATTACHMENTS:
                raise ServiceError("too_large", f"Only {MAX_ATTACHMENTS} attachments are read.")
            if part.name.lower().endswith((".csv", ".tsv")) or kind_of(part.data) in WORKBOOKS:
                raise ServiceError("unusable", "It is a table: send it as a file of its own.")
            inner = replace(job, title=part.name, content_type=content_type, whole=True)
            lines.append(_read(blank, inner, part.data).text)
        except ServiceError as error:
            lines.append(f"(Not read. {error})")
    text = "\n".join(lines)
    return blank.model_copy(update={"title": subject, "text": text, "published": message.sent})


def _lines(blocks: Iterable[Block]) -> Iterator[str]:
    """The lines of `Page.text`. An empty one parts two tables, so that each keeps its header."""
    follows_table = False
    for block in blocks:
        if isinstance(block, str):
            if (line := clean(block)) not in ("", "#", "-"):
                follows_table = False
                yield line
            continue
        cleaned = ([clean(cell).replace("|", "/") for cell in row] for row in block)
        if rows := list(filter(any, cleaned)):
            width = max(map(len, rows))
            yield from [""] * follows_table
            yield from (f"| {' | '.join(row + [''] * (width - len(row)))} |" for row in rows)
            follows_table = True


def _too_long() -> ServiceError:
    return ServiceError("too_large", f"It has more than {MAX_CHARS:,} characters of text.")
