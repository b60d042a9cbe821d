"""Services that read a page for us, such as one that needs JavaScript."""

import re
from abc import ABC, abstractmethod
from typing import NamedTuple

from twosource.integrations.attempts import Deadline, Setback
from twosource.integrations.errors import ServiceError
from twosource.integrations.service import Service
from twosource.integrations.tavily import TavilyService
from twosource.integrations.web.response import REFUSALS

_TARGET_FAILED = re.compile(r"returned error (\d{3})")


class Copy(NamedTuple):
    title: str
    markdown: str


class OutsideReader(Service, ABC):
    connect_seconds = 2.0

    def read(self, url: str, deadline: Deadline) -> Copy:
        """Raises a Setback for the service's own trouble, and ServiceError if the site refused."""
        with self._any_reply():
            title, markdown = self._read(url, deadline)
            title, markdown = (text.encode(errors="replace").decode() for text in (title, markdown))
            return Copy(" ".join(title.split())[:300], markdown)

    @abstractmethod
    def _read(self, url: str, deadline: Deadline) -> Copy: ...

    def _missed(self) -> Setback:
        return Setback("rejected", f"{self.label} could not read it")


class Jina(OutsideReader):
    label = "Jina Reader"
    url_setting = "TWOSOURCE_JINA_URL"

    def __init__(self, url: str, key: str | None) -> None:
        super().__init__(url)
        self._key = key
        self.rate = (500 if key else 20, 60.0)

    def _read(self, url: str, deadline: Deadline) -> Copy:
        headers = {
            "Accept": "application/json",
            "X-Retain-Images": "none",
            "X-No-Cache": "true",  # a page's `read_at` must be true
        }
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        response = self._send("GET", f"/{url}", deadline, headers=headers)
        if response.status == 401:
            fix = "check" if self._key else "set"
            raise Setback("auth", f"Jina Reader refused access ({fix} JINA_API_KEY)")
        if response.status == 402:
            raise Setback("credit", "Jina Reader is out of credit (top up JINA_API_KEY)")
        if response.status == 451:
            raise self._missed()
        self._check(response)
        data = response.json()["data"]
        self._check_warning(data.get("warning") or "")
        return Copy(data.get("title") or "", data["content"])

    def _check_warning(self, warning: str) -> None:
        """A page that failed still comes as a 200, with the error page as its content."""
        failed = _TARGET_FAILED.search(warning)
        if "captcha" in warning.lower() or (failed and int(failed[1]) in (*REFUSALS, 429)):
            raise ServiceError("blocked", "It is behind a login or a bot check.")
        if failed or "not yet fully loaded" in warning:
            raise self._missed()


class TavilyExtract(TavilyService, OutsideReader):
    def _read(self, url: str, deadline: Deadline) -> Copy:
        fields = {"urls": [url], "extract_depth": "basic", "format": "markdown"}
        results = self._post("/extract", fields, deadline)["results"]
        if not (results and results[0].get("raw_content")):
            raise self._missed()
        return Copy(results[0].get("title") or "", results[0]["raw_content"])
