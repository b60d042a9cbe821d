"""From a dossier to an answer: write, review and cross-check, or fall back on passages."""

from collections.abc import Iterable, Sequence

from twosource.agent.evidence import conflicts
from twosource.agent.evidence.findings import Answer, Appendix, Finding
from twosource.agent.research.crosscheck import cross_check
from twosource.agent.research.investigate import Dossier
from twosource.agent.research.passages import best_quotes, relevant
from twosource.agent.research.review import review, suspected, unwritten
from twosource.agent.research.write import Assignment, write_report
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure
from twosource.agent.text import addresses
from twosource.integrations.pages import Page

SHOWN = {"fact": 3, "broad": 6}  # findings below the answer
ALL_REJECTED = "None of the model's claims passed the checks: try a stronger TWOSOURCE_MODEL."


def write_up(run: Run, dossier: Dossier, most: int, appendices: Iterable[Appendix] = ()) -> Answer:
    answer = (
        _written(run, dossier, most) if dossier.findings else emergency_exit(run, dossier.pages)
    )
    return answer.but(appendices=tuple(appendices))


def in_their_own_words(run: Run, pages: Sequence[Page]) -> Answer:
    """The best passages, with the conflicts that code can see."""
    found = [each for each in relevant(run, pages) if not run.is_barred(each.quotes[0])]
    answer = best_quotes(run, pages, found)
    pairs = conflicts.candidates(answer, found)
    plain = (pair for pair in pairs if conflicts.clash(*pair, run.question) == "plain")
    return conflicts.settle(answer, plain)


def emergency_exit(run: Run, pages: Sequence[Page]) -> Answer:
    """For a run with no verified finding. If the model just found nothing, that stands."""
    if run.status == "complete" and not run.rejected:
        return Answer()
    answer = in_their_own_words(run, pages)
    if answer.claims:
        run.switch_to("quotes")
    if run.status == "complete":
        run.notice(ALL_REJECTED, "partial" if answer.claims else "complete")
    return answer


def from_memory(run: Run, known: Dossier, most: int) -> Answer | None:
    """A follow-up's answer, if the stored evidence leaves no gap to search for."""
    if run.earlier.is_private:
        return write_up(run, known, most)
    if not known.findings or run.files or addresses.urls(run.asked):
        return None
    answer, doubts = drafted(run, known.findings, most)
    return cross_check(run, answer, known, doubts) if answer.lead and not answer.gaps else None


def _written(run: Run, dossier: Dossier, most: int) -> Answer:
    run.budget.release_reserve()
    answer, doubts = drafted(run, dossier.findings, most)
    return cross_check(run, answer, dossier, doubts)


def drafted(run: Run, findings: list[Finding], most: int) -> tuple[Answer, list[conflicts.Pair]]:
    """The reviewed draft, and the conflicts that its writer suspects."""
    run.progress("writing")
    assignment = Assignment(question=run.question, findings=findings, most=most)
    draft = write_report(run, assignment)
    if isinstance(draft, Failure):
        run.notice(draft.message, "partial")
        return unwritten(assignment), []
    return review(run, assignment, draft), suspected(assignment, draft)
