import asyncio
import gzip
import socket
import threading
import tracemalloc
import zlib

import pytest
from aiohttp.web import Response, StreamResponse

from standins.network import Authority, Proxy
from standins.web import Web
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


def test_follows_redirects_honestly_and_keeps_cookies_to_their_site(web):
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
    finished = []

    async def drip(request):
        if part == "body":
            await StreamResponse().prepare(request)
        else:
            request.transport.write(b"HTTP/1.1 200 OK\r\n")
        for _ in range(200):
            request.transport.write(b"1\r\nx\r\n" if part == "body" else b"X: y\r\n")
            await asyncio.sleep(0.02)
        finished.append(part)

    web.handle(URL, drip)
    assert cause(Fetcher(web.url), timeout=0.4) == "timeout"
    assert not finished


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


def local(**options):
    return Fetcher(allow_private=True, resolver=lambda host: ["127.0.0.1"], **options)


def nowhere(host):
    raise socket.gaierror(socket.EAI_NONAME, host)


@pytest.fixture
def secure(tmp_path, monkeypatch):
    """A site at a.example whose certificate is from a company's authority, which is trusted."""
    authority, web = Authority(tmp_path), Web()
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
    web.ssl_context = authority.server_context("a.example")
    with web:
        web.add("/x", "page")
        yield web


def test_the_user_agent_has_the_contact_and_wikimedias_refusal_asks_for_one(web):
    web.add("/x", status=403)
    with pytest.raises(ServiceError, match="TWOSOURCE_CONTACT"):
        Fetcher(web.url).get("http://de.wikipedia.org/x", 5)
    with pytest.raises(ServiceError, match="403"):
        Fetcher(web.url, contact="ann@a.example").get("http://de.wikipedia.org/x", 5)
    assert web.requests[-1].headers["User-Agent"].endswith(" (ann@a.example)")


@pytest.mark.parametrize(("name", "kind"), [("HTTPS_PROXY", "http"), ("ALL_PROXY", "socks")])
def test_pages_go_through_the_environments_proxy_without_dns(secure, monkeypatch, name, kind):
    with Proxy({443: secure.port}) as proxy:
        monkeypatch.setenv(name, getattr(proxy, kind))
        assert Fetcher(resolver=nowhere).get("https://a.example/x", 5).body == b"page"
        monkeypatch.setenv("NO_PROXY", "a.example")
        assert cause(Fetcher(resolver=nowhere), "https://a.example/x") == "gone"
    assert set(proxy.asked) == {("a.example", 443)}


def test_the_environments_proxy_is_no_way_into_a_private_network(web, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", web.url)
    assert cause(Fetcher(resolver=lambda host: ["127.0.0.1"])) == "private"
    assert cause(Fetcher(resolver=nowhere), "http://wiki.corp/") == "private"
    assert web.requests == []


def test_a_proxy_that_is_wrong_is_not_taken_for_a_dead_page(web):
    assert cause(Fetcher("http://proxy.example", resolver=nowhere)) == "unreachable"
    assert cause(Fetcher(web.url.replace("http", "socks5")), timeout=1) in (
        "unreachable",
        "timeout",
    )


def test_a_host_may_end_in_a_dot(secure):
    assert local().get(f"https://a.example.:{secure.port}/x", 5).body == b"page"


def test_a_cookie_comes_back_within_one_fetch_only(web):
    async def gate(request):
        if request.cookies.get("seen"):
            return Response(text="page")
        return Response(status=302, headers={"Location": "/x", "Set-Cookie": "seen=1; Path=/"})

    web.handle(URL, gate)
    fetcher = Fetcher(web.url)
    assert [fetcher.get(URL, 5).body for _ in range(2)] == [b"page"] * 2
    assert [r.headers.get("Cookie") for r in web.requests[1:]] == [None, "seen=1"] * 2


@pytest.mark.parametrize("tail", [b"", b"\n<!-- cached -->"])
def test_every_member_of_a_gzip_body_is_read(web, tail):
    body = gzip.compress(b"one ") + gzip.compress(b"two")
    web.add(URL, body + tail, headers={"Content-Encoding": "gzip"})
    assert Fetcher(web.url).get(URL, 5).body == b"one two"
    web.add(URL, body[:-12], headers={"Content-Encoding": "gzip"})
    assert cause(Fetcher(web.url)) == "unusable"


@pytest.mark.parametrize(
    "head",
    [
        b"200 OK\r\nX Frame Options: deny\r\nContent-Length: 4\r\nno colon",
        b"302 Found\r\nLocation: /y\r\nLocation: /y\r\nContent-Length: 4",
    ],
)
def test_headers_that_browsers_forgive(web, head):
    async def sloppy(request):
        request.transport.write(b"HTTP/1.1 " + head + b"\r\n\r\npage")
        request.transport.close()
        return Response()

    web.handle(URL, sloppy)
    web.add("/y", "page")
    assert Fetcher(web.url).get(URL, 5).body == b"page"


def test_a_kept_connection_that_is_dropped_is_made_again(web):
    async def one_request_a_connection(request):
        if request.transport in served:
            request.transport.close()
        served.append(request.transport)
        return Response(text="page")

    served = []
    for path in ("/robots.txt", "/x"):
        web.handle(path, one_request_a_connection)
    assert local().get(f"http://a.example:{web.port}/x", 5).body == b"page"
    assert len(served) == 3
