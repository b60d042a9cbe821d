"""Reads a PDF's text, page by page. PDFium is not thread-safe, so this runs in a worker process."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from twosource.integrations.errors import ServiceError
from twosource.integrations.pages import scan_refusal
from twosource.integrations.pages.pdf.columns import reading_order, without_line_numbers
from twosource.integrations.pages.pdf.layer import TextLayer
from twosource.integrations.pages.pdf.tables import Line, lines_of
from twosource.integrations.pages.pdf.wrapping import paragraphs

MAX_PAGES = 3000
_MAX_TITLE = 300
_STAMP_CHARS = 40  # a scanned page may still carry a number or a stamp as text
_SCANNED_SHARE = 0.9
_FILE_NAME = re.compile(r"^\(?(untitled|anonymous\)|microsoft \w+ - )|\.[a-z]{2,4}$", re.I)


def read(body: bytes) -> tuple[str, str]:
    """Return the title and the text. Raises ServiceError."""
    with opened(body) as document:
        title = " ".join(document.get_metadata_value("Title").split())
        pages = [_page(document[index]) for index in range(len(document))]
    scans = sum(is_scan for _, is_scan in pages)
    if scans >= len(pages) * _SCANNED_SHARE or not any(text for text, _ in pages):
        raise scan_refusal()
    text = "\n".join(f"# [page {n}]\n{text}" for n, (text, _) in enumerate(pages, start=1) if text)
    return "" if _FILE_NAME.search(title) else title[:_MAX_TITLE], text


@contextmanager
def opened(body: bytes) -> Iterator[Any]:
    """Open a PDF with PDFium, and turn its failures into ServiceError."""
    import pypdfium2 as pdfium

    try:
        with closing(pdfium.PdfDocument(body)) as document:
            if len(document) > MAX_PAGES:
                raise ServiceError("too_large", f"It has more than {MAX_PAGES:,} pages.")
            yield document
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise ServiceError(
                "unusable", "It is an encrypted PDF, which needs a password."
            ) from None
        raise ServiceError("unusable", "It is a damaged PDF.") from None


def _page(page: Any) -> tuple[str, bool]:
    """Return a page's text, and whether the page is only a picture."""
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    with closing(page), closing(page.get_textpage()) as characters:
        text = "\n".join(_blocks(TextLayer(characters)))
        return text, len(text) < _STAMP_CHARS and any(page.get_objects([FPDF_PAGEOBJ_IMAGE]))


def _blocks(layer: TextLayer) -> Iterator[str]:
    spans = without_line_numbers(layer.spans)
    lines = (line for rows in reading_order(spans) for line in lines_of(rows))
    prose: list[Line] = []
    for line in lines:
        if prose and (not line.height or _changes_type(prose[-1], line)):
            yield from paragraphs([each.text for each in prose])
            prose = []
        if line.height:
            prose.append(line)
        else:
            yield line.text
    yield from paragraphs([each.text for each in prose])
    yield from paragraphs(layer.sideways)


def _changes_type(above: Line, line: Line) -> bool:
    """Whether a heading or a footnote starts or ends between two lines."""
    runs_on = line.text[:1].islower() and not above.text.endswith(".")
    return not runs_on and abs(above.height - line.height) > 0.15 * line.height
