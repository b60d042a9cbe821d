"""Search through the first route that works."""

import time
from collections.abc import Callable, Sequence

from twosource.integrations.attempts import Deadline, Setback, retrying
from twosource.integrations.domains import canonical, host_of, within
from twosource.integrations.errors import ServiceError
from twosource.integrations.gate import Gate
from twosource.integrations.search import Hit, Query, Results
from twosource.integrations.search.route import Route

MAX_RETRY_WAIT_SECONDS = 1.5


class Chain:
    """Safe to share between threads, and meant to be: rate limits and rests hold for all runs."""

    def __init__(
        self, routes: Sequence[Route], clock: Callable[[], float] = time.monotonic
    ) -> None:
        if not routes:
            raise ValueError("A search chain needs a route.")
        self._gates = [Gate(route, clock) for route in routes]

    @property
    def max_cost_usd(self) -> float:
        # A route is paid even when none of its hits is usable and the next is asked.
        return sum(gate.route.max_cost_usd for gate in self._gates)

    def search(self, query: Query, timeout: float) -> Results:
        deadline = Deadline(timeout)
        gates = sorted(self._gates, key=lambda gate: gate.troubled)
        setbacks: dict[Gate[Route], Setback] = {}
        cost = 0.0
        for position, gate in enumerate(gates, start=1):
            # A route that hangs must leave time for the others.
            has_spare = any(not spare.troubled for spare in gates[position:])
            try:
                results = _ask(gate, query, Deadline(deadline.left / (2 if has_spare else 1)))
            except Setback as setback:
                setbacks[gate] = setback
                continue
            cost += results.cost_usd
            hits = _usable(results.hits, query)
            # Hits that were all dropped show only that the route ignored the domain filter.
            if hits or not results.hits:
                return Results(hits=hits, route=results.route, cost_usd=cost)
        if not setbacks:
            return Results(hits=(), route=gates[-1].route.name, cost_usd=cost)
        reasons = [setbacks[gate] for gate in self._gates if gate in setbacks]
        raise ServiceError(reasons[0].cause, f"Search failed: {'; '.join(map(str, reasons))}.")


def _ask(gate: Gate[Route], query: Query, deadline: Deadline) -> Results:
    def attempt() -> Results:
        if not deadline.left:
            raise gate.route.too_slow()
        gate.enter(patience=deadline.left / 2)
        try:
            results = gate.route.find(query, deadline)
        except Setback as setback:
            gate.failed(setback)
            raise
        gate.succeeded()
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
