"""Connections that go only to checked addresses and end at the deadline.

These plug into httpcore, the layer under httpx. httpx's own timeouts start again with every
byte, and it would look a name up a second time, after the guard had checked it.
"""

import ssl
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import httpcore

from twosource.integrations.web.deadline import Deadline

_SECONDS_AN_ADDRESS = 2.0  # when the host has another one to try


class Backend(httpcore.NetworkBackend):
    def __init__(self, addresses: Callable[[str, Deadline], list[str]], deadline: Deadline) -> None:
        self._addresses = addresses
        self._deadline = deadline

    def connect_tcp(self, host: str, port: int, *_: Any, **__: Any) -> httpcore.NetworkStream:
        *first, last = self._addresses(host, self._deadline)
        for address in first:
            with suppress(httpcore.ConnectError, httpcore.ConnectTimeout):
                return self._connect(address, port, min(self._deadline.left(), _SECONDS_AN_ADDRESS))
        return self._connect(last, port, self._deadline.left())

    def _connect(self, address: str, port: int, seconds: float) -> httpcore.NetworkStream:
        return _Stream(httpcore.SyncBackend().connect_tcp(address, port, seconds), self._deadline)


class _Stream(httpcore.NetworkStream):
    def __init__(self, stream: httpcore.NetworkStream, deadline: Deadline) -> None:
        self._stream = stream
        self._deadline = deadline

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._stream.read(max_bytes, self._deadline.left())

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._stream.write(buffer, self._deadline.left())

    def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> httpcore.NetworkStream:
        self._stream = self._stream.start_tls(ssl_context, server_hostname, self._deadline.left())
        return self

    def close(self) -> None:
        self._stream.close()

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)
