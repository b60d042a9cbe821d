"""Rounds of research driven by code: search, fetch, and read each page as soon as it has come."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from twosource.agent.evidence.findings import Evidence
from twosource.agent.evidence.independence import site_of
from twosource.agent.evidence.pages import bears_on
from twosource.agent.research.fetch import Quota, fetch_pages
from twosource.agent.research.read import Focus, extract_findings, interleaved
from twosource.agent.research.search import Outcome, Searches, early_results, reading_order
from twosource.agent.runtime.parallel import busy, spawn
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, announce, excuse, failures
from twosource.agent.text import addresses
from twosource.integrations.domains import canonical
from twosource.integrations.pages import Page
from twosource.integrations.search import Results

FIRST_ROUND = Quota(pages=6, sites=4)
FOR_LATE_SEARCHES = Quota(pages=3, sites=2)


def research_round(
    run: Run, focus: Focus, searches: Searches, quota: Quota, known: Sequence[Page] = ()
) -> Evidence:
    """Fetch the searches' best new hits. A model reads only those that bear on some query."""
    readings: dict[str, Future[Evidence]] = {}

    def begin(page: Page) -> None:
        if page.url not in readings:
            readings[page.url] = spawn(extract_findings, run, focus, page)

    def is_useful(page: Page) -> bool:
        return page.url in readings and bool(readings[page.url].result().findings)

    pages = search_and_read(
        run, searches, quota, known, begin, is_useful, focus.wanted or focus.question
    )
    return interleaved(
        readings[page.url].result() if page.url in readings else Evidence([page]) for page in pages
    )


def search_and_read(
    run: Run,
    searches: Searches,
    quota: Quota = FIRST_ROUND,
    known: Sequence[Page] = (),
    on_page: Callable[[Page], object] = lambda _: None,
    is_useful: Callable[[Page], bool] = lambda _: True,
    question: str = "",
) -> list[Page]:
    """Return the pages behind the best new hits, and tell the reader what went wrong.

    `on_page` gets each page that bears on the question or on a query, as it comes. A late search
    is given up only if a useful page already bears on its query.
    """
    run.log.progress("searching")
    run.log.queries += [query.text for query in searches]

    def is_relevant(page: Page) -> bool:
        with busy:
            bears = bears_on(page, [question, *(query.text for query in searches)])
        if bears:
            on_page(page)
        return bears

    outcomes, late = early_results(run, searches)
    pages, unread = _fetch(run, outcomes, quota, known, is_relevant)
    awaited = []
    for query, search in late.items():
        if any(bears_on(page, [query.text]) and is_useful(page) for page in pages):
            run.journal.note("search not waited for", query.text)
        else:
            awaited.append(search.result())
    if awaited:
        more, also_unread = _fetch(run, awaited, FOR_LATE_SEARCHES, [*known, *pages], is_relevant)
        pages, unread = list(dict.fromkeys(pages + more)), unread + also_unread
    _explain(run, failures([*outcomes, *awaited]), unread, pages, known, quota)
    return pages


def _fetch(
    run: Run,
    outcomes: list[Outcome],
    quota: Quota,
    known: Sequence[Page],
    on_page: Callable[[Page], bool],
) -> tuple[list[Page], list[Failure]]:
    read = {*(canonical(page.url) for page in known), *map(canonical, addresses.urls(run.question))}
    hits = reading_order(outcome for outcome in outcomes if isinstance(outcome, Results))
    if not (urls := [url for url in hits if canonical(url) not in read]):
        return [], []
    run.log.progress("reading")
    return fetch_pages(run, urls, quota, on_page)


def _explain(
    run: Run,
    unsearched: list[Failure],
    unread: list[Failure],
    pages: list[Page],
    known: Sequence[Page],
    quota: Quota,
) -> None:
    """Failed never looks like found nothing."""
    for failure in unsearched[:1]:
        if pages or known or unread or failure.cause == "budget":
            excuse(run, failure)
        else:
            announce(run, failure, "failed")
    if unread and not pages and all(failure.cause != "budget" for failure in unread):
        commonest = Counter(failure.message for failure in unread).most_common(1)[0][0]
        said = (
            f"The search had hits, but none of the {len(unread)} tried could be read: {commonest}"
        )
        if known:  # what was read before may still answer
            run.log.excuse(said)
        else:
            run.log.notice(said, "failed")
    elif (
        (pages := [*known, *pages])
        and quota == FIRST_ROUND
        and quota.lacking(page.url for page in pages)
    ):
        sites = len({site_of(page.url) for page in pages})
        run.log.caveat(run.phrase("few_sources", pages=len(pages), domains=sites))
