"""`check`: a verdict on each claim in a text, from sources other than the text's own."""

from functools import partial

from twosource.agent.evidence.findings import Evidence
from twosource.agent.evidence.independence import is_origin, site_of
from twosource.agent.evidence.pages import bears_on
from twosource.agent.report import verdicts
from twosource.agent.report.answer import Answer, Layout
from twosource.agent.research.claims import MOST_CLAIMS, Checkable, claims_in
from twosource.agent.research.fetch import Quota, given_pages
from twosource.agent.research.plan import as_query
from twosource.agent.research.read import Focus, extract_all
from twosource.agent.research.rounds import search_and_read
from twosource.agent.research.search import start_searches
from twosource.agent.research.verdicts import rule
from twosource.agent.runtime.parallel import parallel_map
from twosource.agent.runtime.run import Run
from twosource.agent.text import addresses, figures, words
from twosource.integrations.search import Query

FOR_A_CLAIM = Quota(pages=4, sites=3)
MOST_READ = 4
LONGEST_TOPIC, COPIED_RUN = 10, 6  # words


def check(run: Run) -> Answer:
    given = given_pages(run)
    text, claims = claims_in(run, given)
    if not claims:
        run.log.notice(run.phrase("no_claims"))
        return Answer()
    if len(claims) > MOST_CLAIMS:
        run.log.notice(run.phrase("more_claims", count=MOST_CLAIMS), "partial")
    is_private = run.earlier.is_private or (bool(run.files) and text != run.question)
    origins = [run.question, *(page.text for page in given)]
    urls = [*addresses.urls(run.question), *(page.url for page in given)]
    own_sites = tuple(filter(None, dict.fromkeys(map(site_of, urls))))

    def examine(claim: Checkable) -> Evidence:
        if not is_private:
            wordings = [as_query(claim.claim), as_query(claim.query or words.keywords(claim.claim))]
        elif _is_topic(claim, text):
            wordings = [as_query(claim.query)]
        else:
            run.log.notice(run.phrase("not_searched"), "partial")
            return Evidence()
        searches = start_searches(run, (Query(text=w, skip_domains=own_sites) for w in wordings))
        found = search_and_read(run, searches, FOR_A_CLAIM)
        pages = [p for p in found if site_of(p.url) not in own_sites and not is_origin(p, origins)]
        if not run.config.has_model:
            return Evidence(pages)
        focus = Focus(f"Is this true today, and if not, what is? {claim.claim}", wordings)
        relevant = [page for page in pages if bears_on(page, wordings)][:MOST_READ]
        return extract_all(run, focus, relevant)._replace(pages=pages)

    claims = claims[:MOST_CLAIMS]
    evidence = dict(
        zip((each.claim for each in claims), parallel_map(examine, claims), strict=True)
    )
    if run.log.status == "failed" and not any(each.pages for each in evidence.values()):
        return Answer()
    run.budget.release_reserve()
    run.log.progress("checking")
    rulings, corrected = rule(run, text, evidence)
    statements = tuple(ruling.statement for ruling in rulings)
    settled = [ruling.kind != "unverifiable" for ruling in rulings]
    return Answer(
        (Layout(partial(verdicts.blocks, rulings, corrected, run.phrase), statements),),
        "yes" if all(settled) else "partly" if any(settled) else "no",
    )


def _is_topic(claim: Checkable, text: str) -> bool:
    """Tell whether a model's query is short, with no amount or sentence from a private text."""
    said = words.WORD.findall(claim.query)
    runs = (" ".join(said[n : n + COPIED_RUN]) for n in range(len(said) - COPIED_RUN + 1))
    amounts = {v for f in figures.find(claim.claim) if f.unit or f.noun for v in f.values}
    return (
        0 < len(said) <= LONGEST_TOPIC
        and not any(words.holds(text, each) for each in runs)
        and not any(amounts.intersection(f.values) for f in figures.find(claim.query))
    )
