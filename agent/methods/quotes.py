"""`quotes`: the best passages, cited. It needs no model."""

from twosource.agent.report.answer import Answer
from twosource.agent.research.fetch import given_pages
from twosource.agent.research.keyless import in_own_words
from twosource.agent.research.passages import relevant
from twosource.agent.research.plan import queries_for
from twosource.agent.research.rounds import search_and_read
from twosource.agent.research.search import start_searches
from twosource.agent.runtime.parallel import spawn
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.warmup import warm_up
from twosource.integrations.search import Query


def quotes(run: Run) -> Answer:
    run.settle_language()
    given = spawn(given_pages, run)
    texts = [] if run.earlier.is_private else queries_for(run, run.question, [])
    searches = start_searches(run, (Query(text=text) for text in texts))
    spawn(warm_up)
    found = search_and_read(run, searches, known=run.earlier.pages)
    run.log.progress("checking")
    pages = list(dict.fromkeys([*given.result(), *found, *run.earlier.pages]))
    return in_own_words(run, relevant(run, pages), pages)
