"""An email's fields, body and attachments, decoded."""

import email
import email.policy
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from email.message import MIMEPart
from typing import NamedTuple

from twosource.integrations.decoding import decode
from twosource.integrations.errors import ServiceError

_FIELDS = ("From", "To", "Cc", "Date")


class Part(NamedTuple):
    name: str  # empty for the body
    content_type: str
    data: bytes  # text is in UTF-8, if the mail names its charset


class Mail(NamedTuple):
    subject: str
    sent: date | None
    fields: list[str]  # such as "From: Jo <jo@example.com>"
    parts: list[Part]


def read(data: bytes) -> Mail:
    message = email.message_from_bytes(
        data.lstrip(b"\xef\xbb\xbf\r\n"), policy=email.policy.default
    )
    sent = message["Date"].datetime if message["Date"] else None
    fields = [f"{name}: {message[name]}" for name in _FIELDS if message[name]]
    return Mail(str(message["Subject"] or ""), sent and sent.date(), fields, list(_parts(message)))


def _parts(message: MIMEPart) -> Iterator[Part]:
    kind, name = message.get_content_type(), message.get_filename("")
    if kind == "message/rfc822":
        yield Part(name or "forwarded.eml", kind, message.get_content().as_bytes())
    elif kind == "multipart/alternative":  # HTML first, since it keeps tables as tables
        body = message.get_body(("html", "plain"))
        yield from () if body is None else _parts(body)
    elif message.is_multipart():
        for part in message.iter_parts():
            yield from _parts(part)
    elif kind.startswith("text/") or message.is_attachment() or kind.startswith("application/"):
        yield Part(name or ("" if kind.startswith("text/") else kind), kind, _content(message))


def _content(part: MIMEPart) -> bytes:
    data = part.get_payload(decode=True)
    if not isinstance(data, bytes):
        return b""
    if part.get_content_maintype() == "text" and part.get_content_charset():
        with suppress(ServiceError):  # the part is refused when it is read
            return decode(data, str(part["Content-Type"])).text.encode()
    return data
