"""`quick`: one round of research, one more for what is missing, and a short answer."""

from dataclasses import replace

from twosource.agent.report.answer import Answer
from twosource.agent.research.compose import compose
from twosource.agent.research.gather import Start, first_facts, second_round, start
from twosource.agent.research.summary import summarise
from twosource.agent.runtime.run import Run


def quick(run: Run, started: Start | None = None) -> Answer:
    started = started or start(run)
    if started.plan.scope == "summary":
        return summarise(run, started.given.result())
    assessment = second_round(run, first_facts(run, started))
    return compose(run, replace(assessment, has_one_value=started.plan.scope == "fact"))
