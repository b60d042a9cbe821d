"""Planning: which queries to search, and in which language to answer."""

from typing import Literal

from pydantic import BaseModel

from twosource.agent.evidence import checks
from twosource.agent.runtime.roles import Role
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import step
from twosource.agent.text import words

FAN = 3
MOST_QUERIES = 4
LONGEST_QUERY = 400


class Question(BaseModel, frozen=True):
    """One thing to find out."""

    text: str


class SearchPlan(BaseModel, frozen=True):
    language: str
    queries: list[str]
    scope: Literal["fact", "broad"]


PLANNER = Role("planner", "fast", SearchPlan, max_output_tokens=150)


@step
def plan(run: Run, asked: Question) -> SearchPlan:
    proposed = PLANNER.ask(run, question=asked.text)
    return SearchPlan(
        language=proposed.language,
        queries=fan(run, asked.text, proposed.queries),
        scope=proposed.scope,
    )


def plan_by_code(run: Run, asked: Question) -> SearchPlan:
    return SearchPlan(language="", queries=fan(run, asked.text, []), scope="fact")


def fan(run: Run, question: str, proposed: list[str]) -> list[str]:
    """The question as typed, then the model's queries, then as many of code's as it takes."""
    keywords = words.keywords(as_query(question))[: LONGEST_QUERY - 20] or as_query(question)
    first = _unique([as_query(question), *map(as_query, proposed)])[:MOST_QUERIES]
    spares = [keywords, f"{keywords} {run.today.year}", f"{keywords} facts"]
    return _unique(first + spares)[: max(FAN, len(first))]


def as_query(text: str) -> str:
    return checks.tidy(text)[:LONGEST_QUERY]


def _unique(queries: list[str]) -> list[str]:
    first: dict[str, str] = {}
    for query in filter(None, queries):
        first.setdefault(query.casefold().rstrip("?"), query)
    return list(first.values())
