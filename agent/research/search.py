"""Searching, and choosing which hits to read."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from concurrent.futures import Future, as_completed, wait

from twosource.agent.evidence.independence import site_of
from twosource.agent.runtime.parallel import start_call
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, attempt
from twosource.integrations.domains import canonical
from twosource.integrations.search import Query, Results

RANK_DAMPING = 5
GRACE_SECONDS = 4.0


Outcome = Results | Failure
Searches = dict[Query, Future[Outcome]]


def start_searches(run: Run, queries: Iterable[Query], started: Searches | None = None) -> Searches:
    """Start each query that is not among those `started` already."""
    return {
        query: (started or {}).get(query) or start_call(attempt, run, run.gateway.search, query)
        for query in queries
    }


def early_results(run: Run, searches: Searches) -> tuple[list[Outcome], Searches]:
    """Return the outcomes that came in time, and the searches that are late.

    When more than half have brought hits, the rest get only a little longer.
    """
    keys = {query.model_dump_json(): query for query in searches}

    def in_time() -> list[str]:
        fruitful = 0
        for done in as_completed(searches.values()):
            fruitful += isinstance(found := done.result(), Results) and bool(found.hits)
            if fruitful > len(searches) / 2:
                wait(searches.values(), GRACE_SECONDS)
                break
        return [key for key, query in keys.items() if searches[query].done()]

    kept = run.journal.choice("searches", [*keys], in_time)
    late = {query: searches[query] for key, query in keys.items() if key not in kept}
    return [searches[keys[key]].result() for key in kept], late


def search_all(run: Run, queries: Iterable[Query]) -> list[Outcome]:
    return [search.result() for search in start_searches(run, queries).values()]


def reading_order(results: Iterable[Results]) -> list[str]:
    """The hits' URLs, best over all queries first, but one from each site before any second."""
    score: defaultdict[str, float] = defaultdict(float)
    urls: dict[str, str] = {}
    for result in results:
        for rank, hit in enumerate(result.hits):
            urls.setdefault(canonical(hit.url), hit.url)
            score[canonical(hit.url)] += 1 / (rank + RANK_DAMPING)
    earlier: Counter[str] = Counter()
    turn: dict[str, int] = {}
    for key in sorted(urls, key=lambda key: -score[key]):
        site = site_of(urls[key])
        turn[urls[key]] = earlier[site]
        earlier[site] += 1
    return sorted(turn, key=turn.__getitem__)
