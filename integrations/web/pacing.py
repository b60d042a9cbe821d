"""How often one site is asked."""

import threading
import time
from collections.abc import Callable

from twosource.integrations.domains import host_of, registered_domain
from twosource.integrations.errors import ServiceError

_BURST = 4  # requests to a domain that go out at once
_INTERVAL = 0.5  # seconds between the later ones
_MAX_DELAY = 86400.0


class Pacer:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._domains: dict[str, float] = {}  # when each has its whole burst back
        self._hosts: dict[str, float] = {}  # when each one's Crawl-delay ends

    def reserve(self, url: str, crawl_delay: float, within: float) -> float:
        """Take the site's next turn and return the seconds until it. A late turn is not taken."""
        domain, host = registered_domain(url), host_of(url)
        with self._lock:
            now = self._clock()
            self._domains = {name: end for name, end in self._domains.items() if end > now}
            self._hosts = {name: end for name, end in self._hosts.items() if end > now}
            rested = self._domains.get(domain, now)
            turn = max(rested - (_BURST - 1) * _INTERVAL, self._hosts.get(host, now))
            if turn - now >= within:
                raise ServiceError("rate_limit", "The site may not be asked again so soon.")
            self._domains[domain] = rested + _INTERVAL
            if crawl_delay > 0:
                self._hosts[host] = turn + min(crawl_delay, _MAX_DELAY)
            return turn - now
