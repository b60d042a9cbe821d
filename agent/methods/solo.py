"""`solo`: the first round, then a researcher with tools for what is missing. `auto` chooses."""

from collections.abc import Sequence
from dataclasses import replace

from twosource.agent.evidence.facts import Assessment
from twosource.agent.loop.researcher import fill_gaps
from twosource.agent.methods.quick import quick
from twosource.agent.report.answer import Answer
from twosource.agent.research.compose import compose
from twosource.agent.research.gather import Start, first_facts, reassess, second_round, start
from twosource.agent.runtime.run import Run


def solo(run: Run, started: Start | None = None) -> Answer:
    """Asked for by name, it always takes up its tools. Chosen by `auto`, only if there is need."""
    is_chosen, started = started is not None, started or start(run)
    if started.plan.scope == "summary":
        return quick(run, started)
    assessment = first_facts(run, started)

    def written(found: Assessment, not_found: Sequence[str] = ()) -> Answer:
        return compose(run, replace(found, has_one_value=started.plan.scope == "fact"), not_found)

    is_enough = assessment.facts and not assessment.missing and started.plan.scope != "dig"
    if is_chosen and is_enough:
        return written(assessment)
    state = fill_gaps(
        run, run.question, assessment.evidence, started.plan.queries, assessment.missing
    )
    if not state.has_used_tools:
        return written(second_round(run, assessment))
    answer = written(reassess(run, assessment, state.evidence()), state.not_found)
    if state.appendices and not answer.claims:
        answer = answer.replace(answered="yes" if state.is_list_enough else "partly")
    return answer.replace(appendices=tuple(state.appendices))


def auto(run: Run) -> Answer:
    started = start(run)
    is_short = started.plan.scope in ("fact", "summary")
    run.log.method = "quick" if is_short else "solo"
    return (quick if is_short else solo)(run, started)
