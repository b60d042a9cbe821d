"""`quick`: one round of research, a short answer, and one round for second sources."""

from twosource.agent import languages
from twosource.agent.context import Run
from twosource.agent.evidence.findings import Answer
from twosource.agent.methods.quotes import emergency_exit
from twosource.agent.stages.crosscheck import cross_check
from twosource.agent.stages.investigate import Dossier, first_round, prepare
from twosource.agent.stages.plan import Brief
from twosource.agent.stages.review import review, suspected, unwritten
from twosource.agent.stages.step import Failure
from twosource.agent.stages.write import Assignment, write_report

SHOWN = {"fact": 3, "broad": 6}  # findings below the answer


def quick(run: Run) -> Answer:
    brief = Brief(question=run.question)
    planned = prepare(run, brief)
    run.language = planned.language if languages.name(planned.language) else run.language
    return write_up(run, first_round(run, brief, planned), SHOWN[planned.scope])


def write_up(run: Run, dossier: Dossier, most: int) -> Answer:
    if not dossier.findings:
        return emergency_exit(run, dossier.pages)
    run.budget.release_reserve()
    run.progress("writing")
    assignment = Assignment(question=run.question, findings=dossier.findings, most=most)
    draft = write_report(run, assignment)
    if isinstance(draft, Failure):
        run.notice(draft.message, "partial")
        return cross_check(run, unwritten(assignment), dossier)
    return cross_check(run, review(run, assignment, draft), dossier, suspected(assignment, draft))
