"""Having a model write, run and mend code, until its output answers the question."""

from collections.abc import Sequence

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


class Program(BaseModel, frozen=True):
    code: str


CODER = Role("analyst", "strong", Program, max_output_tokens=1000)


def analyse(state: AnalysisState, refused: Sequence[str] = ()) -> None:
    """Let the model run programs, which are left on the state.

    `refused` are sentences of a draft whose numbers it has yet to print, each with the reason.
    """
    run = state.run
    run.log.progress("analysing")
    if isinstance(outcome := attempt(run, _work, state, refused), Failure):
        run.log.notice(outcome.message, "partial" if state.successes else "failed")


def _work(state: AnalysisState, refused: Sequence[str]) -> None:
    run = state.run

    def values(has_tools: bool) -> dict[str, object]:
        tables = list(state.tables.values())
        return {
            "question": run.question,
            "before": run.earlier.result,
            "refused": refused,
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
