"""Draws the pages of a scanned PDF, or the parts of an image, for a model that reads images."""

import base64
import io
from contextlib import closing
from typing import Any

from PIL.Image import Image
from pydantic import BaseModel

from twosource.integrations.documents.kinds import Kind, kind_of
from twosource.integrations.errors import ServiceError
from twosource.integrations.pages import images
from twosource.integrations.pages.pdf import opened
from twosource.integrations.pages.pool import Job, Pool, shared_pool

MAX_PAGES = 20
_LONG_SIDE = 1600  # pixels: about 140 to the inch on A4, whatever size the page claims
_QUALITY = 80


class Scan(BaseModel, frozen=True):
    encoded: tuple[str, ...]  # base64, since a worker replies in JSON
    page_count: int  # of the whole file
    is_image: bool = False  # whose pages are its parts

    @property
    def images(self) -> list[bytes]:
        """The first pages, in order, as JPEG files."""
        return [base64.b64decode(image) for image in self.encoded]


def render_scan(body: bytes, max_pages: int, timeout: float, pool: Pool | None = None) -> Scan:
    """Draw a file's first `max_pages` pages in a worker process. Raises ServiceError."""
    if not 1 <= max_pages <= MAX_PAGES:
        raise ServiceError("too_large", f"From 1 to {MAX_PAGES} pages of a scan can be read.")
    job = Job("", "", "application/pdf", scan_pages=max_pages)
    return (pool or shared_pool()).parse_as(Scan, job, body, timeout)


def draw(body: bytes, max_pages: int) -> Scan:
    """Do the work of `render_scan`, inside the worker."""
    if kind_of(body) is Kind.IMAGE:
        parts, count = images.parts(body, max_pages)
        return Scan(encoded=tuple(map(_jpeg, parts)), page_count=count, is_image=True)
    with opened(body) as document:
        pages = [_page(document[index]) for index in range(min(max_pages, len(document)))]
        return Scan(encoded=tuple(pages), page_count=len(document))


def _page(page: Any) -> str:
    with closing(page), closing(page.render(scale=_LONG_SIDE / max(*page.get_size(), 1))) as bitmap:
        return _jpeg(bitmap.to_pil().convert("RGB"))


def _jpeg(picture: Image) -> str:
    picture.save(data := io.BytesIO(), "JPEG", quality=_QUALITY)
    return base64.b64encode(data.getvalue()).decode()
