"""Searching for what is new, and for a second source of what has changed."""

from collections.abc import Sequence
from typing import NamedTuple

from twosource.agent.evidence.findings import Evidence
from twosource.agent.evidence.independence import site_of
from twosource.agent.evidence.pages import bears_on
from twosource.agent.research.fetch import Quota, fetch_pages
from twosource.agent.research.plan import as_query
from twosource.agent.research.read import Focus, extract_all
from twosource.agent.research.search import Outcome, reading_order, search_all
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import excuse, failures
from twosource.agent.watches.records import Baseline
from twosource.agent.watches.spotting import Spotted
from twosource.integrations.domains import canonical
from twosource.integrations.search import Query, Results

FOR_NEWS, FOR_A_CHANGE = Quota(pages=8, sites=5), Quota(pages=3, sites=2)
FINDINGS_A_PAGE = 3
MOST_CROSS_CHECKS = 3


class News(NamedTuple):
    evidence: Evidence
    seen: Sequence[str]


def all_hits(run: Run, queries: Sequence[str]) -> list[str]:
    """Return the hits of searches that the run has made already."""
    return list(map(canonical, _hits(search_all(run, [Query(text=text) for text in queries]))))


def news(run: Run, baseline: Baseline) -> News:
    """Read the hits that no earlier run has seen. Trouble is left in the log's excuses."""
    queries = [Query(text=text) for text in baseline.queries]
    queries += [query.model_copy(update={"recency": "month"}) for query in queries[:1]]
    outcomes = search_all(run, queries)
    if len(failed := failures(outcomes)) == len(queries) > 0:
        excuse(run, failed[0])
    known = {*baseline.seen, *map(canonical, baseline.pages)}
    urls = [url for url in _hits(outcomes) if canonical(url) not in known]
    pages = fetch_pages(run, urls, FOR_NEWS).pages if urls else []
    wordings = [run.question, *baseline.queries]
    recent = [
        page
        for page in pages
        if canonical(page.url) not in known and (page.dated or run.today) >= baseline.since
        if bears_on(page, wordings)
    ]
    wanted = f"what has happened or changed since {baseline.since}"
    focus = Focus(run.question, baseline.queries, FINDINGS_A_PAGE, wanted=wanted)
    return News(extract_all(run, focus, recent), [canonical(page.url) for page in pages])


def second_sources(run: Run, changes: Sequence[Spotted]) -> Evidence:
    """Return what other sites say on the changed facts."""
    found = Evidence()
    for change in [each for each in changes if each.query][:MOST_CROSS_CHECKS]:
        if not change.after:
            continue
        site, text = site_of(change.after.page.url), as_query(change.query)
        hits = _hits(search_all(run, [Query(text=text, skip_domains=(site,))]))
        urls = [url for url in hits if site_of(url) != site]
        pages = fetch_pages(run, urls, FOR_A_CHANGE).pages if urls else []
        relevant = [page for page in pages if bears_on(page, [text])]
        found = found.plus(extract_all(run, Focus(text, most=1), relevant))
    return found


def _hits(outcomes: Sequence[Outcome]) -> list[str]:
    return reading_order(each for each in outcomes if isinstance(each, Results))
