"""Telling a file's format from its bytes."""

import re
from enum import Enum

from twosource.integrations.errors import ServiceError


class Kind(Enum):
    """The formats that are read. A value is the format as a message names it."""

    PDF = "a PDF"
    DOCX = "a Word document"
    PPTX = "a PowerPoint presentation"
    ODT = "an OpenDocument text"
    MAIL = "an email"
    XLSX = "an Excel workbook"
    XLS = "an Excel 97-2003 workbook"
    ODS = "an OpenDocument spreadsheet"
    IMAGE = "an image"  # PNG, JPEG, WebP or GIF
    TEXT = "text"  # plain, CSV, JSON, Markdown or HTML


WORKBOOKS = (Kind.XLSX, Kind.XLS, Kind.ODS)

_AS_TEXT, _AS_SLIDES, _AS_TABLE = "DOCX or PDF", "PPTX or PDF", "XLSX or CSV"
_AS_ANY, _AS_IMAGE = "PDF, DOCX, XLSX or text", "PNG or JPEG"
_Found = Kind | tuple[str, str]  # a refused format is its name, and what to save it as

_OPEN_DOCUMENT = "application/vnd.oasis.opendocument."
_BY_MIMETYPE: dict[str, _Found] = {
    f"{_OPEN_DOCUMENT}text": Kind.ODT,
    f"{_OPEN_DOCUMENT}spreadsheet": Kind.ODS,
    f"{_OPEN_DOCUMENT}presentation": ("an OpenDocument presentation (ODP)", _AS_SLIDES),
    _OPEN_DOCUMENT: ("an OpenDocument drawing, formula or database", "PDF"),
    "application/epub": ("an EPUB book", "PDF"),
}
_BY_PART: dict[str, _Found] = {
    "word/document": Kind.DOCX,
    "ppt/presentation.xml": Kind.PPTX,
    "xl/workbook.xml": Kind.XLSX,
    "xl/workbook.bin": ("a binary Excel workbook (XLSB)", _AS_TABLE),
    "Index/Document.iwa": ("an Apple Pages, Numbers or Keynote file", "DOCX, XLSX, PPTX or PDF"),
    "visio/": ("a Visio drawing", "PDF"),
    "Documents/1/FixedDoc": ("an XPS document", "PDF"),
}
# In this order, since a mail or a document may have a workbook inside it.
_BY_STREAM: dict[str, _Found] = {
    "EncryptedPackage": ("an encrypted Office file", "a copy without a password"),
    "__substg1.0_": ("an Outlook message (MSG)", "EML or PDF"),
    "WordDocument\0": ("a Word 97-2003 document (DOC)", _AS_TEXT),
    "PowerPoint Document\0": ("a PowerPoint 97-2003 presentation (PPT)", _AS_SLIDES),
    "Workbook\0": Kind.XLS,
    "Book\0": Kind.XLS,
}
# Formats that are written as text, and whose text is mostly code.
_BY_OPENING: dict[bytes, _Found] = {
    rb"%PDF-": Kind.PDF,
    rb"\{\\rtf": ("a Rich Text file (RTF)", "DOCX, PDF or plain text"),
    rb"%!PS": ("a PostScript file", "PDF"),
    rb"BEGIN:VCARD": ("a vCard file", "CSV"),
    rb"BEGIN:VCALENDAR": ("an iCalendar file", "CSV or PDF"),
    rb"ID;P.*\s+[A-Z];": ("a SYLK spreadsheet", _AS_TABLE),
    rb"From \S+ +\w{3} \w{3} [ \d]\d \d\d:": ("a mailbox (MBOX)", "one EML file for each mail"),
    rb'\{\s*"cells": ?\[\s*\{\s*"(?:cell_type|attachments)': ("a Jupyter notebook", "HTML or PDF"),
    rb"(?:<[?!][^<>]*>\s*)*<svg\b": ("an SVG image", "PNG or PDF"),
    rb"(?s)<\?xml.*(?:<\?mso-application|:office:spreadsheet|:opendocument:)": (
        "an Office document in flat XML",
        "DOCX, XLSX or PDF",
    ),
}
_MAIL_FIELDS = re.compile(rb"(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*+){2,}+")
_MAIL_ONLY = re.compile(rb"(?im)^(?:mime-version|message-id|received|content-type|return-path):")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")
_UNICODE_MARKS = (b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")
_IMAGES = ("image/png", "image/apng", "image/jpeg", "image/webp", "image/gif")
_HEIC = re.compile(rb"(?s).{4}ftyp(?:hei[cxms]|hev[cx])")  # the library knows only the first
_HEAD_BYTES = 4096


def kind_of(data: bytes, name: str = "") -> Kind:
    """Raises ServiceError, naming the format, for one that is not read."""
    found = _identify(data, name.lower())
    if isinstance(found, Kind):
        return found
    raise ServiceError("unusable", f"It is {found[0]}, which is not read: save it as {found[1]}.")


def _identify(data: bytes, name: str) -> _Found:
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _in_zip(data)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        streams = (f for stream, f in _BY_STREAM.items() if stream.encode("utf-16-le") in data)
        return next(streams, ("an old Office file", _AS_ANY))
    head = data[:_HEAD_BYTES].lstrip(b"\xef\xbb\xbf\0 \t\r\n")
    for opening, found in _BY_OPENING.items():
        if re.match(opening, head):
            return found
    fields = _MAIL_FIELDS.match(head)
    if fields and (name.endswith(".eml") or len({*_MAIL_ONLY.findall(fields[0])}) > 1):
        return Kind.MAIL
    # The library is asked about binary data only: to it, a text that opens with "BMW" is a bitmap.
    if data.startswith(_UNICODE_MARKS) or not _CONTROL.search(data, 0, _HEAD_BYTES):
        return Kind.TEXT
    return _binary(data, name)


def _binary(data: bytes, name: str) -> _Found:
    import filetype

    head = data[:_HEAD_BYTES]
    is_wide = max(head[::2].count(0), head[1::2].count(0)) > len(head) / 4  # UTF-16, unmarked
    if _HEIC.match(head):
        return "an image in the HEIC format", _AS_IMAGE
    if found := filetype.guess(data):
        family = found.mime.partition("/")[0]
        if found.mime in _IMAGES:
            return Kind.IMAGE
        if family == "image":
            return f"an image in the {found.extension.upper()} format", _AS_IMAGE
        noun = family if family in ("audio", "video") else "file"
        return f"a binary {noun} in the {found.extension.upper()} format", _AS_ANY
    if (is_wide and b"\0\0" not in head) or len(_CONTROL.findall(head)) <= len(head) / 50:
        return Kind.TEXT
    suffix = re.search(r"\.(?!csv|tsv|txt|pdf|docx|xlsx?|pptx|od[st])([a-z\d]{1,8})$", name)
    return f"a binary {suffix[1].upper()} file" if suffix else "binary data", _AS_ANY


def _in_zip(data: bytes) -> _Found:
    from twosource.integrations.documents.archive import opened

    with opened(data, "ZIP or Office file") as archive:
        names = archive.namelist()
        mimetype = ""
        if "mimetype" in names:
            with archive.open("mimetype") as part:
                mimetype = part.read(100).decode("latin-1")
    found = [each for start, each in _BY_MIMETYPE.items() if mimetype.startswith(start)]
    found += [each for start, each in _BY_PART.items() if any(n.startswith(start) for n in names)]
    return found[0] if found else ("a ZIP archive", "the single files that it holds")
