"""`solo`: the first round, then one researcher with tools. `auto` picks it or `quick`."""

from twosource.agent.evidence.findings import Answer
from twosource.agent.loop.pursue import pursue
from twosource.agent.methods.quick import quick
from twosource.agent.research.compose import SHOWN, from_memory, write_up
from twosource.agent.research.investigate import first_round, plan_question
from twosource.agent.research.plan import SearchPlan
from twosource.agent.research.recall import recall
from twosource.agent.runtime.run import Run


def solo(run: Run, planned: SearchPlan | None = None) -> Answer:
    planned = planned or plan_question(run)
    known = recall(run, planned.queries)
    if answer := from_memory(run, known, SHOWN["broad"]):
        return answer
    dossier = first_round(run, planned, known.pages).plus(known)
    desk = pursue(run, run.question, dossier, planned.queries)
    return write_up(run, desk.dossier(), SHOWN["broad"], desk.appendices)


def auto(run: Run) -> Answer:
    planned = plan_question(run)
    run.switch_to("quick" if planned.scope == "fact" else "solo")
    return (quick if run.method == "quick" else solo)(run, planned)
