"""robots.txt, as RFC 9309 has it: fetched once a site, and kept for a while."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

import httpx
from protego import Protego

from twosource.integrations.attempts import Deadline, RetryableError
from twosource.integrations.errors import ServiceError
from twosource.integrations.network import AGENT
from twosource.integrations.web.response import Response

MAX_BYTES = 512 * 1024
_KEEP_SECONDS = 6 * 3600
_KEEP_FAILURE_SECONDS = 1  # enough for those who were waiting; later readers ask again


@dataclass
class _Site:
    lock: threading.Lock = field(default_factory=threading.Lock)
    rules: Protego | None = None  # None while the server fails, which disallows everything
    expires: float = float("-inf")


class Robots:
    def __init__(self, max_sites: int = 512, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._site = lru_cache(max_sites)(lambda origin: _Site())

    def check(
        self, url: httpx.URL, fetch: Callable[[httpx.URL], Response], deadline: Deadline
    ) -> float:
        """Raise unless the URL may be fetched. Returns the site's Crawl-delay in seconds."""
        rules = self._rules(url.copy_with(raw_path=b"/robots.txt"), fetch, deadline)
        if rules is None:
            raise RetryableError("robots", "The site is failing, so robots.txt cannot be read.")
        if not rules.can_fetch(str(url), AGENT):
            raise ServiceError("robots", "robots.txt disallows it.")
        return rules.crawl_delay(AGENT) or 0.0

    def _rules(
        self, url: httpx.URL, fetch: Callable[[httpx.URL], Response], deadline: Deadline
    ) -> Protego | None:
        with self._lock:
            site = self._site(str(url))
        if not site.lock.acquire(timeout=deadline.require()):
            raise TimeoutError
        try:
            if self._clock() >= site.expires:
                site.rules = _parse(fetch(url))
                keep = _KEEP_FAILURE_SECONDS if site.rules is None else _KEEP_SECONDS
                site.expires = self._clock() + keep
            return site.rules
        finally:
            site.lock.release()


def _parse(response: Response) -> Protego | None:
    if response.status >= 500:
        return None
    body = response.body if response.status < 300 else b""
    if len(body) > MAX_BYTES:
        body = body.rpartition(b"\n")[0]  # half a rule would match too much
    return Protego.parse(body.decode("utf-8-sig", errors="replace"))
