"""Planning: which queries to search, what kind of answer is wanted, and in which language."""

from concurrent.futures import wait
from typing import Literal

from pydantic import BaseModel

from twosource.agent.evidence import checks
from twosource.agent.runtime.parallel import start_call
from twosource.agent.runtime.roles import Role
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import attempt
from twosource.agent.text import addresses, words

FEWEST_QUERIES, MOST_QUERIES = 3, 5
AFTER_A_MISS = 2  # queries
LONGEST_QUERY = 400
PLANNING_SHARE = 0.15  # of the run's time

Scope = Literal["fact", "broad", "dig", "summary"]


class SearchPlan(BaseModel, frozen=True):
    language: str
    scope: Scope
    queries: list[str]


PLANNER = Role("planner", "fast", SearchPlan, max_output_tokens=200)


def plan_question(run: Run) -> SearchPlan:
    """Return the model's plan, or code's if that fails or is late, and settle the language."""
    if (understood := run.spec.understanding) and understood.scope:
        plan = SearchPlan.model_validate(understood.model_dump())
    else:
        plan = _in_time(run) or SearchPlan(language="", scope="fact", queries=[])
    run.settle_language(plan.language)
    has_text = run.files or addresses.urls(run.question)
    return SearchPlan(
        language=plan.language,
        scope="broad" if plan.scope == "summary" and not has_text else plan.scope,
        queries=queries_for(run, run.question, plan.queries),
    )


def _in_time(run: Run) -> SearchPlan | None:
    values = {"question": run.question, "has_files": bool(run.files), "tried": ()}
    planning = start_call(lambda: attempt(run, PLANNER.ask, run, **values))

    def is_done() -> list[str]:
        return ["yes"] if wait([planning], run.config.max_seconds * PLANNING_SHARE).done else []

    plan = planning.result() if run.journal.choice("plan", [], is_done) else None
    return plan if isinstance(plan, SearchPlan) else None


def other_queries(run: Run) -> list[str]:
    """Return a model's new queries, after all those tried have found nothing."""
    tried = _unique(run.log.queries)
    plan = attempt(run, PLANNER.ask, run, question=run.question, has_files=False, tried=tried)
    proposed = plan.queries if isinstance(plan, SearchPlan) else []
    return _unique([*tried, *map(as_query, proposed)])[len(tried) :][:AFTER_A_MISS]


def queries_for(run: Run, question: str, proposed: list[str]) -> list[str]:
    """Return the question as typed, the model's queries, and as many of code's as it takes."""
    keywords = words.keywords(as_query(question))[: LONGEST_QUERY - 20] or as_query(question)
    first = _unique([as_query(question), *map(as_query, proposed)])[:MOST_QUERIES]
    spares = [keywords, f"{keywords} {run.today.year}", f"{keywords} facts"]
    return _unique(first + spares)[: max(FEWEST_QUERIES, len(first))]


def as_query(text: str) -> str:
    return checks.tidy(text, text)[:LONGEST_QUERY]


def _unique(queries: list[str]) -> list[str]:
    first: dict[str, str] = {}
    for query in filter(None, queries):
        first.setdefault(query.casefold().rstrip("?"), query)
    return list(first.values())
