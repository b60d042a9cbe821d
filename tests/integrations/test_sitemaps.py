import gzip
from datetime import date

import pytest

from standins.web import Web
from twosource.integrations import sitemaps
from twosource.integrations.errors import ServiceError
from twosource.integrations.sitemaps import Entry, site_urls
from twosource.integrations.web.fetcher import Fetcher

SITE = "http://shop.example"
NEWS = """<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:n="n" xmlns:i="i"><url>
<i:image><i:loc>http://shop.example/a.jpg</i:loc></i:image><loc> http://shop.example/a </loc>
<lastmod>2024-05-09</lastmod><n:news><n:publication_date>2024-05-01T09:00:00Z</n:publication_date>
<n:title> Café opens </n:title></n:news></url></urlset>"""


@pytest.fixture
def web():
    with Web() as web:
        yield web


def urlset(*paths):
    return f"<urlset>{''.join(f'<url><loc>{SITE}{path}</loc></url>' for path in paths)}</urlset>"


def index_of(*urls):
    items = "".join(f"<sitemap><loc>{url}</loc></sitemap>" for url in urls)
    return f"<sitemapindex>{items}</sitemapindex>"


def index(web, site=SITE, timeout=5, **options):
    return site_urls(Fetcher(proxy=web.url), site, timeout, **options)


def paths(found):
    return [entry.url.removeprefix(SITE) for entry in found.entries]


def test_robots_names_an_index_of_gzip_news_and_text_sitemaps(web):
    web.add("/robots.txt", f"# Sitemap: {SITE}/old.xml\r\nSITEMAP: /all.xml\r\n")
    children = f"{SITE}/all.xml", "http://a.example/p.xml.gz", f"{SITE}/n.xml", "http://b.example/t"
    web.add("/all.xml", index_of(*children))
    web.add("/p.xml.gz", gzip.compress(urlset("/a", "/b").encode()))
    web.add("/n.xml", NEWS)
    web.add("/t", f"{SITE}/c\nnot a link\n")
    found = index(web)
    assert (paths(found), found.cut, found.failed) == (["/a", "/b", "/c"], False, ())
    assert found.entries[0] == Entry(url=f"{SITE}/a", date=date(2024, 5, 1), title="Café opens")


@pytest.mark.parametrize("site", ["shop.example", f"{SITE}/", f"{SITE}/sitemap.xml"])
def test_without_robots_the_usual_place_is_read_and_small_faults_pass(web, site):
    web.add("/sitemap.xml", '\ufeff\n<?xml version="1.0"?>' + urlset("/?a=1&b=2&amp;c=3"))
    assert paths(index(web, site)) == ["/?a=1&b=2&c=3"]


def test_filters_apply_before_the_limit(web):
    web.add("/sitemap.xml", urlset("/a", "/blogs", "/blog/x", "/Pricing"))
    assert paths(index(web, limit=1, contains="plans, pric")) == ["/Pricing"]
    assert paths(index(web, f"{SITE}/blog/", limit=1)) == ["/blog/x"]
    assert (paths(cut := index(web, limit=3)), cut.cut) == (["/a", "/blogs", "/blog/x"], True)
    assert not index(web, limit=4).cut


def test_files_are_bounded_and_the_promising_go_first(web):
    names = [f"http://s{number}.example/map.xml" for number in range(50)]
    web.add("/sitemap.xml", index_of(*names, f"{SITE}/jobs.xml"))
    web.add("/map.xml", urlset("/a"))
    web.add("/jobs.xml", urlset("/jobs/cook"))
    found = index(web, contains="jobs")
    assert (paths(found), found.cut) == (["/jobs/cook"], True)
    assert sum(request.url.endswith(".xml") for request in web.requests) == sitemaps.MAX_FILES


def test_failed_sitemaps_are_named_and_the_rest_kept(web):
    web.add("/robots.txt", "User-agent: *\nDisallow: /closed")
    private = f"{web.url}/private.xml"
    names = "http://a.example/closed.xml", private, "http://b.example/big.gz", f"{SITE}/half.xml"
    web.add("/sitemap.xml", index_of(*names))
    web.add("/big.gz", gzip.compress(b" " * (51 << 20), 1))
    web.add("/half.xml", urlset("/a", "/b")[:-20])
    found = index(web)
    assert paths(found) == ["/a"]
    assert tuple(failure.url for failure in found.failed) == names
    for failure, word in zip(found.failed, ("robots", "private", "larger", "damaged"), strict=True):
        assert word in failure.reason
    assert private not in [request.url for request in web.requests]


def test_entities_are_not_expanded(web, tmp_path):
    (tmp_path / "secret").write_text("secret")
    doctype = f'<!DOCTYPE urlset [<!ENTITY x SYSTEM "file://{tmp_path}/secret"><!ENTITY y "y">]>'
    web.add("/sitemap.xml", doctype + urlset("/a&x;", "/b&y;"))
    assert paths(index(web)) == ["/a", "/b"]


def test_what_was_read_in_time_is_kept(web):
    web.add("/sitemap.xml", index_of(f"{SITE}/quick.xml", "http://a.example/slow.xml"))
    web.add("/quick.xml", urlset("/a"))
    web.add("/slow.xml", urlset("/b"), delay=5)
    found = index(web, timeout=1)
    assert (paths(found), found.cut) == (["/a"], True)


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [("", 404, "gone"), ("", 503, "unreachable"), ("<html><p>Hi</p></html>", 200, "unusable")],
)
def test_no_readable_sitemap_is_an_error_and_not_an_empty_site(web, body, status, cause):
    web.add("/sitemap.xml", body, status)
    with pytest.raises(ServiceError, match="No sitemap could be read") as caught:
        index(web)
    assert caught.value.cause == cause


@pytest.mark.parametrize("site", ["", "http://[", "ftp://shop.example", "two words"])
def test_a_bad_site_is_refused(web, site):
    with pytest.raises(ServiceError) as caught:
        index(web, site)
    assert (caught.value.cause, web.requests) == ("rejected", [])
