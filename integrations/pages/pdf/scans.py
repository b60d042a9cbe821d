"""Draws the pages of a scanned PDF as pictures, for a model that reads images."""

import base64
import io
from contextlib import closing
from typing import Any

from pydantic import BaseModel

from twosource.integrations.errors import ServiceError
from twosource.integrations.pages.pdf import opened
from twosource.integrations.pages.pool import Job, Pool, shared_pool

MAX_PAGES = 20
_LONG_SIDE = 1600  # pixels: about 140 to the inch on A4, whatever size the page claims
_QUALITY = 80


class Scan(BaseModel, frozen=True):
    encoded: tuple[str, ...]  # base64, since a worker replies in JSON
    page_count: int  # of the whole file

    @property
    def images(self) -> list[bytes]:
        """The first pages, in order, as JPEG files."""
        return [base64.b64decode(image) for image in self.encoded]


def render_scan(body: bytes, max_pages: int, timeout: float, pool: Pool | None = None) -> Scan:
    """Draw a PDF's first `max_pages` pages in a worker process. Raises ServiceError."""
    if not 1 <= max_pages <= MAX_PAGES:
        raise ServiceError("too_large", f"From 1 to {MAX_PAGES} pages of a scan can be read.")
    job = Job("", "", "application/pdf", scan_pages=max_pages)
    return (pool or shared_pool()).parse_as(Scan, job, body, timeout)


def draw(body: bytes, max_pages: int) -> Scan:
    """Do the work of `render_scan`, inside the worker."""
    with opened(body) as document:
        images = [_jpeg(document[index]) for index in range(min(max_pages, len(document)))]
        return Scan(encoded=tuple(images), page_count=len(document))


def _jpeg(page: Any) -> str:
    with closing(page), closing(page.render(scale=_LONG_SIDE / max(*page.get_size(), 1))) as bitmap:
        bitmap.to_pil().convert("RGB").save(data := io.BytesIO(), "JPEG", quality=_QUALITY)
    return base64.b64encode(data.getvalue()).decode()
