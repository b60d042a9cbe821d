"""Rounds driven by code: search, read, propose and verify, each as early as it can be."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, wait
from itertools import zip_longest
from typing import NamedTuple

from twosource.agent.evidence.findings import Finding
from twosource.agent.evidence.independence import site_of
from twosource.agent.research.factcheck import keep_if_verified
from twosource.agent.research.plan import Question, SearchPlan, as_query, plan, plan_by_code
from twosource.agent.research.read import Address, Quota, read_page, read_pages
from twosource.agent.research.search import reading_order, search, search_all
from twosource.agent.research.summarise import Reading, summarise
from twosource.agent.runtime.parallel import each, spawn
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, failures
from twosource.agent.runtime.warmup import warm_up
from twosource.agent.text import addresses
from twosource.integrations.domains import canonical, host_of
from twosource.integrations.pages import Page
from twosource.integrations.search import Query, Results

FIRST_ROUND = Quota(pages=6, sites=4)
FINDINGS_A_PAGE = {"fact": 2, "broad": 4}
FINDINGS_IF_GIVEN = 5
MOST_LINKS = 5
PLANNING_SHARE = 0.15  # of the run's time


class Dossier(NamedTuple):
    """What research has turned up."""

    pages: list[Page]
    findings: list[Finding]  # verified: each page's best, then each page's next

    def plus(self, more: "Dossier") -> "Dossier":
        return Dossier(
            list(dict.fromkeys(self.pages + more.pages)),
            list(dict.fromkeys(self.findings + more.findings)),
        )


def plan_question(run: Run) -> SearchPlan:
    """The model plans while the question is searched as typed. If it fails, code plans.

    This also settles the language of the report.
    """
    asked = Question(text=run.question)
    # The journal holds their results for the first round. A follow-up may need no search.
    spawn(given_pages, run)
    if not run.earlier.pages:
        spawn(search, run, Query(text=as_query(run.question)))
    planning = spawn(plan, run, asked)

    def in_time() -> list[str]:
        return ["yes"] if wait([planning], run.config.max_seconds * PLANNING_SHARE).done else []

    planned = planning.result() if run.journal.choice("plan", [], in_time) else None
    if not isinstance(planned, SearchPlan):
        planned = plan_by_code(run, asked)
    run.settle_language(planned.language)
    return planned


def first_round(run: Run, planned: SearchPlan, known: Sequence[Page] = ()) -> Dossier:
    """What came with the question, and what the search fan finds beyond the `known` pages."""
    given = spawn(lambda: study_all(run, run.question, given_pages(run), planned.queries))
    queries = [Query(text=text) for text in planned.queries]
    found = dig(run, run.question, queries, known=known, most=FINDINGS_A_PAGE[planned.scope])
    return given.result().plus(found)


def given_pages(run: Run) -> list[Page]:
    """The files, and the pages that the question links to."""
    urls = addresses.urls(run.question)[:MOST_LINKS]
    outcomes = each(lambda url: read_page(run, Address(url=url)), urls)
    for url, outcome in zip(urls, outcomes, strict=True):
        if isinstance(outcome, Failure):
            run.notice(f"{host_of(url)} could not be read: {outcome.message}", "partial")
    return [*run.files, *(page for page in outcomes if isinstance(page, Page))]


def study_all(run: Run, question: str, pages: list[Page], wordings: list[str]) -> Dossier:
    readings = (
        Reading(question=question, queries=wordings, page=page, most=FINDINGS_IF_GIVEN)
        for page in pages
    )
    return Dossier(pages, _interleaved(each(lambda reading: study(run, reading), readings)))


def dig(
    run: Run,
    question: str,
    queries: Sequence[Query],
    quota: Quota = FIRST_ROUND,
    known: Sequence[Page] = (),
    most: int = FINDINGS_A_PAGE["fact"],
) -> Dossier:
    """One round. Each page is studied as soon as it has been read."""
    studies: dict[str, Future[list[Finding]]] = {}
    wordings = [query.text for query in queries]

    def begin(page: Page) -> None:
        reading = Reading(question=question, queries=wordings, page=page, most=most)
        studies[page.url] = spawn(study, run, reading)

    pages = gather(run, queries, quota, known, begin)
    run.progress("checking")
    return Dossier(pages, _interleaved(studies[page.url].result() for page in pages))


def gather(
    run: Run,
    queries: Sequence[Query],
    quota: Quota = FIRST_ROUND,
    known: Sequence[Page] = (),
    on_page: Callable[[Page], object] = lambda _: None,
) -> list[Page]:
    """Search all queries at once and read the best new hits. Tells the reader what went wrong."""
    run.progress("searching")
    run.queries += [query.text for query in queries]
    spawn(warm_up)
    outcomes = search_all(run, queries)
    read = {*(canonical(page.url) for page in known), *map(canonical, addresses.urls(run.question))}
    hits = reading_order(outcome for outcome in outcomes if isinstance(outcome, Results))
    urls = [url for url in hits if canonical(url) not in read]
    for failure in failures(outcomes)[:1]:
        run.notice(failure.message, "partial" if urls or failure.cause == "budget" else "failed")
    if not urls:
        return []

    run.progress("reading")
    pages, unread = read_pages(run, urls, quota, on_page)
    if not pages and not known and all(failure.cause != "budget" for failure in unread):
        run.notice(_why_unread(unread), "failed")
    elif pages and not known and quota == FIRST_ROUND and quota.lacking(page.url for page in pages):
        sites = len({site_of(page.url) for page in pages})
        run.notice(run.phrase("few_sources", pages=len(pages), domains=sites))
    return pages


def study(run: Run, reading: Reading) -> list[Finding]:
    """One page's findings that both code and the verifier accept."""
    summary = summarise(run, reading)
    if isinstance(summary, Failure):
        run.notice(summary.message, "partial")
        return []
    for rejected in summary.rejected:
        run.reject(rejected.text, rejected.reason)
    return list(filter(None, each(lambda found: keep_if_verified(run, found), summary.findings)))


def _interleaved(by_page: Iterable[list[Finding]]) -> list[Finding]:
    return [finding for rank in zip_longest(*by_page) for finding in rank if finding]


def _why_unread(unread: list[Failure]) -> str:
    commonest = Counter(failure.message for failure in unread).most_common(1)[0][0]
    return f"The search had hits, but none of the {len(unread)} tried could be read: {commonest}"
