"""Searching, and choosing which hits to read."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from twosource.agent.context import Run
from twosource.agent.evidence.independence import site_of
from twosource.agent.stages.step import step
from twosource.integrations.domains import canonical
from twosource.integrations.search import Query, Results

RANK_DAMPING = 5


@step
def search(run: Run, query: Query) -> Results:
    return run.gateway.search(query)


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
