"""What a server sent, read within a size limit, and what its status means."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass

import httpx

from twosource.integrations.errors import ServiceError


@dataclass(frozen=True)
class Response:
    url: str  # after redirects
    status: int
    headers: httpx.Headers
    body: bytes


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
    for window in (32 + zlib.MAX_WBITS, -zlib.MAX_WBITS):  # with a header, then bare
        inflater = zlib.decompressobj(window)
        try:
            body = inflater.decompress(raw, limit + 1)
        except zlib.error:
            continue
        if inflater.eof or len(body) > limit or not raw:
            return body
    raise ServiceError("unusable", "Its compressed data is damaged.")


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
    if status in (401, 402, 403, 451, 999):
        raise ServiceError("blocked", f"The site refused access (HTTP {status}).")
    if status == 407:
        raise ServiceError("auth", "The proxy refused the login: check TWOSOURCE_PROXY.")
    if status == 429:
        raise ServiceError("rate_limit", "The site asks for fewer requests (HTTP 429).")
    if status in (408, 504):
        raise ServiceError("timeout", f"The site took too long (HTTP {status}).")
    if status >= 500:
        raise ServiceError("unreachable", f"The site is failing (HTTP {status}).")
    raise ServiceError("rejected", f"The site refused the request (HTTP {status}).")
