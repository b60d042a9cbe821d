from datetime import date, timedelta

import httpx
import pytest

from standins.archive import Wayback
from twosource.integrations import wayback as client
from twosource.integrations.archive import MAX_SNAPSHOTS, Archive
from twosource.integrations.errors import ServiceError

PAGE = "https://shop.example/pricing?plan=a&b=c"


@pytest.fixture
def wayback():
    with Wayback() as wayback:
        yield wayback


def archive_at(server, **options):
    return Archive(client.Wayback(server.url, server.url, **options))


def cause(archive, url=PAGE, timeout=5):
    with pytest.raises(ServiceError) as caught:
        archive.snapshots(url, timeout)
    return caught.value.cause


def test_versions_are_runs_of_the_same_content(wayback):
    for month, html in enumerate(["$8", "$8", "$9", "$8", "$8"], 1):
        wayback.add(PAGE, date(2023, month, 1), html)
    wayback.add(PAGE, "2023-06-01", "Not found", status=404)
    archive = archive_at(wayback)
    found = archive.snapshots(PAGE, 5).entries
    assert [(one.day.month, one.last_seen.month) for one in found] == [(1, 2), (3, 3), (4, 5)]
    found = archive.snapshots(PAGE, 5, since=date(2023, 2, 1), until=date(2023, 3, 1)).entries
    assert [one.timestamp for one in found] == ["20230201120000", "20230301120000"]
    assert archive.snapshots("other.example", 5).entries == ()


def test_many_versions_are_spread_over_time(wayback):
    quiet = [date(year, 1, 1) for year in range(2010, 2020)]
    busy = [date(2024, 1, 1) + timedelta(days) for days in range(200)]
    for day in quiet + busy:
        wayback.add(PAGE, day, str(day))
    found = archive_at(wayback).snapshots(PAGE, 5)
    days = [one.day for one in found.entries]
    assert (found.total, len(days), days[:10], days[-1]) == (210, MAX_SNAPSHOTS, quiet, busy[-1])


def test_a_sites_urls(wayback):
    wayback.add("http://www.shop.example:80/a", "2019-01-01", "x")
    wayback.add("https://shop.example/a", "2020-01-01", "y")
    wayback.add("https://shop.example/a.png", "2020-01-01", "x", mimetype="image/png")
    wayback.add("https://shop.example/C++.pdf", "2021-01-01", "x", mimetype="application/pdf")
    wayback.add("https://shop.example.org/b", "2020-01-01", "x")
    archive = archive_at(wayback)
    found = archive.site_urls("shop.example", 5, 2)
    assert [(entry.url, entry.date.year) for entry in found.entries] == [
        ("http://www.shop.example/a", 2019),
        ("https://shop.example/C++.pdf", 2021),
    ]
    assert (found.cut, archive.site_urls("shop.example", 5, 1).cut) == (False, True)
    assert archive.site_urls("shop.example", 5, 1, contains="c++ go").entries == found.entries[1:]


def test_the_plain_format_is_read_too(wayback):
    wayback.fail(200, "example,shop)/ 20200102030405 http://shop.example/ text/html 200 A 9\n\nkey")
    assert archive_at(wayback).snapshots(PAGE, 5).entries[0].day == date(2020, 1, 2)


@pytest.mark.parametrize(
    ("status", "body", "expected"),
    [
        (503, "", "unreachable"),
        (403, "", "rejected"),
        (200, "", "unusable"),
        (200, "<html>Temporarily offline</html>", "unusable"),
        (200, '[["timestamp"], ["2020', "unusable"),
        (200, '[["timestamp"], ["20201399000000"]]', "unusable"),
        (200, "[1, 2]", "unusable"),
        pytest.param(200, " " * (5 << 20), "too_large", id="large"),
    ],
)
def test_a_failure_is_never_no_captures(wayback, status, body, expected):
    wayback.fail(status, body)
    assert cause(archive_at(wayback)) == expected


def test_an_excluded_site_a_slow_archive_and_a_dead_one():
    with Wayback() as wayback:
        archive = archive_at(wayback)
        wayback.exclude("shop.example")
        assert cause(archive) == "blocked"
        wayback.delay = 5
        assert cause(archive, timeout=0.1) == "timeout"
    assert cause(archive) == "unreachable"


def test_private_links_and_logins_are_not_sent(wayback):
    archive = archive_at(wayback)
    assert (cause(archive, f"{wayback.url}/wiki"), wayback.requests) == ("private", [])
    archive.snapshots("https://ann:secret@shop.example/a#b", 5)
    assert wayback.requests[0].query["url"] == "https://shop.example/a"


def test_the_rate_limit_is_kept_and_a_429_pauses_for_a_minute(wayback):
    now = 0
    archive = archive_at(wayback, clock=lambda: now)
    for _ in range(24):
        archive.snapshots(PAGE, 5)
    assert (cause(archive), len(wayback.requests)) == ("rate_limit", 24)
    now = 60
    wayback.fail(429)
    assert cause(archive) == "rate_limit"
    wayback.recover()
    now = 110
    assert (cause(archive), len(wayback.requests)) == ("rate_limit", 25)
    now = 120
    assert archive.snapshots(PAGE, 5).total == 0


def test_a_listed_version_can_be_fetched(wayback):
    wayback.add(PAGE, "2023-01-31", "old")
    wayback.add(PAGE, "2024-01-01", "new")
    stamp = archive_at(wayback).snapshots(PAGE, 5).entries[0].timestamp
    with httpx.Client(base_url=wayback.url, follow_redirects=True) as client:
        assert client.get(f"/web/{stamp}id_/{PAGE}").text == "old"
        newest = client.get(f"/web/2id_/{PAGE}")
        near = client.get(
            "/wayback/available",
            params={"url": PAGE.removeprefix("https://"), "timestamp": "202302"},
        ).json()
    assert newest.headers["memento-datetime"] == "Mon, 01 Jan 2024 12:00:00 GMT"
    assert near["archived_snapshots"]["closest"]["timestamp"] == stamp
