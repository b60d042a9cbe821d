"""The researcher with tools: it chooses among hits, reads, and saves what is still missing."""

from collections.abc import Mapping, Sequence

from twosource.agent.evidence.facts import Missing
from twosource.agent.evidence.findings import Evidence
from twosource.agent.evidence.pages import private_words
from twosource.agent.loop.loop import MOST_READS, Loop
from twosource.agent.loop.state import LoopState
from twosource.agent.loop.tools import TOOLS
from twosource.agent.loop.tools.tool import Tool
from twosource.agent.loop.tools.web import listed
from twosource.agent.research.search import reading_order, search_all
from twosource.agent.runtime.roles import messages, system_part
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, attempt, excuse, failures
from twosource.integrations.domains import canonical
from twosource.integrations.llm import Message
from twosource.integrations.search import Hit, Query, Results
from twosource.skills import Library

PROMPT = "researcher"
MOST_HITS, MOST_QUERIES = 14, 12  # listed in the prompt


def fill_gaps(
    run: Run,
    question: str,
    known: Evidence,
    searched: Sequence[str],
    missing: Sequence[Missing],
    tools: Mapping[str, type[Tool]] = TOOLS,
    rounds: int | None = None,
) -> LoopState:
    """Search for what is missing, then let the model work with the hits in front of it."""
    state = LoopState(run, question, known, searched)
    rounds = run.config.max_rounds if rounds is None else rounds
    if not rounds:
        return state
    run.log.progress("digging")
    hits = listed(state, _hits(state, missing)) if "web_search" in tools else []
    loop = Loop(PROMPT, run.tier or run.config.researcher, tools, rounds, ends_on_saving=True)
    outcome = attempt(run, loop.work, state, lambda: _opening(state, missing, hits))
    # A model that takes no tools is no failure: the caller reads by code instead.
    if isinstance(outcome, Failure) and (outcome.cause != "rejected" or state.has_used_tools):
        excuse(run, outcome)
    if state.failures and not state.saved:  # failed never looks like found nothing
        excuse(run, min(state.failures, key=lambda failure: failure.message))
    return state


def system_prompt(skills: Library) -> str:
    return system_part(PROMPT, skills=skills.index())


def _hits(state: LoopState, missing: Sequence[Missing]) -> list[Hit]:
    run = state.run
    texts = [
        m.query for m in missing if m.query and not private_words(m.query, run.typed, state.pages)
    ]
    texts = [] if run.earlier.is_private else texts
    state.queries += texts
    run.log.queries += texts
    outcomes = search_all(run, [Query(text=text) for text in texts])
    for failure in failures(outcomes)[:1]:
        excuse(run, failure)
    results = [outcome for outcome in outcomes if isinstance(outcome, Results)]
    hits = {hit.url: hit for result in reversed(results) for hit in result.hits}
    read = {canonical(page.url) for page in state.pages}
    return [hits[url] for url in reading_order(results) if canonical(url) not in read][:MOST_HITS]


def _opening(
    state: LoopState, missing: Sequence[Missing], hits: list[str]
) -> tuple[Message, Message]:
    run = state.run
    return messages(
        PROMPT,
        skills=state.skills.index(),
        today=run.today,
        notes=run.notes,
        guidance=run.guidance,
        question=state.question,
        missing=list(dict.fromkeys(each.what for each in missing if each.what)),
        queries=list(dict.fromkeys(state.queries))[-MOST_QUERIES:],
        hits=hits,
        most_pages=min(run.config.pages_a_brief, MOST_READS),
        pages=state.pages,
        findings=state.evidence().findings,
    )
