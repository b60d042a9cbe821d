"""A PDF's text, page by page. PDFium is not thread-safe, so this runs in a worker process."""

import re
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from twosource.integrations.errors import ServiceError
from twosource.integrations.pages.wrapping import is_row, paragraphs

MAX_PAGES = 3000
_MAX_TITLE = 300
_STAMP_CHARS = 40  # a scanned page may still carry a number or a stamp as text
_SCANNED_SHARE = 0.9
_CELL_GAP = 0.5  # of a character's height; a space is about a quarter
_FILE_NAME = re.compile(r"^(untitled|microsoft \w+ - )|\.[a-z]{2,4}$", re.I)


def read(body: bytes) -> tuple[str, str]:
    """Title and text. Raises ServiceError."""
    import pypdfium2 as pdfium

    try:
        with closing(pdfium.PdfDocument(body)) as document:
            if len(document) > MAX_PAGES:
                raise ServiceError("too_large", f"It has more than {MAX_PAGES:,} pages.")
            title = " ".join(document.get_metadata_value("Title").split())
            pages = [_page(document[index]) for index in range(len(document))]
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise ServiceError(
                "unusable", "It is an encrypted PDF, which needs a password."
            ) from None
        raise ServiceError("unusable", "It is a damaged PDF.") from None
    scans = sum(is_scan for _, is_scan in pages)
    if scans >= len(pages) * _SCANNED_SHARE or not any(text for text, _ in pages):
        raise ServiceError("scanned", "It is a scanned or empty PDF, with no text to read.")
    text = "\n".join(f"# [page {n}]\n{text}" for n, (text, _) in enumerate(pages, start=1) if text)
    return "" if _FILE_NAME.search(title) else title[:_MAX_TITLE], text


def _page(page: Any) -> tuple[str, bool]:
    """Its text, and whether it is only a picture."""
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    with closing(page), closing(page.get_textpage()) as layer:
        text = "\n".join(paragraphs(list(_lines(layer))))
        return text, len(text) < _STAMP_CHARS and any(page.get_objects([FPDF_PAGEOBJ_IMAGE]))


def _lines(layer: Any) -> Iterator[str]:
    text = layer.get_text_range()
    has_positions = len(text) == layer.count_chars()
    for line in re.finditer(r"[^\r\n]+", text):
        yield _cells(layer, line) if has_positions and is_row(line[0]) else line[0]


def _cells(layer: Any, line: re.Match[str]) -> str:
    """A row with its cells told apart by position. PDFium may run 3 and 0 together as 30."""
    from pypdfium2.raw import FS_RECTF, FPDFText_GetLooseCharBox

    box, end, parts = FS_RECTF(), None, []
    for index, character in enumerate(line[0], start=line.start()):
        if not character.isspace() and FPDFText_GetLooseCharBox(layer.raw, index, box):
            # In a typewriter font a space is as wide as any character.
            space = max((box.top - box.bottom) * _CELL_GAP, (box.right - box.left) * 1.1)
            if end is not None and box.left - end > space:
                parts.append(" | ")
            end = box.right
        parts.append(character)
    return "".join(parts)
