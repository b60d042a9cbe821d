import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from aiohttp import web

from standins.readers import Readers
from standins.web import article
from standins.world import FACT
from twosource.agent.runtime import wiring
from twosource.integrations.cache import Cache
from twosource.integrations.errors import ServiceError
from twosource.integrations.pages.reader import WebReader
from twosource.integrations.pages.routes import Routes
from twosource.integrations.search import Query
from twosource.integrations.web.fetcher import Fetcher
from twosource.storage import open_database, sources
from twosource.storage.cache import CacheTable

URL = "http://a.example/"


@pytest.fixture
def db(tmp_path):
    with open_database(tmp_path / "data") as db:
        yield db


class Clock:
    now = 0

    def __call__(self):
        return self.now


def reader(world, db, clock):
    cache = Cache(CacheTable(db, 10**6), 3600, clock=clock)
    return WebReader(Routes(Fetcher(world.web.url)), cache=cache)


def test_the_same_question_again_downloads_nothing(world):
    world.publish_many(FACT, count=2)
    first = world.ask(model=False)
    calls = len(world.web.requests), len(world.search.requests)
    second = world.ask(model=False)
    assert first.sources and second.sources == first.sources
    assert (len(world.web.requests), len(world.search.requests)) == calls


def test_eviction_leaves_evidence_alone(world, db):
    world.publish(URL, FACT)
    report = world.ask(model=False)
    CacheTable(db, 10).put("new", "entry", time.time(), time.time() + 9)
    assert [row["key"] for row in db.wait(db.read("SELECT key FROM cache"))] == ["new"]
    assert FACT in db.wait(sources.of_run(db, report.run_id))[0].text


def test_the_oldest_entries_go_first_and_an_oversized_one_evicts_none(db):
    table = CacheTable(db, 25)
    for key, size in [("a", 9), ("b", 9), ("c", 9), ("d", 99)]:
        table.put(key, "x" * size, 0, 9)
    assert [key for key in "abcd" if table.get(key, 1)] == ["b", "c"]
    assert table.get("b", 9) is None


def test_a_closed_database_is_a_miss(tmp_path):
    with open_database(tmp_path) as db:
        table = CacheTable(db, 99)
    table.put("a", "x", 0, 9)
    assert table.get("a", 1) is None


@pytest.mark.parametrize(
    ("name", "condition"), [("ETag", "If-None-Match"), ("Last-Modified", "If-Modified-Since")]
)
def test_an_expired_page_is_revalidated(world, db, name, condition):
    version, statuses = "1", []

    async def serve(request):
        statuses.append(304 if request.headers.get(condition) == version else 200)
        body = article("Fares", f"Version {version}.") if statuses[-1] == 200 else None
        return web.Response(body=body, status=statuses[-1], headers={name: version})

    world.web.handle(URL, serve)
    pages = reader(world, db, clock := Clock())
    first = pages.read(URL, 20)
    for clock.now in (3599, 3601, 3700):
        assert pages.read(URL, 5) == first
    version, clock.now = "2", 8000
    assert "Version 2" in pages.read(URL, 5).text
    assert statuses == [200, 304, 200]


@pytest.mark.parametrize(("status", "fetches"), [(404, 2), (503, 3)])
def test_a_failure_is_kept_for_a_minute_at_most(world, db, status, fetches):
    world.web.add(URL, status=status)
    pages = reader(world, db, clock := Clock())
    for _ in range(2):
        with pytest.raises(ServiceError, match=str(status)):
            pages.read(URL, 5)
    world.publish(URL, FACT)
    clock.now = 61
    assert FACT in pages.read(URL, 20).text
    assert len(world.fetched()) == fetches


def test_concurrent_runs_share_one_call_and_pay_once(world, db):
    world.publish(URL, FACT, delay=0.3)
    world.search.delay = 0.3
    brave = {"brave_url": world.search.brave_url, "brave_api_key": world.search.key}
    runs = [wiring.services(world.config(search="brave", **brave), db) for _ in range(4)]
    query = Query(text="viaduct", recency="week")
    with ThreadPoolExecutor(4) as pool:
        costs = list(pool.map(lambda run: run.search.search(query, 5).cost_usd, runs))
        pages = set(pool.map(lambda run: run.reader.read(URL, 20), runs))
    assert sorted(costs) == [0, 0, 0, 0.005]
    assert runs[0].search.search(query, 5).cost_usd == 0
    assert [fields["freshness"] for _, fields in world.search.requests] == ["pw"]
    assert (len(pages), world.fetched()) == (1, [URL])


def test_a_run_with_more_time_outlasts_the_one_it_waited_for(world, db):
    world.publish(URL, FACT, delay=0.5)
    pages = reader(world, db, time.time)
    with ThreadPoolExecutor(1) as pool:
        hasty = pool.submit(pages.read, URL, 0.3)
        time.sleep(0.05)
        assert FACT in pages.read(URL, 20).text
    assert hasty.exception().cause == "timeout"


def test_a_page_is_not_served_across_settings_that_decide_access(world, db):
    def read(url, **settings):
        return wiring.services(world.config(**settings), db).reader.read(url, 20)

    world.publish("/x", FACT)
    assert FACT in read(f"{world.web.url}/x", allow_private_hosts=True).text
    with pytest.raises(ServiceError, match="private"):
        read(f"{world.web.url}/x")
    assert FACT in read(f"{URL}x").text
    with Readers() as other_proxy, pytest.raises(ServiceError, match="404"):
        read(f"{URL}x", proxy=other_proxy.url)


def test_the_settings_reach_every_route_and_turn_the_cache_off(world, db):
    world.web.add(URL, status=500)
    with Readers() as outside:
        outside.captures[URL] = {"20240607000000": article("Notes", FACT)}
        pages = wiring.services(world.config(cache_minutes=0, **outside.settings()), db).reader
        assert all(pages.read(URL, 20).snapshot for _ in range(2))
    assert outside.asked() == ["jina", "tavily", "archive", "wayback"] * 2


def test_a_busy_database_is_a_miss_and_still_gets_the_entry(db):
    table, gate = CacheTable(db, 99), threading.Event()

    async def block():
        gate.wait(30)

    table.put("a", "x", 0, 9)
    with pytest.raises(TimeoutError):
        db.wait(block(), 0)
    missed = table.get("a", 1, 0.01)
    table.put("a", "y", 0, 9)
    gate.set()
    assert (missed, table.get("a", 1)) == (None, ("y", 0))
