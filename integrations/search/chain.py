"""Search through the first route that works."""

import time
from collections.abc import Callable, Sequence

from twosource.integrations import billing
from twosource.integrations.attempts import Deadline, RetryableError, retrying
from twosource.integrations.domains import canonical, host_of, within
from twosource.integrations.errors import ServiceError
from twosource.integrations.limiter import CircuitBreaker
from twosource.integrations.search import Hit, Query, Results
from twosource.integrations.search.route import Route

MAX_RETRY_WAIT_SECONDS = 1.5


class Chain:
    """Safe to share between threads, and meant to be: rate limits and pauses hold for all runs."""

    def __init__(
        self, routes: Sequence[Route], clock: Callable[[], float] = time.monotonic
    ) -> None:
        if not routes:
            raise ValueError("A search chain needs a route.")
        self._breakers = {route: CircuitBreaker(route.label, route.rate, clock) for route in routes}

    @property
    def max_cost_usd(self) -> float:
        # A route is paid even when none of its hits is usable and the next is asked.
        return sum(route.max_cost_usd for route in self._breakers)

    def search(self, query: Query, timeout: float) -> Results:
        deadline = Deadline(timeout)
        breakers = self._breakers
        routes = sorted(breakers, key=lambda route: breakers[route].is_failing)
        errors: dict[Route, RetryableError] = {}
        cost = 0.0
        for position, route in enumerate(routes, start=1):
            # A route that hangs must leave time for the others.
            has_spare = any(not breakers[spare].is_failing for spare in routes[position:])
            try:
                results = self._ask(route, query, Deadline(deadline.left / (2 if has_spare else 1)))
            except RetryableError as error:
                errors[route] = error
                continue
            cost += results.cost_usd
            hits = _usable(results.hits, query)
            # Hits that were all dropped show only that the route ignored the domain filter.
            if hits or not results.hits:
                return Results(hits=hits, route=results.route, cost_usd=cost)
        if not errors:
            return Results(hits=(), route=routes[-1].name, cost_usd=cost)
        reasons = [errors[route] for route in breakers if route in errors]
        reasons.sort(key=lambda error: error.cause != "auth")
        raise ServiceError(reasons[0].cause, f"Search failed: {'; '.join(map(str, reasons))}.")

    def _ask(self, route: Route, query: Query, deadline: Deadline) -> Results:
        def attempt() -> Results:
            if not deadline.left:
                raise route.too_slow()
            return self._breakers[route].call(find, patience=deadline.left / 2)

        def find() -> Results:
            try:
                results = route.find(query, deadline)
            except RetryableError as error:
                if error.cause == "timeout":  # it may have been carried out all the same
                    billing.charge(route.max_cost_usd)
                raise
            billing.charge(results.cost_usd)
            return results

        return retrying(attempt, deadline, attempts=2, max_wait=MAX_RETRY_WAIT_SECONDS)


def _usable(hits: Sequence[Hit], query: Query) -> tuple[Hit, ...]:
    """The web pages on allowed domains, each once."""
    pages: dict[str, Hit] = {}
    for hit in hits:
        is_page = hit.url.lower().startswith(("http://", "https://")) and host_of(hit.url)
        wanted = not query.only_domains or within(hit.url, query.only_domains)
        if is_page and wanted and not within(hit.url, query.skip_domains):
            pages.setdefault(canonical(hit.url), hit)
    return tuple(pages.values())
