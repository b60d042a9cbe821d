"""`quotes`: the best passages, cited. It needs no model, so it is also the emergency exit."""

from collections.abc import Sequence

from twosource.agent.context import Run
from twosource.agent.evidence import conflicts
from twosource.agent.evidence.findings import Answer
from twosource.agent.stages.investigate import gather
from twosource.agent.stages.passages import best_quotes, relevant
from twosource.agent.stages.plan import Brief, plan_by_code
from twosource.integrations.pages import Page
from twosource.integrations.search import Query

ALL_REJECTED = "None of the model's claims passed the checks: try a stronger TWOSOURCE_MODEL."


def quotes(run: Run) -> Answer:
    planned = plan_by_code(run, Brief(question=run.question))
    pages = gather(run, [Query(text=text) for text in planned.queries])
    run.progress("checking")
    return _passages(run, pages)


def emergency_exit(run: Run, pages: Sequence[Page]) -> Answer:
    """For a run with no verified finding. If the model just found nothing, that stands."""
    if run.status == "complete" and not run.rejected:
        return Answer()
    answer = _passages(run, pages)
    if answer.claims:
        run.method = "quotes"
    if run.status == "complete":
        run.notice(ALL_REJECTED, "partial" if answer.claims else "complete")
    return answer


def _passages(run: Run, pages: Sequence[Page]) -> Answer:
    found = relevant(run, pages)
    answer = best_quotes(run, pages, found)
    pairs = conflicts.candidates(answer, found)
    plain = (pair for pair in pairs if conflicts.clash(*pair, run.question) == "plain")
    return conflicts.settle(answer, plain)
