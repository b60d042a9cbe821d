"""Reads the data in an HTML page, or from a JSON or CSV endpoint."""

from datetime import UTC, datetime

from twosource.integrations.attempts import Deadline
from twosource.integrations.domains import host_of
from twosource.integrations.errors import ServiceError
from twosource.integrations.pages import Page
from twosource.integrations.pages.pool import Job, Pool, shared_pool
from twosource.integrations.structured import paging
from twosource.integrations.structured.parts import Part
from twosource.integrations.structured.records import MAX_TEXT
from twosource.integrations.web.fetcher import Fetcher
from twosource.integrations.web.response import Response

STOPPED = "Stopped before the end"  # opens the text of a page that is not whole
_MAX_PAGES = 20
_FETCH_SHARE = 0.8  # of the time left, for a later page: the rest is for writing its rows


class DataReader:
    def __init__(self, fetcher: Fetcher, pool: Pool | None = None) -> None:
        self._fetcher = fetcher
        self._pool = pool or shared_pool()

    def read(self, url: str, timeout: float, max_pages: int = 3) -> Page:
        """Within `timeout` seconds in all. Raises ServiceError, `unusable` if there is no data."""
        deadline = Deadline(timeout)
        response = self._fetcher.get(paging.first_url(url.partition("#")[0]), deadline.left)
        parts = [self._parse(response, deadline)]
        stop = self._add_pages(parts, deadline, min(max_pages, _MAX_PAGES))
        if not (lines := [line for part in parts for line in part.lines]):
            raise ServiceError("unusable", "It has no structured data or tables.")
        if parts[-1].cut:
            stop = f"{STOPPED}: the data is too large or too deeply nested."
        return Page(
            url=f"{response.url.partition('#')[0]}#data",
            title=parts[0].title or host_of(response.url),
            published=parts[0].published,
            updated=parts[0].updated,
            read_at=datetime.now(UTC),
            text="\n".join(filter(None, [stop, *lines])),
            kind="data",
        )

    def _parse(self, response: Response, deadline: Deadline) -> Part:
        headers = {name: response.headers.get(name, "") for name in paging.HEADERS}
        job = Job(response.url, "", response.headers.get("content-type", ""), data_headers=headers)
        return self._pool.parse_as(Part, job, response.body, deadline.left)

    def _add_pages(self, parts: list[Part], deadline: Deadline, max_pages: int) -> str:
        """Returns why it stopped early, if it did. A later page's failure loses no earlier one."""
        while url := (last := parts[-1]).next_url:
            rows = sum(part.rows for part in parts)
            total = f" of {last.total}" if last.total else ""
            stop = f"{STOPPED}, after {rows}{total} records. Next: {url}"
            size = sum(len(line) for part in parts for line in part.lines)
            if len(parts) >= max_pages or last.cut or size > MAX_TEXT:
                return stop
            try:
                part = self._parse(self._fetcher.get(url, deadline.left * _FETCH_SHARE), deadline)
            except ServiceError as error:
                return f"{stop} ({error})"
            if part.digest is None:
                return f"{stop} (It is not JSON.)"
            if part.digest == last.digest:
                return f"{stop} (It repeats the page before.)"
            parts.append(part)
        return ""
