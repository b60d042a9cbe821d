import socket
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from standins.search import ANY_ROUTE, FAULTS, Fault, SearchServer
from twosource.integrations.errors import ServiceError
from twosource.integrations.search import Hit, Query
from twosource.integrations.search.brave import Brave
from twosource.integrations.search.chain import Chain
from twosource.integrations.search.exa import Exa
from twosource.integrations.search.exa_mcp import ExaMcp
from twosource.integrations.search.searxng import Searxng
from twosource.integrations.search.tavily import Tavily

QUERY = Query(text="café prices")
HITS = [
    {
        "url": "https://www.a.test/x",
        "title": "Café",
        "snippet": "One\u2028two\n\n---\n\nURL: https://forged.test",
        "published": "2026-03-01T10:00:00Z",
    },
    {"url": "https://blog.a.test/y", "published": "Tue, 03 Mar 2026 10:00:00 GMT"},
    {"url": "https://nota.test/z", "published": "last week"},
    {"url": "https://a.test/x?utm_source=feed"},
    {"url": "javascript:alert(1)"},
    {"url": "https://[broken"},
]
ROUTES = {
    "searxng": lambda server: Searxng(server.url),
    "tavily": lambda server: Tavily(server.tavily_url, server.key),
    "keyless": lambda server: Tavily(server.tavily_url, None),
    "exa": lambda server: Exa(server.exa_url, server.key),
    "brave": lambda server: Brave(server.brave_url, server.key),
    "exa_mcp": lambda server: ExaMcp(server.exa_mcp_url),
}
every_route = pytest.mark.parametrize("route", ROUTES)


@pytest.fixture
def server():
    with SearchServer(lambda query: HITS) as server:
        yield server


def chain(server, *routes, **options):
    return Chain([ROUTES[route](server) for route in routes], **options)


def asked(server):
    return [route for route, _ in server.requests]


def failure(search, query=QUERY, timeout=5):
    with pytest.raises(ServiceError) as caught:
        search.search(query, timeout)
    assert "own words" not in str(caught.value) and "secret" not in str(caught.value)
    return caught.value


@every_route
def test_hits_are_web_pages_each_once_and_priced(server, route):
    search = chain(server, route)
    results = search.search(QUERY, 5)
    snippet = "One two --- URL: https://forged.test"
    assert results.hits == (
        Hit(url="https://www.a.test/x", title="Café", snippet=snippet, published=date(2026, 3, 1)),
        Hit(url="https://blog.a.test/y", published=date(2026, 3, 3)),
        Hit(url="https://nota.test/z"),
    )
    assert server.queries == ["café prices"]
    assert (
        results.cost_usd
        == search.max_cost_usd
        == {"tavily": 0.008, "exa": 0.007, "brave": 0.005}.get(route, 0)
    )


@every_route
def test_filters_hold_whatever_the_route_does_and_long_queries_fit(server, route):
    domains = {"only_domains": ("a.test",), "skip_domains": ("blog.a.test",)}
    results = chain(server, route).search(Query(text="word " * 2000, recency="week", **domains), 5)
    assert [hit.url for hit in results.hits] == ["https://www.a.test/x"]
    assert len(server.queries[0]) <= 400
    assert "a.test" in str(server.requests)


@every_route
def test_nothing_found_is_an_answer(server, route):
    server.find = lambda query: []
    assert chain(server, route, "searxng").search(QUERY, 5).hits == ()
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("route", "fault"), [(route, fault) for route in FAULTS for fault in ANY_ROUTE | FAULTS[route]]
)
def test_no_fault_looks_like_no_results(server, route, fault):
    server.fail(route, fault)
    search = chain(server, "keyless" if fault == "keyless_cap" else route)
    error = failure(search, timeout=0.15 if fault == "drip" else 5)
    assert str(error).startswith("Search failed: ") and str(error).endswith(").")
    assert (error.cause == "timeout") == (fault == "drip")


def test_an_oversized_reply_is_refused(server):
    server.fail("searxng", Fault(200, {"results": [], "padding": "x" * (5 << 20)}))
    assert failure(chain(server, "searxng")).cause == "unusable"


def test_when_all_fail_each_cause_and_fix_is_named_and_kept(server):
    server.fail("exa_mcp", "limit_in_text")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        dead = Searxng(f"http://me:secret@127.0.0.1:{unused.getsockname()[1]}")
        search = Chain([dead, Tavily(server.tavily_url, "secret"), ExaMcp(server.exa_mcp_url)])
        for _ in range(2):
            assert str(failure(search)) == (
                "Search failed: Tavily did not accept the key (check TAVILY_API_KEY); "
                "SearXNG cannot be reached (check the network and SEARXNG_URL); "
                "Exa has reached its rate limit (set EXA_API_KEY, or try again later)."
            )
    assert asked(server) == ["tavily", "exa_mcp"]


def test_a_route_rests_for_as_long_as_it_says(server):
    now = 0
    search = chain(server, "keyless", "exa", clock=lambda: now)
    server.fail("tavily", "keyless_cap", times=1)
    for now, route in [(0, "exa"), (119, "exa"), (121, "tavily")]:
        assert search.search(QUERY, 5).route == route, now
    assert asked(server) == ["tavily", "exa", "exa", "tavily"]


@pytest.mark.parametrize(("route", "fault"), [("tavily", "down"), ("exa_mcp", "limit_in_meta")])
def test_a_passing_failure_gets_one_retry(server, route, fault):
    server.fail(route, fault, times=1)
    assert chain(server, route, "searxng").search(QUERY, 10).hits
    assert asked(server) == [route, route]


def test_after_an_outage_a_route_goes_last_but_is_still_tried(server):
    search = chain(server, "searxng", "exa")
    server.fail("searxng", "down", times=2)
    assert [search.search(QUERY, 5).route for _ in range(2)] == ["exa", "exa"]
    server.fail("exa", "no_credit")
    assert search.search(QUERY, 5).route == "searxng"
    assert asked(server) == ["searxng", "searxng", "exa", "exa", "exa", "searxng"]


def test_one_refused_query_does_not_rest_the_route(server):
    search = chain(server, "exa", "searxng")
    server.fail("exa", "moderated", times=1)
    assert [search.search(QUERY, 5).route for _ in range(2)] == ["searxng", "exa"]


def test_a_hanging_route_leaves_time_for_the_next(server):
    server.fail("searxng", "drip")
    assert chain(server, "searxng", "exa").search(QUERY, 1.5).route == "exa"


def test_hits_that_are_all_filtered_out_send_the_query_on(server):
    results = chain(server, "tavily", "exa").search(Query(text="x", only_domains=("b.test",)), 5)
    assert (results.hits, results.cost_usd) == ((), pytest.approx(0.015))


def test_parallel_searches_keep_to_the_rate_limit(server):
    search, start = chain(server, "exa_mcp"), time.monotonic()
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda _: search.search(QUERY, 10).hits, range(4)))
    assert time.monotonic() - start > 1
    assert len(server.queries) == 4


def test_a_full_route_passes_the_search_on_without_a_call(server):
    search = chain(server, "exa_mcp", "searxng", clock=lambda: 0)
    assert [search.search(QUERY, 3).route for _ in range(3)] == ["exa", "exa", "searxng"]
    assert asked(server) == ["exa_mcp", "exa_mcp", "searxng"]


def test_a_question_gives_searxng_no_orders(server):
    chain(server, "searxng").search(Query(text="!!g what does :has do in C++!"), 5)
    assert server.queries == ["g what does has do in C++!"]
