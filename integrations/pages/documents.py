"""Reads an uploaded file."""

from pathlib import PurePath

from twosource.integrations.errors import ServiceError
from twosource.integrations.pages import Page
from twosource.integrations.pages.pool import Job, shared_pool

MAX_BYTES = 50_000_000
MAX_SECONDS = 60

# A format is known by its content. The name only says how to take text.
_TYPES = {
    ".htm": "text/html", ".html": "text/html", ".xhtml": "text/html",
    ".markdown": "text/markdown", ".md": "text/markdown",
}  # fmt: skip
SAVED_FILE = "; saved"  # ends the content type of a file that no web server sent


def read_document(data: bytes, name: str, url: str, timeout: float = MAX_SECONDS) -> Page:
    """A file in any format of docs/files.md, as a private page. Raises ServiceError."""
    if len(data) > MAX_BYTES:
        raise ServiceError("too_large", f"It is larger than {MAX_BYTES / 1e6:g} MB.")
    if not data.strip():
        raise ServiceError("unusable", "It is empty.")
    file = PurePath(name.encode(errors="replace").decode())
    job = Job(url, file.name, _TYPES.get(file.suffix.lower(), "text/plain") + SAVED_FILE)
    return shared_pool().parse(job, data, timeout).model_copy(update={"private": True})
