import asyncio
import gzip
import socket
import threading
import time
import tracemalloc
import zlib

import pytest
from aiohttp.web import StreamResponse

from tests.standins.web import Web
from twosource.integrations.errors import ServiceError
from twosource.integrations.web.fetcher import Fetcher
from twosource.integrations.web.pacing import Pacer

URL = "http://a.example/x"


@pytest.fixture
def web():
    with Web() as server:
        yield server


def cause(fetcher, url=URL, timeout=5):
    with pytest.raises(ServiceError) as caught:
        fetcher.get(url, timeout)
    return caught.value.cause


def test_follows_redirects_honestly_and_without_cookies(web):
    web.add(URL, status=302, headers={"Location": "//b.example/ü", "Set-Cookie": "id=1"})
    web.add("http://b.example/ü", "here")
    response = Fetcher(web.url).get("http://me:secret@a.example/x#top", 5)
    assert (response.url, response.body) == ("http://b.example/%C3%BC", b"here")
    for request in web.requests:
        assert request.headers["User-Agent"].startswith("twosource/")
        assert "Cookie" not in request.headers and "Authorization" not in request.headers


@pytest.mark.parametrize("path", ["/x", "/robots.txt"])
def test_a_redirect_to_a_private_address_is_refused(web, path):
    web.add(path, status=302, headers={"Location": f"{web.url}/secret"})
    assert cause(Fetcher(web.url)) == "private"
    assert not any("secret" in request.url for request in web.requests)


def test_a_name_that_resolves_privately_is_never_connected_to(web):
    fetcher = Fetcher(resolver=lambda host: ["127.0.0.1"])
    assert cause(fetcher, f"http://a.example:{web.port}/") == "private"
    assert web.requests == []


def test_connects_to_the_address_that_was_looked_up(web):
    web.add("/x", "pinned")
    fetcher = Fetcher(allow_private=True, resolver=lambda host: ["127.0.0.1"])
    assert fetcher.get(f"http://a.example:{web.port}/x", 5).body == b"pinned"
    assert web.requests[-1].headers["Host"] == f"a.example:{web.port}"


def test_an_unknown_host_is_gone():
    def resolver(host):
        raise socket.gaierror(socket.EAI_NONAME, "unknown")

    assert cause(Fetcher(resolver=resolver)) == "gone"


@pytest.mark.parametrize(
    ("status", "headers", "expected"),
    [
        (410, {}, "gone"),
        (403, {}, "blocked"),
        (503, {"cf-mitigated": "challenge"}, "blocked"),
        (429, {}, "rate_limit"),
        (500, {}, "unreachable"),
        (302, {"Location": "/x"}, "unusable"),
        (302, {"Location": "file:///x"}, "rejected"),
        (302, {"Location": "http://["}, "rejected"),
        (200, {"Content-Encoding": "gzip"}, "unusable"),
        (200, {"Content-Encoding": "gzip, gzip"}, "unusable"),
    ],
)
def test_failures_have_causes(web, status, headers, expected):
    web.add(URL, "text", status=status, headers=headers)
    assert cause(Fetcher(web.url)) == expected


@pytest.mark.parametrize("part", ["headers", "body"])
def test_dripping_ends_at_the_deadline(web, part):
    async def drip(request):
        if part == "body":
            await StreamResponse().prepare(request)
        else:
            request.transport.write(b"HTTP/1.1 200 OK\r\n")
        for _ in range(200):
            request.transport.write(b"1\r\nx\r\n" if part == "body" else b"X: y\r\n")
            await asyncio.sleep(0.02)

    web.handle(URL, drip)
    started = time.monotonic()
    assert cause(Fetcher(web.url), timeout=0.4) == "timeout"
    assert time.monotonic() - started < 2


def test_a_slow_look_up_ends_at_the_deadline():
    release = threading.Event()
    assert cause(Fetcher(resolver=lambda host: release.wait(5) and []), timeout=0.2) == "timeout"
    release.set()


@pytest.mark.parametrize(
    ("encoding", "pack"),
    [("", bytes), ("gzip", gzip.compress), ("deflate", lambda b: zlib.compress(b, wbits=-15))],
)
def test_the_size_limit_counts_decompressed_bytes(web, encoding, pack):
    fetcher = Fetcher(web.url, max_bytes=1000)
    web.add(URL, pack(b"x" * 1000), headers={"Content-Encoding": encoding})
    assert fetcher.get(URL, 5).body == b"x" * 1000
    web.add(URL, pack(b"x" * 1001), headers={"Content-Encoding": encoding})
    assert cause(fetcher) == "too_large"


def test_a_compression_bomb_is_never_inflated(web):
    web.add(URL, gzip.compress(bytes(40_000_000)), headers={"Content-Encoding": "gzip"})
    web.add("/warm", "Loads what the first fetch loads.")
    fetcher = Fetcher(web.url, max_bytes=100_000)
    fetcher.get("http://a.example/warm", 5)
    tracemalloc.start()
    try:
        assert cause(fetcher) == "too_large"
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


def test_pacing_lets_a_few_pages_through_at_once():
    pacer = Pacer(clock=lambda: 0)
    waits = [pacer.reserve(f"http://{n}.a.example/", 0, 10) for n in "abcdef"]
    assert waits == [0, 0, 0, 0, 0.5, 1]
    assert pacer.reserve("http://b.example/", 0, 10) == 0


def test_a_turn_past_the_deadline_is_not_taken():
    pacer = Pacer(clock=lambda: 0)
    assert pacer.reserve(URL, 5, 10) == 0
    with pytest.raises(ServiceError):
        pacer.reserve(URL, 5, 3)
    assert pacer.reserve(URL, 5, 10) == 5
