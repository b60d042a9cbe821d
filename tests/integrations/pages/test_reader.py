import socket
from datetime import date
from types import SimpleNamespace

import pytest

from standins.network import Authority, Proxy
from standins.readers import SCAN, Readers, pdf
from standins.search import Fault, drip
from standins.web import Web, article
from standins.world import page as page_of
from twosource.integrations.errors import ServiceError
from twosource.integrations.pages.outside import Jina, TavilyExtract
from twosource.integrations.pages.reader import WebReader
from twosource.integrations.pages.routes import Routes
from twosource.integrations.wayback import Wayback
from twosource.integrations.web.fetcher import Fetcher

URL = "http://a.example/fares?zone=1"
SHELL = "<html><body><div id=app></div><noscript>Please enable JavaScript.</noscript></body></html>"
CAPTCHA = "<title>Just a moment...</title><p>Verify you are human.</p>"
CONSENT = "<h1>Before you go on</h1><p>We use cookies for advertising.</p><button>Accept</button>"
MARKDOWN = "## Fares\n\nA [ticket](/buy) costs ~~€5~~ **€3** in zone\\_1."
CAPTURES = {
    "20200105000000": article("Fares", "It costs €2."),
    "20240607000000": article("Fares", "It costs €3."),
}


@pytest.fixture
def web():
    with Web() as web:
        yield web


@pytest.fixture
def outside():
    with Readers() as outside:
        outside.rendered[URL], outside.captures[URL] = MARKDOWN, CAPTURES
        yield outside


def nowhere(host):
    raise socket.gaierror(socket.EAI_NONAME, host)


def reader(web, outside, jina=None, resolver=nowhere, videos=None, **options):
    url = outside.url
    services = [Jina(jina or f"{url}/jina", outside.key), TavilyExtract(f"{url}/tavily", None)]
    fetcher = Fetcher(web.url, resolver=resolver, **options)
    return WebReader(Routes(fetcher, services, Wayback(f"{url}/archive", f"{url}/wayback")), videos)


def failure(call, *arguments):
    with pytest.raises(ServiceError) as caught:
        call(*arguments)
    return caught.value


def test_reads_a_page_where_its_redirect_ends(web, outside):
    web.add("/old", status=301, headers={"Location": "/new"})
    web.add("/new", article("Fares", "A ticket costs €3 & up.", published="2025-03-04"))
    web.add("/bare", "No title here.", content_type="text/plain")
    page = reader(web, outside).read("http://a.example/old", 20)
    assert reader(web, outside).read("http://a.example/bare", 5).title == "a.example"
    assert (page.url, page.title) == ("http://a.example/new", "Fares")
    assert (page.published, page.text) == (date(2025, 3, 4), "# Fares\nA ticket costs €3 & up.")
    assert not outside.requests


@pytest.mark.parametrize("direct", [{"body": SHELL}, {"status": 502}])
def test_jina_reads_what_direct_cannot(web, outside, direct):
    web.add(URL, **direct)
    page = reader(web, outside).read(URL, 20)
    assert (page.url, page.title) == (URL, "Rendered")
    assert page.text == "# Fares\nA ticket costs €3 in zone_1."
    assert outside.requests == [("jina", URL)]


@pytest.mark.parametrize("status", [401, 402, 429, 503, 200])
def test_a_route_that_says_no_rests(web, outside, status):
    web.add(URL, SHELL)
    outside.faults["jina"] = Fault(status)
    pages = reader(web, outside)
    assert [pages.read(URL, 20).title for _ in range(2)] == ["Fares", "Fares"]
    assert outside.asked() == ["jina", "tavily", "tavily"]


def test_a_route_that_is_closed_or_hangs_leaves_time_for_the_next(web, outside):
    web.add(URL, SHELL)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        pages = reader(web, outside, jina=f"http://127.0.0.1:{closed.getsockname()[1]}")
        assert "€3" in pages.read(URL, 20).text
    outside.faults["jina"] = Fault(200, drip=True)
    assert "€3" in reader(web, outside).read(URL, 2).text
    assert outside.asked() == ["tavily", "jina", "tavily"]


def test_an_error_page_from_jina_is_not_the_page(web, outside):
    web.add(URL, SHELL)
    outside.warnings[URL] = "Target URL returned error 404: Not Found"
    outside.faults["tavily"] = Fault(432)
    assert "JavaScript" in str(failure(reader(web, outside).read, URL, 20))


@pytest.mark.parametrize("direct", [SHELL, CAPTCHA])
def test_a_site_that_refuses_one_reader_by_status_is_not_tried_with_another(web, outside, direct):
    web.add(URL, direct)
    outside.warnings[URL] = "Target URL returned error 403"
    assert failure(reader(web, outside).read, URL, 20).cause == "blocked"
    assert outside.asked() == ["jina"]


@pytest.mark.parametrize("wall", [CAPTCHA, CONSENT])
def test_after_a_wall_the_next_route_gets_the_url_that_was_asked_for(web, outside, wall):
    web.add(URL, status=302, headers={"Location": "http://b.example/wall?access_token=1"})
    web.add("http://b.example/wall?access_token=1", wall)
    page = reader(web, outside).read(URL, 20)
    assert (page.url, page.text) == (URL, "# Fares\nA ticket costs €3 in zone_1.")
    assert outside.requests == [("jina", URL)]
    assert reader(web, outside).read_snapshot(URL, None, 20).snapshot == date(2024, 6, 7)


def test_a_captcha_on_every_route_is_named_and_never_read(web, outside):
    web.add(URL, CAPTCHA)
    outside.warnings[URL], outside.rendered[URL] = (
        "maybe requiring CAPTCHA",
        "Verify you are human.",
    )
    assert "bot check" in str(failure(reader(web, outside).read, URL, 20))
    assert outside.asked() == ["jina", "tavily"]


def test_a_soft_404_goes_to_the_archive(web, outside):
    for url in (URL, "http://a.example/never"):
        web.add(url, status=302, headers={"Location": "/missing"})
    web.add("/missing", "<h1>Page not found</h1><p>Try the search box.</p>")
    assert reader(web, outside).read(URL, 20).snapshot == date(2024, 6, 7)
    assert outside.asked() == ["archive", "wayback"]
    assert failure(reader(web, outside).read, "http://a.example/never", 20).cause == "gone"


def test_stripping_comes_last_and_keeps_hidden_text_out(web, outside):
    text = "A ticket costs €3 on every line of the network. " * 12
    web.add("/odd", f"<html><body><footer><p>{text}</p><p hidden>Unseen</p></footer></body></html>")
    assert reader(web, outside).read("http://a.example/odd", 20).text == text.strip()
    assert outside.asked() == ["jina", "tavily"]


@pytest.mark.parametrize(
    ("cause", "url", "reply"),
    [
        ("robots", "/robots.txt", {"body": "User-agent: *\nDisallow: /"}),
        ("robots", "/robots.txt", {"status": 503}),
        ("blocked", URL, {"status": 401}),
        ("blocked", URL, {"status": 503, "headers": {"cf-mitigated": "challenge"}}),
        ("blocked", URL, {"status": 403, "body": CAPTCHA}),
        ("blocked", URL, {"status": 302, "headers": {"Location": "/login"}}),
    ],
)
def test_no_route_gets_round_robots_a_login_or_a_refusing_status(web, outside, cause, url, reply):
    web.add(URL, SHELL)
    web.add("/login", CAPTCHA)
    web.add(url, **reply)
    assert failure(reader(web, outside).read, URL, 20).cause == cause
    assert failure(reader(web, outside).read_snapshot, URL, None, 20).cause == cause
    assert not outside.requests


@pytest.mark.parametrize("reply", [{"body": SHELL}, {"status": 404}, {"status": 500}])
def test_a_private_url_goes_to_no_outside_route(web, outside, reply):
    for path in ("/x", "/x?access_token=1", "/x?a=1&X-Amz-Signature=2"):
        web.add(path, **reply)
    intranet = {"allow_private": True, "resolver": lambda host: ["127.0.0.1"]}
    for url, options in [
        (f"{web.url}/x", {}),
        (f"{web.url}/x", {"allow_private": True}),
        ("http://wiki.a.example/x", intranet),
        ("http://wiki.a.example/x", {"allow_private": True}),
        ("http://wiki/x", {}),
        ("http://wiki.corp/x", {}),
        ("http://me:word@a.example/x", {}),
        ("http://a.example/x?access_token=1", {}),
        ("http://a.example/x?a=1&X-Amz-Signature=2", {}),
    ]:
        pages = reader(web, outside, **options)
        failure(pages.read, url, 20)
        assert failure(pages.read_snapshot, url, None, 20).cause == "private"
    assert not outside.requests


def test_a_dead_page_is_read_as_a_dated_snapshot(web, outside):
    page = reader(web, outside).read(URL, 20)
    assert page.url == f"{outside.url}/wayback/web/20240607000000/{URL}"
    assert (page.snapshot, page.text) == (date(2024, 6, 7), "# Fares\nIt costs €3.")
    assert outside.asked() == ["archive", "wayback"]
    assert "404" in str(failure(reader(web, outside).read, "http://a.example/never", 5))


def test_reads_the_snapshot_nearest_a_day_or_a_link(web, outside):
    pages = reader(web, outside)
    by_day = pages.read_snapshot(URL, date(2021, 1, 1), 20)
    by_link = pages.read(f"{outside.url}/wayback/web/20190101000000/{URL}", 5)
    assert (by_day.url, by_day.snapshot) == (by_link.url, date(2020, 1, 5))
    assert "€2" in by_day.text
    assert "no copy" in str(failure(pages.read_snapshot, "http://a.example/never", None, 5))


def test_a_pdf_is_known_by_content_and_may_be_larger_than_a_page(web, outside):
    web.add("/report", pdf(*["A page of the report."] * 10))
    web.add("/scan", pdf(SCAN))
    page = reader(web, outside, max_bytes=1000).read("http://a.example/report", 20)
    assert (page.kind, page.title, page.text.count("# [page")) == ("pdf", "report", 10)
    assert "scanned" in str(failure(reader(web, outside).read, "http://a.example/scan", 5))
    assert not outside.requests


def test_a_video_goes_to_the_video_reader(web, outside):
    class Videos:
        def read(self, url, timeout):
            return page_of("# [0:00]\nHello.", url)

    web.add(URL, article("Fares", "It costs €3."))
    pages = reader(web, outside, videos=Videos())
    assert "Hello" in pages.read("https://youtu.be/abcdefghijk", 5).text
    assert not web.requests
    assert "€3" in pages.read(URL, 20).text


def test_a_dripping_page_is_dropped_at_the_deadline(web, outside):
    web.handle(URL, drip)
    assert failure(reader(web, outside).read, URL, 0.3).cause == "timeout"


def test_a_short_page_with_a_captcha_in_its_form_is_read(web, outside):
    web.add(URL, SHELL)
    outside.warnings[URL] = "This page maybe requiring CAPTCHA"
    outside.rendered[URL] = "Write to us at 4 Mill Lane. This site is protected by reCAPTCHA."
    assert "4 Mill Lane" in reader(web, outside).read(URL, 20).text


@pytest.mark.parametrize("trouble", ["says none", "fails"])
def test_the_index_is_asked_when_the_availability_api_has_nothing(web, outside, trouble):
    outside.unlisted.add(URL)
    if trouble == "fails":
        outside.faults["archive"] = Fault(503)
    pages = reader(web, outside)
    assert pages.read(URL, 20).snapshot == date(2024, 6, 7)
    days = [pages.read_snapshot(URL, date(year, 1, 1), 20).snapshot for year in (2019, 2021, 2024)]
    assert [day.year for day in days] == [2020, 2020, 2024]


def test_a_site_without_its_intermediate_certificate_goes_to_jina(outside, tmp_path, monkeypatch):
    root, site = Authority(tmp_path), Web()
    site.ssl_context = Authority(tmp_path, "Intermediate", root).server_context("a.example")
    monkeypatch.setenv("SSL_CERT_FILE", str(root.file))
    allowed, disallowed = "https://a.example/open", "https://a.example/closed"
    outside.rendered |= {allowed: MARKDOWN, disallowed: MARKDOWN}
    outside.disallowed.add(disallowed)
    with site, Proxy({443: site.port}) as proxy:
        pages = reader(SimpleNamespace(url=proxy.socks), outside)
        assert "€3" in pages.read(allowed, 20).text
        assert "SSL_CERT_FILE" in str(failure(pages.read, disallowed, 20))
    assert "tavily" not in outside.asked()
