"""Follow-ups: what "the second one" means, and what the pages already read say about it."""

import json

from pydantic import BaseModel

from twosource.agent.conversation.questions import leans_on_earlier
from twosource.agent.evidence import checks
from twosource.agent.research.investigate import Dossier, study_all
from twosource.agent.runtime.roles import Role
from twosource.agent.runtime.run import Earlier, Run
from twosource.agent.runtime.step import Failure, attempt
from twosource.agent.schema import Report
from twosource.agent.text import ranking, words
from twosource.integrations.pages import Page
from twosource.integrations.tables import Hints
from twosource.storage import runs, sources

MOST_CLAIMS = 15  # of the earlier answer, shown to the model
MOST_CARRIED = 16  # pages
MOST_STUDIED = 5
RESULT_CHARS = 2000


class FollowUp(BaseModel, frozen=True):
    follows_up: bool
    question: str


RESOLVER = Role("followup", "fast", FollowUp, max_output_tokens=200)


def resolve(run: Run, previous: str) -> None:
    """If the question leans on the previous run, make it stand alone and take over its evidence."""
    row = run.db.wait(runs.get(run.db, previous))
    if not row or not row.report or row.conversation != run.conversation:
        return
    report, before = Report.model_validate_json(row.report), row.resolved or row.question
    claims = [claim.text for claim in report.claims[:MOST_CLAIMS]]
    is_data = report.method == "data"
    if is_data and not claims and Hints.from_text(run.question) != Hints():
        question = before  # the message settles how to read the file, and the question stands
    elif not (question := _standing_alone(run, before, claims, is_data) or ""):
        return
    run.db.wait(runs.link(run.db, run.id, previous, question))
    numbers = {found.url: found.source for _, found in run.db.wait(runs.findings(run.db, previous))}
    stored = run.db.wait(sources.of_run(run.db, previous))
    pages = [Page(**json.loads(each.details), text=each.text) for each in stored]
    pages.sort(key=lambda page: (not page.private, page.url not in numbers, page.url))
    run.earlier = Earlier(
        pages=[run.journal.keep(page) for page in pages[:MOST_CARRIED]],
        numbers=numbers,
        is_private=_draws_on_private(question, f"{row.question} {run.question}", pages),
        result=f"{before}\n{report.markdown[:RESULT_CHARS]}" if is_data else "",
    )
    run.question = question


def recall(run: Run, wordings: list[str]) -> Dossier:
    """Study the stored pages that bear most on the question. Nothing is fetched."""
    pages = [page for page in run.earlier.pages if page not in run.files]
    wanted = set(words.terms(" ".join([run.question, *wordings])))
    scores = ranking.bm25(wanted, [words.terms(page.text[:100_000]) for page in pages])
    best = sorted(range(len(pages)), key=lambda i: (not pages[i].private, -scores[i]))
    studied = study_all(run, run.question, [pages[i] for i in best[:MOST_STUDIED]], wordings)
    return Dossier(pages, studied.findings)


def _standing_alone(run: Run, before: str, claims: list[str], is_data: bool) -> str | None:
    joined = f"{run.question} ({words.keywords(before)[:300]})"
    read = None
    if run.config.has_model:
        values = {"before": before, "claims": claims, "question": run.question, "is_data": is_data}
        read = attempt(run, "follow-up", lambda: RESOLVER.ask(run, **values))
    if read is None or isinstance(read, Failure):
        return joined if leans_on_earlier(run.question) or is_data else None
    if not read.follows_up:
        return None
    # Later checks trust the question's names, so it may hold nothing that nobody has said.
    question, said = checks.tidy(read.question), "\n".join([before, run.question, *claims])
    is_invented = checks.name_fault(question, said) or checks.invention(question, said)
    return joined if is_invented or not words.terms(question) else question


def _draws_on_private(question: str, typed: str, pages: list[Page]) -> bool:
    added = set(words.terms(question)) - set(words.terms(typed))
    private, public = (
        {term for page in pages if page.private == side for term in words.terms(page.text)}
        for side in (True, False)
    )
    return bool(added & private - public)
