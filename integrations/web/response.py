"""What a server sent, read within a size limit, and what its status means."""

import gzip
import io
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from twosource.integrations.errors import ServiceError

if TYPE_CHECKING:  # the page workers need no HTTP client
    import httpx

REFUSALS = (401, 402, 403, 451, 999)


@dataclass(frozen=True)
class Response:
    url: str  # after redirects
    status: int
    headers: "httpx.Headers"
    body: bytes
    cut_at: int | None = None  # the size limit, if the body is past it


@dataclass(frozen=True)
class Version:
    """How a site names the state of a page, so that it can be asked whether that has changed."""

    url: str
    etag: str
    modified: str

    @classmethod
    def of(cls, response: Response) -> "Version | None":
        etag, modified = (response.headers.get(name, "") for name in ("etag", "last-modified"))
        both = etag + modified
        usable = both and both.isascii() and both.isprintable()
        return cls(response.url, etag, modified) if usable else None

    def conditions(self, url: str) -> dict[str, str]:
        headers = {"If-None-Match": self.etag, "If-Modified-Since": self.modified}
        return {name: value for name, value in headers.items() if value and url == self.url}


class Outage(ServiceError):
    """The server failed to deliver `url`. `is_allowed` says whether robots.txt was read first."""

    def __init__(self, error: ServiceError, url: str, *, is_allowed: bool = True) -> None:
        super().__init__(error.cause, str(error))
        self.url = url
        self.is_allowed = is_allowed


def is_pdf(body: bytes) -> bool:
    return body[:1024].lstrip(b"\xef\xbb\xbf\0 \t\r\n").startswith(b"%PDF-")


def read_body(chunks: Iterable[bytes], encoding: str, limit: int) -> bytes:
    """The decompressed body. One that is past the limit comes back as `limit + 1` bytes."""
    raw = bytearray()
    for chunk in chunks:
        raw += chunk
        if len(raw) > limit:
            break
    cut = len(raw) > limit
    encoding = encoding.strip().lower()
    if encoding in ("gzip", "x-gzip", "deflate"):
        return _inflate(bytes(raw), limit, cut)
    if encoding in ("br", "zstd", "compress") or "," in encoding:
        raise ServiceError("unusable", "It is compressed in a way that was not asked for.")
    return bytes(raw[: limit + 1])


def _inflate(raw: bytes, limit: int, cut: bool) -> bytes:
    if cut:
        raise too_large(limit)
    if raw.startswith(b"\x1f\x8b"):
        return _gunzip(raw, limit)
    for window in (32 + zlib.MAX_WBITS, -zlib.MAX_WBITS):  # with a header, then bare
        inflater = zlib.decompressobj(window)
        try:
            body = inflater.decompress(raw, limit + 1)
        except zlib.error:
            continue
        if inflater.eof or len(body) > limit or not raw:
            return body
    raise ServiceError("unusable", "Its compressed data is damaged.")


def _gunzip(raw: bytes, limit: int) -> bytes:
    """A gzip file may be several members in a row. What follows the last one is ignored."""
    body = bytearray()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(raw)) as file:
            while len(body) <= limit and (part := file.read1(limit + 1 - len(body))):
                body += part
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        if not (body and str(error).startswith("Not a gzipped file")):
            raise ServiceError("unusable", "Its compressed data is damaged.") from None
    return bytes(body)


def too_slow() -> ServiceError:
    return ServiceError("timeout", "The site took too long.")


def too_large(limit: int) -> ServiceError:
    return ServiceError("too_large", f"It is larger than {limit / 1e6:g} MB.")


def check_status(response: Response) -> None:
    status, headers = response.status, response.headers
    if headers.get("cf-mitigated") == "challenge" or "x-amzn-waf-action" in headers:
        raise ServiceError("blocked", "It is behind a bot check.")
    if status < 300:
        return
    if status in (404, 410):
        raise ServiceError("gone", f"It does not exist (HTTP {status}).")
    if status in REFUSALS:
        raise ServiceError("blocked", f"The site refused access (HTTP {status}).")
    if status == 407:
        raise ServiceError("auth", "The proxy refused the login: check its address and password.")
    if status == 429:
        raise ServiceError("rate_limit", "The site asks for fewer requests (HTTP 429).")
    if status in (408, 504):
        raise ServiceError("timeout", f"The site took too long (HTTP {status}).")
    if status >= 500:
        raise ServiceError("unreachable", f"The site is failing (HTTP {status}).")
    raise ServiceError("rejected", f"The site refused the request (HTTP {status}).")
