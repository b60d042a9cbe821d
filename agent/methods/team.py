"""`team`: a planner, researchers in parallel, writers, and a critic with two rounds."""

from functools import partial

from twosource.agent.deep.critic import criticise
from twosource.agent.deep.planning import WaitingPlan, plan_team
from twosource.agent.deep.report import write_report
from twosource.agent.deep.reread import read_again
from twosource.agent.deep.researchers import Researcher, research
from twosource.agent.report.answer import Answer
from twosource.agent.runtime.run import Run


def team(run: Run) -> Answer | WaitingPlan:
    if isinstance(plan := plan_team(run), WaitingPlan):
        return plan
    found = research(run, [Researcher(brief, run.config.researcher) for brief in plan.briefs])
    return write_report(run, read_again(run, found), reviewer=partial(criticise, run, plan))
