"""Reads a page from the web."""

from datetime import UTC, datetime

from twosource.integrations.domains import host_of
from twosource.integrations.pages import Page
from twosource.integrations.pages.extract import extract
from twosource.integrations.web.fetcher import Fetcher


class WebReader:
    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher

    def read(self, url: str, timeout: float) -> Page:
        response = self._fetcher.get(url, timeout)
        content = extract(response.body, response.headers.get("content-type", ""))
        return Page(
            url=response.url,
            title=content.title or host_of(response.url),
            published=content.published,
            read_at=datetime.now(UTC),
            text=content.text,
        )
