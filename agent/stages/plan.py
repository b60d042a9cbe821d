"""Planning: which queries to search, and in which language to answer."""

from typing import Literal

from pydantic import BaseModel

from twosource.agent import languages
from twosource.agent.context import Run
from twosource.agent.evidence import checks
from twosource.agent.roles import Role
from twosource.agent.stages.step import step
from twosource.agent.text import words

FAN = 3
MOST_QUERIES = 4
LONGEST_QUERY = 400


class Brief(BaseModel, frozen=True):
    """One thing to find out."""

    question: str


class SearchPlan(BaseModel, frozen=True):
    language: str
    queries: list[str]
    scope: Literal["fact", "broad"]


PLANNER = Role("planner", "fast", SearchPlan, max_output_tokens=150)


@step
def plan(run: Run, brief: Brief) -> SearchPlan:
    proposed = PLANNER.ask(run, question=brief.question)
    code = proposed.language.strip().lower().replace("_", "-").partition("-")[0]
    return SearchPlan(
        language=code if languages.name(code) else languages.guess(brief.question),
        queries=_fan(run, brief, proposed.queries),
        scope=proposed.scope,
    )


def plan_by_code(run: Run, brief: Brief) -> SearchPlan:
    language = languages.guess(brief.question)
    return SearchPlan(language=language, queries=_fan(run, brief, []), scope="fact")


def verbatim(brief: Brief) -> str:
    return _as_query(brief.question)


def _fan(run: Run, brief: Brief, proposed: list[str]) -> list[str]:
    """The question as typed, then the model's queries, then as many of code's as it takes."""
    keywords = words.keywords(verbatim(brief))[: LONGEST_QUERY - 20] or verbatim(brief)
    asked = _unique([verbatim(brief), *map(_as_query, proposed)])[:MOST_QUERIES]
    spares = [keywords, f"{keywords} {run.today.year}", f"{keywords} facts"]
    return _unique(asked + spares)[: max(FAN, len(asked))]


def _as_query(text: str) -> str:
    return checks.tidy(text)[:LONGEST_QUERY]


def _unique(queries: list[str]) -> list[str]:
    first: dict[str, str] = {}
    for query in filter(None, queries):
        first.setdefault(query.casefold().rstrip("?"), query)
    return list(first.values())
