"""Having a model write, run and mend code, until its work has been checked."""

import re

from pydantic import BaseModel

from twosource.agent.data.state import AnalysisState, describe
from twosource.agent.data.tools import TOOLS
from twosource.agent.loop.loop import Loop
from twosource.agent.runtime.roles import Role, messages
from twosource.agent.runtime.step import Failure, attempt
from twosource.integrations.llm import Message

MOST_DESCRIBED = 3  # tables in the opening prompt; `describe_data` has the others
MOST_RECALLED = 3  # earlier programs
TRIES_WITHOUT_TOOLS = 2
RESHAPES = re.compile(r"\b(?:groupby|pivot_table|crosstab|value_counts|resample)\b")
SENT_BACK = (
    "Your code filters, joins or groups, but never checks its totals. Run the final program again "
    "with a call to reconcile()."
)


class Program(BaseModel, frozen=True):
    code: str


CODER = Role("analyst", "strong", Program, max_output_tokens=1000)


def analyse(state: AnalysisState, before: str) -> None:
    """`before` is the conversation's last result. What was done is left on the state."""
    run = state.run
    run.log.progress("analysing")
    outcome = attempt(run, lambda: _work(state, before, ""))
    if not isinstance(outcome, Failure) and is_unchecked(state):
        outcome = attempt(run, lambda: _work(state, before, SENT_BACK))
    if isinstance(outcome, Failure):
        run.log.notice(outcome.message, "partial" if state.successes else "failed")


def is_unchecked(state: AnalysisState) -> bool:
    """Row counts are printed by themselves, but only the model knows which totals should agree."""
    done = [each for each in state.successes if not each.charts]
    reshaped = any(RESHAPES.search(each.code) or " -> " in each.output for each in done)
    checked = any("[check] " in each.output and "[check]" not in each.code for each in done)
    return reshaped and not checked


def _work(state: AnalysisState, before: str, feedback: str) -> None:
    run = state.run

    def values(has_tools: bool) -> dict[str, object]:
        tables = list(state.tables.values())
        return {
            "question": run.question,
            "before": before,
            "feedback": feedback,
            "has_tools": has_tools,
            "described": [describe(table) for table in tables[:MOST_DESCRIBED]],
            "others": [table.name for table in tables[MOST_DESCRIBED:]],
            "executions": state.executions[-MOST_RECALLED:],
        }

    def opening() -> tuple[Message, Message]:
        return messages("analyst", today=run.today, notes=run.notes, **values(has_tools=True))

    if state.calls_tools:
        loop = Loop("analyst", "strong", TOOLS, run.config.max_rounds)
        outcome = attempt(run, lambda: loop.work(state, opening))
        if isinstance(outcome, Failure) and outcome.cause != "rejected":
            run.log.notice(outcome.message, "partial" if state.successes else "failed")
            return
        state.calls_tools = bool(state.executions)
    # A model that cannot call tools is asked for its program as a plain reply.
    for _ in range(0 if state.calls_tools else TRIES_WITHOUT_TOOLS):
        if not (code := CODER.ask(run, **values(has_tools=False)).code.strip()):
            return
        if state.execute(code).ok:
            return
