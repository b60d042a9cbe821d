"""The first round, driven by code: search, read, propose and verify, each as early as it can be."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from itertools import zip_longest

from twosource.agent.context import Run
from twosource.agent.evidence.findings import Finding
from twosource.agent.evidence.independence import site_of
from twosource.agent.stages.factcheck import verify
from twosource.agent.stages.plan import Brief, SearchPlan, plan, plan_by_code, verbatim
from twosource.agent.stages.read import Quota, read_pages
from twosource.agent.stages.search import reading_order, search
from twosource.agent.stages.step import Failure, failures
from twosource.agent.stages.summarise import Reading, summarise
from twosource.agent.tasks import each, spawn
from twosource.integrations.pages import Page
from twosource.integrations.search import Query, Results

FIRST_ROUND = Quota(pages=6, sites=4)
FINDINGS_A_PAGE = {"fact": 2, "broad": 4}


def prepare(run: Run, brief: Brief) -> SearchPlan:
    """The model plans while the question is searched as typed. If it fails, code plans."""
    spawn(search, run, Query(text=verbatim(brief)))  # the journal holds its result for the fan
    planned = plan(run, brief)
    return plan_by_code(run, brief) if isinstance(planned, Failure) else planned


def gather(
    run: Run, queries: list[str], on_page: Callable[[Page], object] = lambda _: None
) -> list[Page]:
    """Search all queries at once and read the best hits. Tells the reader what went wrong."""
    run.progress("searching")
    run.queries += queries
    outcomes = each(lambda text: search(run, Query(text=text)), queries)
    urls = reading_order(outcome for outcome in outcomes if isinstance(outcome, Results))
    for failure in failures(outcomes)[:1]:
        run.notice(failure.message, "partial" if urls or failure.cause == "budget" else "failed")
    if not urls:
        return []

    run.progress("reading")
    pages, unread = read_pages(run, urls, FIRST_ROUND, on_page)
    if not pages and all(failure.cause != "budget" for failure in unread):
        run.notice(_why_unread(unread), "failed")
    elif pages and FIRST_ROUND.lacking(page.url for page in pages):
        sites = len({site_of(page.url) for page in pages})
        run.notice(run.phrase("few_sources", pages=len(pages), domains=sites))
    return pages


def first_round(run: Run, brief: Brief, planned: SearchPlan) -> tuple[list[Page], list[Finding]]:
    """The pages read, and their verified findings: each page's best, then each page's next."""
    studies: dict[str, Future[list[Finding]]] = {}

    def begin(page: Page) -> None:
        most = FINDINGS_A_PAGE[planned.scope]
        reading = Reading(question=brief.question, queries=planned.queries, page=page, most=most)
        studies[page.url] = spawn(study, run, reading)

    pages = gather(run, planned.queries, begin)
    run.progress("checking")
    by_page = [studies[page.url].result() for page in pages]
    return pages, [finding for rank in zip_longest(*by_page) for finding in rank if finding]


def study(run: Run, reading: Reading) -> list[Finding]:
    """One page's findings that both code and the verifier accept."""
    summary = summarise(run, reading)
    if isinstance(summary, Failure):
        run.notice(summary.message, "partial")
        return []
    for rejected in summary.rejected:
        run.reject(rejected.text, rejected.reason)
    verified = list(filter(None, each(lambda finding: verify(run, finding), summary.findings)))
    run.verified += verified
    return verified


def _why_unread(unread: list[Failure]) -> str:
    commonest = Counter(failure.message for failure in unread).most_common(1)[0][0]
    return f"The search had hits, but none of the {len(unread)} tried could be read: {commonest}"
