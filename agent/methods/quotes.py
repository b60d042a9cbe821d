"""`quotes`: the best passages, cited. It needs no model."""

from twosource.agent.evidence.findings import Answer
from twosource.agent.research.compose import in_their_own_words
from twosource.agent.research.investigate import gather, given_pages
from twosource.agent.research.plan import Question, plan_by_code
from twosource.agent.runtime.parallel import spawn
from twosource.agent.runtime.run import Run
from twosource.integrations.search import Query


def quotes(run: Run) -> Answer:
    given = spawn(given_pages, run)
    planned = plan_by_code(run, Question(text=run.question))
    found = gather(run, [Query(text=text) for text in planned.queries], known=run.earlier.pages)
    run.progress("checking")
    return in_their_own_words(
        run, list(dict.fromkeys([*given.result(), *found, *run.earlier.pages]))
    )
