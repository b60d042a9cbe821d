"""A Word document's text as it prints: without deleted, struck-out or hidden runs."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator

from lxml import etree

from twosource.integrations.errors import ServiceError

MAX_PART_BYTES = 50_000_000
_MAX_TITLE = 300
_MAX_COLUMNS = 63  # Word's own limit
_RAISED = str.maketrans("0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻")
_CHARACTERS = {"tab": " ", "br": " ", "cr": " ", "noBreakHyphen": "-"}

Element = etree._Element


def read(body: bytes) -> tuple[str, str]:
    """Title and text. Raises ServiceError."""
    try:
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            if "word/document.xml" not in archive.namelist():
                raise ServiceError("unusable", "It is a ZIP file, but not a Word document.")
            styles, *parts = (
                _part(archive, name) for name in ("styles", "document", "footnotes", "endnotes")
            )
    except (zipfile.BadZipFile, zlib.error, etree.LxmlError, EOFError, RuntimeError):
        raise ServiceError("unusable", "It is a damaged or encrypted Word document.") from None
    names = {_value(style, "styleId"): _value(style.find("{*}name")) for style in styles}
    lines = [line for part in parts for line in _blocks(part, names)]
    if not lines:
        raise ServiceError("unusable", "It has no text.")
    title = next((line[2:] for line in lines if line.startswith("# ")), "")
    return title[:_MAX_TITLE], "\n".join(lines)


def _part(archive: zipfile.ZipFile, name: str) -> Element:
    if (path := f"word/{name}.xml") not in archive.namelist():
        return etree.Element("missing")
    entry = archive.getinfo(path)
    if entry.file_size > MAX_PART_BYTES:
        raise ServiceError("too_large", f"It unpacks to more than {MAX_PART_BYTES / 1e6:g} MB.")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile  # zipfile inflates the other methods without a bound
    with archive.open(entry) as stream:
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        root = etree.fromstring(stream.read(MAX_PART_BYTES), parser)
    etree.strip_elements(root, "{*}del", "{*}moveFrom", "{*}Fallback")
    return root


def _blocks(parent: Element, styles: dict[str, str]) -> Iterator[str]:
    for element in parent.iterchildren("{*}*"):
        kind = etree.QName(element).localname
        if kind == "tr":
            cells = [text for cell in element.iterfind("{*}tc") for text in _cell(cell)]
            if any(cells):
                yield f"| {' | '.join(cells)} |"
            continue
        if kind == "p" and (text := _text(element)):
            yield _marker(element, styles) + text
        yield from _blocks(element, styles)  # a paragraph may hold text boxes


def _cell(cell: Element) -> list[str]:
    text = " ".join(filter(None, map(_text, cell.iter("{*}p")))).replace("|", "/")
    span = _value(cell.find("{*}tcPr/{*}gridSpan"))
    return [text] * (min(int(span), _MAX_COLUMNS) if span.isdecimal() else 1)


def _marker(paragraph: Element, styles: dict[str, str]) -> str:
    style = _value(paragraph.find("{*}pPr/{*}pStyle"))
    name = styles.get(style, style)  # ids are translated, names are not
    if re.match("heading|title", name, re.I):
        return "# "
    is_item = paragraph.find("{*}pPr/{*}numPr") is not None or re.match("list [bn]", name, re.I)
    return "- " if is_item else ""


def _text(paragraph: Element) -> str:
    runs = (run for run in paragraph.iter("{*}r") if next(run.iterancestors("{*}p")) is paragraph)
    return " ".join("".join(map(_run, runs)).split())


def _run(run: Element) -> str:
    for effect in ("vanish", "strike", "dstrike"):
        switch = run.find(f"{{*}}rPr/{{*}}{effect}")
        if switch is not None and _value(switch) not in ("0", "false", "off"):
            return ""
    parts = ((etree.QName(part).localname, part.text or "") for part in run.iterchildren("{*}*"))
    text = "".join(text if kind == "t" else _CHARACTERS.get(kind, "") for kind, text in parts)
    raised = _value(run.find("{*}rPr/{*}vertAlign")) == "superscript"
    return text.translate(_RAISED) if raised else text


def _value(element: Element | None, name: str = "val") -> str:
    attributes = element.attrib.items() if element is not None else ()
    return next((str(value) for key, value in attributes if str(key).endswith(f"}}{name}")), "")
