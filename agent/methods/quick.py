"""`quick`: one round of research, a short answer, and a look for second sources."""

from twosource.agent import languages
from twosource.agent.context import Run
from twosource.agent.evidence.findings import Answer, Finding
from twosource.agent.methods.quotes import emergency_exit
from twosource.agent.stages.crosscheck import cross_check
from twosource.agent.stages.investigate import first_round, prepare
from twosource.agent.stages.plan import Brief
from twosource.agent.stages.review import review, unwritten
from twosource.agent.stages.step import Failure
from twosource.agent.stages.write import Assignment, write_report

SHOWN = {"fact": 3, "broad": 6}  # findings below the answer


def quick(run: Run) -> Answer:
    brief = Brief(question=run.question)
    planned = prepare(run, brief)
    run.language = planned.language if languages.name(planned.language) else run.language
    pages, findings = first_round(run, brief, planned)
    if not findings:
        return emergency_exit(run, pages)
    return cross_check(run, write_up(run, findings, SHOWN[planned.scope]), pages)


def write_up(run: Run, findings: list[Finding], most: int) -> Answer:
    run.budget.release_reserve()
    run.progress("writing")
    assignment = Assignment(question=run.question, findings=findings, most=most)
    draft = write_report(run, assignment)
    if isinstance(draft, Failure):
        run.notice(draft.message, "partial")
        return unwritten(assignment)
    return review(run, assignment, draft)
