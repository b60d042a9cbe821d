"""`quick`: one round of research, a short answer, and one round for second sources."""

from twosource.agent.evidence.findings import Answer
from twosource.agent.research.compose import SHOWN, from_memory, write_up
from twosource.agent.research.investigate import first_round, plan_question
from twosource.agent.research.plan import SearchPlan
from twosource.agent.research.recall import recall
from twosource.agent.runtime.run import Run


def quick(run: Run, planned: SearchPlan | None = None) -> Answer:
    planned = planned or plan_question(run)
    known, most = recall(run, planned.queries), SHOWN[planned.scope]
    if answer := from_memory(run, known, most):
        return answer
    return write_up(run, first_round(run, planned, known.pages).plus(known), most)
