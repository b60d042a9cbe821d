"""How often one site is asked."""

import threading
import time
from functools import lru_cache

from twosource.integrations.domains import host_of, registered_domain
from twosource.integrations.errors import ServiceError
from twosource.integrations.limiter import Clock, Rate, RateLimiter

_RATE = Rate(4, 2.0, steady=True)  # for a domain: four at once, then two a second
_MAX_SITES = 4096


class Pacer:
    def __init__(self, clock: Clock = time.monotonic) -> None:
        self._lock = threading.Lock()
        self._domain = lru_cache(_MAX_SITES)(lambda name: RateLimiter(_RATE, clock))
        self._host = lru_cache(_MAX_SITES)(lambda name: RateLimiter(None, clock))

    def reserve(self, url: str, crawl_delay: float, within: float) -> float:
        """Take the site's next turn and return the seconds until it. A late turn is not taken."""
        names = registered_domain(url), host_of(url)
        with self._lock:
            domain, host = self._domain(names[0]), self._host(names[1])
            if (wait := domain.reserve(within, after=host.paused_for)) is None:
                raise ServiceError("rate_limit", "The site may not be asked again so soon.")
            if crawl_delay > 0:
                host.pause(wait + crawl_delay)
            return wait
