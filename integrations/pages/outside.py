"""Services that read a page for us, such as one that needs JavaScript."""

import re
from abc import ABC, abstractmethod
from typing import NamedTuple

from twosource.integrations import billing, network
from twosource.integrations.attempts import Deadline, RetryableError
from twosource.integrations.errors import ServiceError
from twosource.integrations.limiter import Rate
from twosource.integrations.service import Service
from twosource.integrations.tavily import TavilyService
from twosource.integrations.web.response import REFUSALS

_TARGET_FAILED = re.compile(r"returned error (\d{3})")
_JINA_USD_A_TOKEN = 0.05 / 1e6
_JINA_MOST_TOKENS = 100_000  # set aside for a page; a longer one is charged in full
_TAVILY_USD_A_PAGE = 0.008 / 5


class Copy(NamedTuple):
    title: str
    markdown: str
    may_be_bot_check: bool = False


class OutsideReader(Service, ABC):
    connect_seconds = 2.0
    max_cost_usd = 0.0
    checks_robots = False  # whether it obeys robots.txt itself

    def read(self, url: str, deadline: Deadline) -> Copy:
        """Raises RetryableError for the service's own trouble, ServiceError if the site refused."""
        with self._any_reply():
            copy = self._read(url, deadline)
            title, markdown = (text.encode(errors="replace").decode() for text in copy[:2])
            return copy._replace(title=" ".join(title.split())[:300], markdown=markdown)

    @abstractmethod
    def _read(self, url: str, deadline: Deadline) -> Copy: ...

    def _missed(self) -> RetryableError:
        return RetryableError("rejected", f"{self.label} could not read it")


class Jina(OutsideReader):
    label = "Jina Reader"
    url_setting = "TWOSOURCE_JINA_URL"
    checks_robots = True

    def __init__(self, url: str, key: str | None) -> None:
        super().__init__(url)
        self._key = key
        self.rate = Rate(500 if key else 20, 60.0)
        self.max_cost_usd = _JINA_MOST_TOKENS * _JINA_USD_A_TOKEN if key else 0.0

    def _read(self, url: str, deadline: Deadline) -> Copy:
        headers = {
            "Accept": "application/json",
            "X-Retain-Images": "none",
            "X-Robots-Txt": network.AGENT,
            "X-No-Cache": "true",  # a page's `read_at` must be true
        }
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        response = self._send("GET", f"/{url}", deadline, headers=headers)
        if response.status == 401:
            fix = "check" if self._key else "set"
            raise RetryableError("auth", f"Jina Reader refused access ({fix} JINA_API_KEY)")
        if response.status == 402:
            raise RetryableError("credit", "Jina Reader is out of credit (top up JINA_API_KEY)")
        if response.status == 451:
            raise self._missed()
        self._check(response)
        data = response.json()["data"]
        if self._key:
            tokens = (data.get("usage") or {}).get("tokens") or len(data["content"]) / 4
            billing.charge(tokens * _JINA_USD_A_TOKEN)
        self._check_warning(warning := data.get("warning") or "")
        # Jina says so of any short page with that word in its HTML, such as a contact form.
        return Copy(data.get("title") or "", data["content"], "captcha" in warning.lower())

    def _check_warning(self, warning: str) -> None:
        """A page that failed still comes as a 200, with the error page as its content."""
        failed = _TARGET_FAILED.search(warning)
        if failed and int(failed[1]) in (*REFUSALS, 429):
            raise ServiceError("blocked", "It is behind a login or a bot check.")
        if failed or "not yet fully loaded" in warning:
            raise self._missed()


class TavilyExtract(TavilyService, OutsideReader):
    def __init__(self, url: str, key: str | None) -> None:
        super().__init__(url, key)
        self.max_cost_usd = _TAVILY_USD_A_PAGE if key else 0.0

    def _read(self, url: str, deadline: Deadline) -> Copy:
        fields = {"urls": [url], "extract_depth": "basic", "format": "markdown"}
        results = self._post("/extract", fields, deadline)["results"]
        if not (results and results[0].get("raw_content")):
            raise self._missed()
        billing.charge(self.max_cost_usd)
        return Copy(results[0].get("title") or "", results[0]["raw_content"])
