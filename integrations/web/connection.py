"""Connections that go only to checked addresses and end at the deadline.

These plug into httpcore, the layer under httpx. httpx's own timeouts start again with every
byte, and it would look a name up a second time, after the guard had checked it.
"""

import re
import ssl
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import httpcore

from twosource.integrations.attempts import Deadline

_SECONDS_AN_ADDRESS = 2.0  # when the host has another one to try
_MAX_HEAD_BYTES = 100_000
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_BAD_HEADER = re.compile(rb"\n(?![!#$%&'*+.^_`|~0-9A-Za-z-]+:|[ \t])[^\n]*")


class Backend(httpcore.NetworkBackend):
    def __init__(self, addresses: Callable[[str, Deadline], list[str]], deadline: Deadline) -> None:
        self._addresses = addresses
        self._deadline = deadline

    def connect_tcp(self, host: str, port: int, *_: Any, **__: Any) -> httpcore.NetworkStream:
        *first, last = self._addresses(host, self._deadline)
        for address in first:
            with suppress(httpcore.ConnectError, httpcore.ConnectTimeout):
                return self._connect(
                    address, port, min(self._deadline.require(), _SECONDS_AN_ADDRESS)
                )
        return self._connect(last, port, self._deadline.require())

    def _connect(self, address: str, port: int, seconds: float) -> httpcore.NetworkStream:
        return _Stream(httpcore.SyncBackend().connect_tcp(address, port, seconds), self._deadline)


class _Stream(httpcore.NetworkStream):
    def __init__(self, stream: httpcore.NetworkStream, deadline: Deadline) -> None:
        self._stream = stream
        self._deadline = deadline
        self._awaits_head = False

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        if self._awaits_head:
            self._awaits_head = False
            return self._read_head(max_bytes)
        return self._stream.read(max_bytes, self._deadline.require())

    def _read_head(self, max_bytes: int) -> bytes:
        """Leave out malformed header lines, as browsers do: httpcore would refuse the reply."""
        data = b""
        while len(data) < _MAX_HEAD_BYTES and (more := self.read(max_bytes)):
            seen, data = max(len(data) - 2, 0), data + more
            if end := _END_OF_HEAD.search(data, seen):
                return _BAD_HEADER.sub(b"", data[: end.start()]) + data[end.start() :]
        return data

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._awaits_head |= buffer.startswith(b"GET ")
        self._stream.write(buffer, self._deadline.require())

    def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> httpcore.NetworkStream:
        self._stream = self._stream.start_tls(
            ssl_context, server_hostname, self._deadline.require()
        )
        return self

    def close(self) -> None:
        self._stream.close()

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)
