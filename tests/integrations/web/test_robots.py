from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from standins.web import Web
from twosource.integrations.attempts import Deadline
from twosource.integrations.errors import ServiceError
from twosource.integrations.web.fetcher import Fetcher
from twosource.integrations.web.response import Response
from twosource.integrations.web.robots import Robots

URL = "http://a.example/x"


@pytest.fixture
def web():
    with Web() as server:
        server.add("/x", "page")
        yield server


def outcome(fetcher, url=URL):
    try:
        return fetcher.get(url, 5).body.decode()
    except ServiceError as error:
        return error.cause


@pytest.mark.parametrize(
    ("rules", "status", "expected"),
    [
        ("\ufeffUser-agent: *\nDisallow: /x", 200, "robots"),
        ("User-agent: *\nDisallow: /\nAllow: /x", 200, "page"),
        ("User-agent: TwoSource\nDisallow: /\n\nUser-agent: *\nAllow: /", 200, "robots"),
        ("User-agent: *\nDisallow: /", 403, "page"),
        ("", 503, "robots"),
        pytest.param("User-agent: *\nDisallow: /x\n" + "#" * 600_000, 200, "robots", id="huge"),
    ],
)
def test_rules_decide_before_the_page_is_asked_for(web, rules, status, expected):
    web.add("/robots.txt", rules, status=status)
    assert outcome(Fetcher(web.url)) == expected
    assert (URL in [request.url for request in web.requests]) == (expected == "page")


def test_the_target_of_a_redirect_is_checked(web):
    web.add(URL, status=301, headers={"Location": "http://b.example/x"})
    web.add("http://b.example/robots.txt", "User-agent: *\nDisallow: /")
    assert outcome(Fetcher(web.url)) == "robots"


def test_concurrent_callers_share_one_fetch(web):
    web.add("/robots.txt", "", delay=0.1)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(outcome, [Fetcher(web.url)] * 3)) == ["page"] * 3
    assert sum(request.url.endswith("robots.txt") for request in web.requests) == 1


def test_a_crawl_delay_past_the_deadline_fails_at_once(web):
    web.add("/robots.txt", "User-agent: *\nCrawl-delay: 60")
    fetcher = Fetcher(web.url)
    assert [outcome(fetcher), outcome(fetcher)] == ["page", "rate_limit"]


def test_the_cache_is_bounded_in_size_and_age():
    now, fetched = 0, []
    robots = Robots(max_sites=2, clock=lambda: now)

    def fetch(url):
        fetched.append(url.host)
        return Response(str(url), 404, httpx.Headers(), b"")

    for host in "aabca":
        robots.check(httpx.URL(f"http://{host}/"), fetch, Deadline(5))
    now = 24 * 3600
    robots.check(httpx.URL("http://a/"), fetch, Deadline(5))
    assert "".join(fetched) == "abcaa"
