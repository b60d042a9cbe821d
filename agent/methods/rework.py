"""`rework`: the last answer in another form, from its stored facts and with no search."""

from twosource.agent.errors import UsageError
from twosource.agent.report.answer import Answer
from twosource.agent.research.compose import finish
from twosource.agent.research.draft import Draft
from twosource.agent.research.write import write
from twosource.agent.runtime.roles import Role
from twosource.agent.runtime.run import Run

REWORKER = Role("rework", "strong", Draft, max_output_tokens=3000)


def rework(run: Run) -> Answer:
    """Write once and check once. With the call that read the request, that makes three."""
    earlier = run.earlier
    if not (earlier.assessment and earlier.assessment.facts):
        raise UsageError("There is no answer here to rework: ask a question first.")
    run.budget.release_reserve()
    run.log.progress("writing")
    draft = write(run, REWORKER, earlier.assessment, typed=earlier.typed, answer=earlier.answer)
    return finish(run, earlier.assessment, draft, may_repair=False).ready_to_send()
