"""Turns bytes into text."""

from email.message import Message
from typing import NamedTuple

from twosource.integrations.errors import ServiceError

# Not UTF-16 without its byte order mark: chardet swaps the bytes of a table of figures.
_ALWAYS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252")
# What else Excel and Notepad write. With more to choose from, a short file's `£3` becomes `Ł3`.
_WINDOWS = ("cp1251", "cp932", "cp949", "gb18030")
# As browsers take these labels.
_SUPERSETS = {"iso8859-1": "cp1252", "shift_jis_2004": "cp932"}


class Decoded(NamedTuple):
    text: str  # without a byte order mark
    encoding: str


def decode(data: bytes, content_type: str = "") -> Decoded:
    """Return the text of `data` and its encoding. Raises ServiceError for binary data."""
    import chardet

    encoding = chardet.detect(
        data,
        include_encodings=[_SUPERSETS.get(name, name) for name in _candidates(content_type)],
        max_bytes=len(data) + 1,
        compat_names=False,
    )["encoding"]
    text = data.decode(encoding or "utf-8", errors="replace")
    # chardet names no encoding for binary data, nor for a text that opens like it, as "BMW" does.
    if not encoding and ("\0" in text or "\ufffd" in text):
        raise ServiceError("unusable", "It is not a text page, or must be saved as UTF-8.")
    return Decoded(text.removeprefix("\ufeff"), encoding or "utf-8")


def _candidates(content_type: str) -> list[str]:
    """Return the encodings to choose from. A declared UTF-8 is often only a server's default."""
    from chardet import EncodingEra, registry

    header = Message()
    header["Content-Type"] = content_type
    declared = registry.lookup_encoding(header.get_content_charset(""))
    if declared and not declared.startswith(("utf", "ascii")):
        return [*_ALWAYS, declared]
    if "html" in content_type.lower():  # its own <meta> tag may name any of the web's encodings
        web = (each.name for each in registry.get_candidates(EncodingEra.MODERN_WEB))
        return [*_ALWAYS, *(name for name in web if not name.startswith("utf"))]
    return [*_ALWAYS, *_WINDOWS]
