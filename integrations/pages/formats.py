"""Which parser reads which bytes. This runs in a worker process."""

from datetime import UTC, datetime

from twosource.integrations.errors import ServiceError
from twosource.integrations.pages import Page, docx, pdf
from twosource.integrations.pages.extract import Content, extract, extract_all
from twosource.integrations.pages.pool import Job
from twosource.integrations.web.response import is_pdf

MAX_CHARS = 10_000_000
_MIN_STRIPPED = 400  # characters besides links
_ZIP = b"PK\x03\x04"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def parse(job: Job, body: bytes) -> Page:
    page = _read(Page(url=job.url, title="", read_at=datetime.now(UTC), text=""), job, body)
    if len(page.text) > MAX_CHARS:
        raise ServiceError("too_large", f"It has more than {MAX_CHARS:,} characters of text.")
    return page.model_copy(update={"title": page.title or job.title})


def _read(blank: Page, job: Job, body: bytes) -> Page:
    if is_pdf(body):
        title, text = pdf.read(body)
        return blank.model_copy(update={"title": title, "text": text, "kind": "pdf"})
    if body.startswith(_OLD_OFFICE):
        message = "It is an old or password-protected Office file: save it as DOCX or PDF."
        raise ServiceError("unusable", message)
    if body.startswith(_ZIP):
        title, text = docx.read(body)
        return blank.model_copy(update={"title": title, "text": text})
    # An error page served in place of a PDF often keeps the PDF's content type.
    content_type = "" if "pdf" in job.content_type.lower() else job.content_type
    read = extract_all if job.whole else _stripped if job.strip else extract
    content = read(body, content_type, job.url)
    return blank.model_copy(update=content._asdict())


def _stripped(body: bytes, content_type: str, url: str) -> Content:
    content = extract_all(body, content_type, url)
    if len(content.text) - sum(len(link.text) for link in content.links) < _MIN_STRIPPED:
        raise ServiceError("unusable", "It has little more than menus.")
    return content
