from datetime import date

from tests.standins.web import Web, article
from twosource.integrations.pages.reader import WebReader
from twosource.integrations.web.fetcher import Fetcher


def test_reads_a_page_where_its_redirect_ends():
    with Web() as web:
        web.add("/old", status=301, headers={"Location": "/new"})
        web.add("/new", article("Fares", "A ticket costs €3 & up.", published="2025-03-04"))
        web.add("/bare", "No title here.", content_type="text/plain")
        reader = WebReader(Fetcher(web.url))
        page = reader.read("http://a.example/old", 5)
        assert reader.read("http://a.example/bare", 5).title == "a.example"
    assert (page.url, page.title) == ("http://a.example/new", "Fares")
    assert (page.published, page.text) == (date(2025, 3, 4), "# Fares\nA ticket costs €3 & up.")
