import json
import sys
from contextlib import closing

import pytest
from aiohttp.web import json_response

from standins.web import Web
from twosource.integrations.errors import ServiceError
from twosource.integrations.pages.pool import Pool
from twosource.integrations.structured import DataReader
from twosource.integrations.web.fetcher import Fetcher

SITE = "http://a.example"


class Site(Web):
    """Finds a handler by path alone, whatever the query."""

    async def _serve(self, request):
        handler = self._handlers.get(request.path)
        return await handler(request) if handler else await super()._serve(request)


@pytest.fixture
def site():
    with Site() as site:
        yield site


def lines(site, path, timeout=5, **options):
    return DataReader(Fetcher(site.url)).read(SITE + path, timeout, **options).text.split("\n")


def serve(site, path, reply):
    async def handler(request):
        return reply(request.query)

    site.handle(path, handler)


def script(value, attributes='type="application/ld+json"'):
    return f"<script {attributes}>{json.dumps(value)}</script>"


def test_a_value_stands_with_its_owner_and_as_written(site):
    site.add(
        "/p",
        '<title>Plans</title><script type="application/ld+json">{broken</script>'
        '<script type="application/ld+json">{"@type": "Product", "name": "Pro", "image": "a.png",'
        ' "offers": {"price": 49.90, "availability": "https://schema.org/InStock"}}</script>'
        "<h2>Seats</h2><table><tr><th>Plan<th>Seats<tr><td>Pro<td>5<tr hidden><td>Old<td>9</table>",
    )
    page = DataReader(Fetcher(site.url)).read(f"{SITE}/p#data", 5)
    assert (page.url, page.kind, page.title) == (f"{SITE}/p#data", "data", "Plans")
    assert page.text.split("\n") == [
        "- Product Pro: offers.price: 49.90; offers.availability: InStock",
        "# Seats",
        "| Plan | Seats |",
        "| Pro | 5 |",
    ]


PLANS = {"plans": [{"name": "Pro", "price": 49, "className": "x"}, {"name": "Max", "price": 99}]}
NUXT = [["Reactive", 1], {"plans": 2, "self": 1}, [3, 6], {"name": 4, "price": 5}, "Pro", 49]


@pytest.mark.parametrize(
    "html",
    [
        script({"props": {"pageProps": PLANS}}, 'id="__NEXT_DATA__" type="application/json"'),
        script([*NUXT, {"name": 7, "price": 8}, "Max", 99], 'id=__NUXT_DATA__ type="text/json"'),
        f"<script>window.__INITIAL_STATE__ = {json.dumps(PLANS)}; go()</script>",
        f"<script>window.__PRELOADED_STATE__=JSON.parse({json.dumps(json.dumps(PLANS))})</script>",
    ],
)
def test_framework_state(site, html):
    site.add("/p", html)
    assert lines(site, "/p") == ["- Data > plans Pro: price: 49", "- Data > plans Max: price: 99"]


def test_apollo_references_are_followed_even_in_a_circle(site):
    state = {
        "Plan:1": {"__typename": "Plan", "name": "Pro", "seats": 5, "cost": {"__ref": "Cost:1"}},
        "Cost:1": {"amount": 49, "plan": {"__ref": "Plan:1"}},
    }
    site.add("/p", f"<script>window.__APOLLO_STATE__={json.dumps(state)}</script>")
    assert any(line.endswith("Pro: seats: 5; cost.amount: 49") for line in lines(site, "/p"))


def test_a_long_record_repeats_its_name(site):
    about = " ".join(f"Room {n} has many seats." for n in range(60))
    record = {"name": "Pro", "about": about, "note": "a\n# b \ud83d"}
    site.add("/p", script(record))
    found = lines(site, "/p")
    assert all(line.startswith("- Pro: ") and len(line) <= 400 for line in found)
    assert "".join(found).count("has many seats.") == 60
    assert found[-1].endswith("note: a # b ?")


def test_csv_keeps_every_cell(site):
    site.add("/t.csv", 'id;town;n;n\n7;"Old\nPort";1,5;2;x\n', content_type="text/plain")
    assert lines(site, "/t.csv") == [
        "- Row 1 (Old Port): id: 7; town: Old Port; n: 1,5; n column 4: 2; column 5: x"
    ]


def test_ckan_says_where_it_stopped(site):
    def reply(query):
        start = int(query.get("offset", 0))
        rows = [{"n": n} for n in range(5)[start : start + 2]]
        return json_response({"success": True, "result": {"records": rows, "total": 5}})

    path = "/api/3/action/datastore_search"
    serve(site, path, reply)
    assert lines(site, path) == [f"- Row {n + 1}: n: {n}" for n in range(5)]
    assert lines(site, path, max_pages=2)[0] == (
        f"Stopped before the end, after 4 of 5 records. Next: {SITE}{path}?offset=4"
    )


def test_socrata_is_paged_in_a_fixed_order(site):
    def reply(query):
        assert query["$order"] == ":id"
        start = int(query.get("$offset", 0))
        return json_response([{"n": n} for n in range(3)[start : start + int(query["$limit"])]])

    serve(site, "/resource/abcd-1234.json", reply)
    assert lines(site, "/resource/abcd-1234.json?$limit=2")[2:] == ["- Row 3: n: 2"]


@pytest.mark.parametrize("total", [2, 3])
def test_wordpress_keeps_what_it_read_when_a_page_fails(site, total):
    def reply(query):
        page = int(query.get("page", 1))
        post = {"title": {"rendered": f"Post {page}"}, "content": {"rendered": "<p>A &amp; B</p>"}}
        headers = {"X-WP-TotalPages": str(total)}
        return json_response([post], headers=headers, status=400 if page > 2 else 200)

    serve(site, "/wp-json/wp/v2/posts", reply)
    found = lines(site, "/wp-json/wp/v2/posts")
    assert found[-1] == "- Post 2: title: Post 2; content: A & B"
    assert ("HTTP 400" in found[0]) == (total == 3)


def test_shopify_prices_stay_with_their_variants(site):
    variants = [{"title": "S", "price": "9.50"}, {"title": "L", "price": "12.00"}]
    pages = {"1": [{"title": "Cap", "variants": variants}], "2": []}
    serve(site, "/products.json", lambda q: json_response({"products": pages[q.get("page", "1")]}))
    assert lines(site, "/products.json?limit=1") == [
        "- Cap > variants S: price: 9.50",
        "- Cap > variants L: price: 12.00",
    ]


def test_large_data_is_cut_and_says_so(site):
    site.add("/d", json.dumps([{"n": "word " * 60}] * 2000), content_type="application/json")
    found = lines(site, "/d")
    assert found[0].startswith("Stopped before the end")
    assert 500 < len(found) < 1200


@pytest.mark.parametrize("body", ["<p>Only prose.</p>", "[]", '{"a": ', "[" * 100_000], ids=len)
def test_no_data_is_an_error(site, body):
    site.add("/p", body)
    with pytest.raises(ServiceError) as caught:
        lines(site, "/p")
    assert caught.value.cause == "unusable"


def test_a_parser_that_crashes_costs_only_that_page(site):
    site.add("/p", script({"name": "Kettle", "price": 30}))
    crashing = Pool([sys.executable, "-c", "print('ready', flush=True); input()"])
    with closing(crashing), pytest.raises(ServiceError, match="crashed"):
        DataReader(Fetcher(site.url), crashing).read(f"{SITE}/p", 5)
