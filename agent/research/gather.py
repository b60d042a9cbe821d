"""Gathering the facts for one question: the first round, and more for what is missing."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import NamedTuple

from twosource.agent.evidence.facts import Assessment, Missing
from twosource.agent.evidence.findings import Evidence
from twosource.agent.evidence.independence import site_of
from twosource.agent.evidence.pages import bears_on, private_words
from twosource.agent.research.assess import assess
from twosource.agent.research.fetch import Quota, given_pages
from twosource.agent.research.plan import SearchPlan, as_query, other_queries, plan_question
from twosource.agent.research.read import Focus, extract_all
from twosource.agent.research.rounds import FIRST_ROUND, research_round
from twosource.agent.research.search import Searches, start_searches
from twosource.agent.runtime.parallel import spawn
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.warmup import warm_up
from twosource.agent.text import addresses, languages, ranking, words
from twosource.integrations.pages import Page
from twosource.integrations.search import Query

BROAD_ROUND = Quota(pages=7, sites=5)
FOR_A_FACT, FOR_BROAD, FOR_GIVEN = (2, 1), (6, 2), (8, 3)  # findings a page, and breadth
PAGES_A_GAP = 2
MOST_REREAD, MOST_RECALLED = 2, 4  # stored pages, for a gap and for a follow-up


class Start(NamedTuple):
    """A plan, and the work that began while it was being made."""

    plan: SearchPlan
    given: Future[list[Page]]
    searches: Searches


def start(run: Run) -> Start:
    """Plan while the question is searched as typed, unless it may need no search at all."""
    given = spawn(given_pages, run)
    may_need_none = run.earlier.pages or run.files or addresses.urls(run.question)
    early = start_searches(run, [] if may_need_none else [Query(text=as_query(run.question))])
    plan = plan_question(run)
    spawn(warm_up)  # any earlier, it would compete with loading the model's client
    return Start(plan, given, early)


def first_facts(run: Run, started: Start) -> Assessment:
    """Assess what is stored for a follow-up. Unless that is enough, search and assess again."""
    plan = started.plan
    focus = Focus(run.question, plan.queries, *(FOR_A_FACT if plan.scope == "fact" else FOR_BROAD))
    known = _recalled(run, focus)
    if known.findings and not run.files and not addresses.urls(run.spec.question):
        stored = assess(run, known)
        if (stored.facts and stored.is_whole) or run.earlier.is_private:
            return stored
    given = Focus(run.question, plan.queries, *FOR_GIVEN)
    reading = spawn(lambda: extract_all(run, given, started.given.result()))
    queries = [] if run.earlier.is_private else [Query(text=text) for text in plan.queries]
    searches = start_searches(run, queries, started.searches)
    quota = FIRST_ROUND if plan.scope == "fact" else BROAD_ROUND
    found = research_round(run, focus, searches, quota, known.pages)
    return assess(run, reading.result().plus(found).plus(known))


def second_round(run: Run, assessment: Assessment) -> Assessment:
    """Search for what is missing, and for a second source if the value asked has only one.

    If that finds only the first step of two, the second step gets a round of its own.
    """
    after = _round(run, _with_queries(run, assessment))
    tried = {query.casefold() for query in run.log.queries}
    new = [each for each in after.missing if each.query.casefold() not in tried]
    has_step = len(after.findings) > len(assessment.findings)
    if after.asked or not (new and has_step) or any(f.direct for f in after.findings.values()):
        return after
    return _round(run, replace(after, missing=new))


def _with_queries(run: Run, assessment: Assessment) -> Assessment:
    """After a miss the assessor has nothing to go on, so the planner gives other queries."""
    is_miss = not (assessment.facts or assessment.missing or run.log.excuses)
    if not is_miss or run.log.status != "complete" or run.earlier.is_private:
        return assessment
    return replace(assessment, missing=[Missing(run.question, q) for q in other_queries(run)])


def _round(run: Run, assessment: Assessment) -> Assessment:
    if run.log.status != "complete" or run.earlier.is_private:
        return assessment
    known = assessment.evidence
    missing = [each for each in assessment.missing if _is_public(run, each.query, known.pages)]
    queries = {Query(text=each.query): each for each in missing} or _second_source(run, assessment)
    if not queries:
        return assessment
    wanted = "; ".join(dict.fromkeys(each.what for each in queries.values()))
    focus = Focus(run.question, [query.text for query in queries], len(queries) + 1, wanted=wanted)
    stored = [page for page in known.pages if missing and bears_on(page, focus.queries)]
    rereading = spawn(extract_all, run, focus, _best(stored, focus.queries)[:MOST_REREAD])
    quota = Quota(PAGES_A_GAP * len(queries), PAGES_A_GAP)
    found = research_round(run, focus, start_searches(run, queries), quota, known.pages)
    return reassess(run, assessment, known.plus(rereading.result()).plus(found))


def reassess(run: Run, assessment: Assessment, evidence: Evidence) -> Assessment:
    """Assess again only if there are new findings."""
    if {each.quote for each in evidence.findings} <= {
        f.quote for f in assessment.evidence.findings
    }:
        return replace(assessment, evidence=evidence)
    run.budget.release_reserve()
    return assess(run, evidence)


def _second_source(run: Run, assessment: Assessment) -> dict[Query, Missing]:
    if not (fact := assessment.asked):
        return {}
    quotes = [finding.quote for finding in fact.values[0].findings]
    if len(assessment.independent(quotes)) > 1 or not all(q.page.is_linkable for q in quotes):
        return {}
    text = as_query(f"{fact.subject} {fact.attribute}")
    if not _is_public(run, text, assessment.evidence.pages):
        return {}
    sites = tuple(dict.fromkeys(site_of(quote.page.url) for quote in quotes))
    return {Query(text=text, skip_domains=sites): Missing(fact.topic, text)}


def _is_public(run: Run, query: str, pages: Sequence[Page]) -> bool:
    """Tell whether a model's query has no word that only an upload or a note has."""
    return bool(query) and not private_words(query, run.typed, pages)


def _recalled(run: Run, focus: Focus) -> Evidence:
    """Return a follow-up's stored facts, and what its stored pages say on the new question."""
    pages = [page for page in run.earlier.pages if page not in run.files]
    wordings = [run.question, *focus.queries]
    relevant = [page for page in pages if page.private or bears_on(page, wordings)]
    read = extract_all(run, focus, _best(relevant, wordings)[:MOST_RECALLED])
    fresh = {finding.quote for finding in read.findings}
    stored = run.earlier.assessment.findings.values() if run.earlier.assessment else ()
    # They answered another question, so none is a direct answer to this one.
    kept = [f.model_copy(update={"direct": False}) for f in stored if f.quote not in fresh]
    return read.plus(Evidence(pages, kept))


def _best(pages: Sequence[Page], wordings: Iterable[str]) -> list[Page]:
    """Order pages by their words, with uploads first."""
    wanted = words.query_terms(" ".join(wordings), languages.ENGLISH)
    texts = [words.terms(page.text[:100_000], languages.ENGLISH) for page in pages]
    scores = dict(zip(pages, ranking.bm25(wanted, texts), strict=True))
    return sorted(pages, key=lambda page: (not page.private, -scores[page]))
