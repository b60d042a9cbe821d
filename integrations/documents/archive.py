"""The ZIP archive of XML parts that Office and OpenDocument files are."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from lxml import etree

from twosource.integrations.errors import ServiceError

MAX_PART_BYTES = 50_000_000
MAX_UNPACKED_BYTES = 200_000_000

Element = etree._Element

_FAULTS = (
    zipfile.BadZipFile, zlib.error, etree.LxmlError, EOFError, RuntimeError, LookupError,
    ValueError,
)  # fmt: skip


@contextmanager
def opened(data: bytes, what: str) -> Iterator[zipfile.ZipFile]:
    """The archive, within the limits. A fault in it, also inside the block, is a ServiceError."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = archive.infolist()
            # The declared sizes hold for these two methods: zipfile unpacks no more than that.
            if any(
                p.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for p in parts
            ):
                message = "It is a ZIP archive, which is not read: send the files that it holds."
                raise ServiceError("unusable", message)
            if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
                raise _too_large(MAX_UNPACKED_BYTES)
            yield archive
    except _FAULTS:
        message = f"It is a damaged or encrypted {what}: save it again, without a password."
        raise ServiceError("unusable", message) from None


def xml_part(archive: zipfile.ZipFile, path: str) -> Element:
    """A part's root, or an empty element if the archive lacks the part."""
    if path not in archive.NameToInfo:
        return etree.Element("missing")
    if archive.getinfo(path).file_size > MAX_PART_BYTES:
        raise _too_large(MAX_PART_BYTES)
    with archive.open(path) as stream:
        return parse_xml(stream.read(MAX_PART_BYTES))


def parse_xml(data: bytes) -> Element:
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    return etree.fromstring(data, parser)


def tag(element: Element) -> str:
    """An element's name without its namespace."""
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element | None, name: str = "val") -> str:
    """An attribute in any namespace, or nothing."""
    pairs = element.attrib.items() if element is not None else ()
    return next((str(value) for key, value in pairs if str(key).endswith(f"}}{name}")), "")


def count(element: Element | None, name: str, most: int, default: int = 1) -> int:
    """An attribute that counts something, such as the columns of a merged cell."""
    text = attribute(element, name)
    return min(int(text[:12]), most) if text.isdecimal() else default


def _too_large(limit: int) -> ServiceError:
    return ServiceError("too_large", f"It unpacks to more than {limit / 1e6:g} MB: send a part.")
