"""Follow-ups: what "the second one" means, and what the run before it leaves to start from."""

from pydantic import BaseModel

from twosource.agent.conversation import stored
from twosource.agent.conversation.questions import leans_on_earlier
from twosource.agent.conversation.situation import answer_text
from twosource.agent.evidence import checks
from twosource.agent.evidence.pages import private_words
from twosource.agent.runtime.roles import Role
from twosource.agent.runtime.run import Earlier, Run
from twosource.agent.runtime.step import Failure, attempt
from twosource.agent.text import names, words
from twosource.integrations.tables import Hints
from twosource.storage import runs

MOST_CLAIMS = 15  # of the earlier answer, shown to the model
MOST_CARRIED = 24  # pages
RESULT_CHARS = 2000


class FollowUp(BaseModel, frozen=True):
    follows_up: bool
    question: str


RESOLVER = Role("followup", "fast", FollowUp, max_output_tokens=200)


def resolve(run: Run, previous: str) -> Run:
    """Return a follow-up's run with a question that stands alone, and the facts before it."""
    db = run.db
    row = db.wait(runs.get(db, previous))
    if not row or not row.report or row.conversation != run.spec.conversation:
        return run
    report, before = stored.report(db, row.report), row.resolved or row.question
    claims = [claim.text for claim in report.claims[:MOST_CLAIMS]]
    is_data = report.method == "data"
    if is_data and not claims and Hints.from_text(run.spec.question) != Hints():
        question = before  # the message settles how to read the file, and the question stands
    elif run.spec.understanding:
        question = run.question
    elif not (question := _standing_alone(run, before, claims, is_data) or ""):
        return run
    # A reworked answer is still the answer to the question before it.
    is_rework = run.log.method == "rework"
    db.wait(runs.link(db, run.spec.id, previous, before if is_rework else question))
    cited = {found.url for _, found in db.wait(runs.findings(db, previous))}
    pages = list(db.wait(stored.pages(db, previous)).values())
    pages.sort(key=lambda page: (not page.private, page.url not in cited, page.url))
    carried = {page.url: run.journal.keep(page) for page in pages[:MOST_CARRIED]}
    # A file that came again under the same name has another text, so the old spans do not fit.
    unchanged = {page.url: page for page in pages if carried.get(page.url) == page}
    typed = "\n".join(db.wait(runs.questions(db, previous)))
    earlier = Earlier(
        pages=list(carried.values()),
        assessment=db.wait(stored.assessment(db, row, unchanged)),
        answer=db.wait(answer_text(db, row.report)),
        typed=typed,
        is_private=bool(private_words(question, f"{typed} {run.spec.question}", pages)),
        result=f"{before}\n{report.markdown[:RESULT_CHARS]}" if is_data else "",
    )
    return run.replace(question=question, earlier=earlier)


def _standing_alone(run: Run, before: str, claims: list[str], is_data: bool) -> str | None:
    joined = f"{run.question} ({words.keywords(before)[:300]})"
    read = None
    if run.config.has_model:
        values = {"before": before, "claims": claims, "question": run.question, "is_data": is_data}
        read = attempt(run, RESOLVER.ask, run, **values)
    if read is None or isinstance(read, Failure):
        return joined if leans_on_earlier(run.question) or is_data else None
    if not read.follows_up:
        return None
    # The question is searched and its links are read, so it may hold nothing that nobody has said.
    question, said = checks.tidy(read.question), "\n".join([before, run.question, *claims])
    is_invented = names.stranger(question, said) or checks.veto(question[:700], (), said)
    return joined if is_invented or not words.terms(question) else question
