"""Turns bytes into text."""

from twosource.integrations.errors import ServiceError


def decode(body: bytes, content_type: str = "") -> str:
    """Return the text of `body`, without a byte order mark. Raises ServiceError for binary data.

    The library goes by the bytes and by a declaration among them. It does not consult
    `content_type`, whose charset is often a server's default.
    """
    from trafilatura.utils import decode_file

    text = decode_file(body).removeprefix("\ufeff")
    if "\0\0" in text[:2048]:
        raise ServiceError("unusable", "It is not a text page.")
    return text
