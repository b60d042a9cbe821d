"""`quick`: one round of research, a short answer, and one round for second sources."""

from twosource.agent.context import Run
from twosource.agent.evidence.findings import Answer
from twosource.agent.stages.compose import SHOWN, write_up
from twosource.agent.stages.investigate import first_round, plan_question
from twosource.agent.stages.plan import SearchPlan


def quick(run: Run, planned: SearchPlan | None = None) -> Answer:
    planned = planned or plan_question(run)
    return write_up(run, first_round(run, planned), SHOWN[planned.scope])
