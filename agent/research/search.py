"""Searching, and choosing which hits to read."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import as_completed, wait

from twosource.agent.evidence.independence import site_of
from twosource.agent.runtime.parallel import spawn
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, step
from twosource.integrations.domains import canonical
from twosource.integrations.search import Query, Results

RANK_DAMPING = 5
GRACE_SECONDS = 4.0


@step
def search(run: Run, query: Query) -> Results:
    return run.gateway.search(query)


def search_all(run: Run, queries: Sequence[Query]) -> list[Results | Failure]:
    """All at once. When more than half have brought hits, the rest get only a little longer."""
    searches = {query.model_dump_json(): spawn(search, run, query) for query in queries}

    def in_time() -> list[str]:
        fruitful = 0
        for done in as_completed(searches.values()):
            fruitful += isinstance(found := done.result(), Results) and bool(found.hits)
            if fruitful > len(searches) / 2:
                wait(searches.values(), GRACE_SECONDS)
                break
        return [key for key, each in searches.items() if each.done()]

    kept = run.journal.choice("searches", [*searches], in_time)
    for query in queries:
        if query.model_dump_json() not in kept:
            run.journal.note("search not waited for", query.text)
    return [searches[key].result() for key in kept]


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
