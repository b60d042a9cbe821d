"""Reads an uploaded file."""

from pathlib import PurePath

from twosource.integrations.errors import ServiceError
from twosource.integrations.pages import Page
from twosource.integrations.pages.pool import Job, shared_pool

MAX_BYTES = 50_000_000
MAX_SECONDS = 60

# PDF and DOCX are known by their content. The name only says how to take text.
_TYPES = {
    ".htm": "text/html", ".html": "text/html", ".xhtml": "text/html",
    ".markdown": "text/markdown", ".md": "text/markdown",
}  # fmt: skip


def read_document(data: bytes, name: str, url: str, timeout: float = MAX_SECONDS) -> Page:
    """A PDF, DOCX, HTML, Markdown or text file, as a private page. Raises ServiceError."""
    if len(data) > MAX_BYTES:
        raise ServiceError("too_large", f"It is larger than {MAX_BYTES / 1e6:g} MB.")
    if not data.strip():
        raise ServiceError("unusable", "It is empty.")
    file = PurePath(name.encode(errors="replace").decode())
    job = Job(url, file.name, _TYPES.get(file.suffix.lower(), "text/plain"))
    try:
        page = shared_pool().parse(job, data, timeout)
    except ServiceError as error:
        if "not a text page" not in str(error):
            raise
        raise ServiceError("unusable", "It is not PDF, DOCX, HTML, Markdown or text.") from None
    return page.model_copy(update={"private": True})
