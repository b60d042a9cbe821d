"""Bytes to text, for pages that name their encoding rightly, wrongly or not at all."""

import codecs
import re

from twosource.integrations.errors import ServiceError

_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CHARSET = re.compile(r"""(?:charset|encoding)\s*=\s*["']?([\w-]+)""", re.I)
_DECLARATION = re.compile(rb"<(?:meta|\?xml)[^<>]{0,300}", re.I)
# Browsers read these labels as the larger encodings that pages really use.
_SUPERSETS = {
    "ascii": "cp1252", "iso8859-1": "cp1252", "iso8859-9": "cp1254", "gb2312": "gb18030",
    "gbk": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949",
}  # fmt: skip
_WEB_ENCODINGS = ("cp", "iso", "gb", "big5", "euc", "koi8", "mac", "tis")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")


def decode(body: bytes, content_type: str) -> str:
    """Raises ServiceError if the bytes are not text."""
    marked = next((name for mark, name in _MARKS if body.startswith(mark)), None)
    if not marked and (wide := re.search(r"utf-16(be|le)?", content_type.lower())):
        marked = wide[0]
    start = body[:2048].decode(marked or "latin-1", errors="replace")
    if len(_CONTROL.findall(start)) > len(start) / 50:
        raise ServiceError("unusable", "It is not a text page.")
    return body.decode(marked or _encoding(body, content_type), errors="replace")


def _encoding(body: bytes, content_type: str) -> str:
    declared = _declared(body, content_type)
    if declared and body.isascii():
        return declared
    # Other encodings rarely form valid UTF-8, so a few stray bytes do not outvote the rest.
    text = body.decode("utf-8", errors="replace")
    broken = text.count("\ufffd") - body.count("\ufffd".encode())
    beyond_ascii = len(text) - len(text.encode("ascii", errors="ignore"))
    if broken <= beyond_ascii / 5:
        return "utf-8"
    return declared or _guessed(body)


def _declared(body: bytes, content_type: str) -> str | None:
    tags = b" ".join(_DECLARATION.findall(body[:16384])).decode("latin-1")
    for label in _CHARSET.findall(f"{content_type} {tags}"):
        try:
            name = codecs.lookup(label).name
        except LookupError:
            continue
        name = _SUPERSETS.get(name, name)
        if name.startswith(_WEB_ENCODINGS):
            return name
    return None


def _guessed(body: bytes) -> str:
    # Lone accented letters mean a Latin script. Detectors confuse its code pages, and the Western
    # one is by far the commonest.
    runs = re.findall(rb"[\x80-\xff]+", body)
    if sum(map(len, runs)) < 1.5 * len(runs):
        return "cp1252"
    from charset_normalizer import from_bytes

    best = from_bytes(body).best()
    return best.encoding if best else "cp1252"
