"""`check`: a verdict on each claim in a text, from sources other than the text's own."""

from collections.abc import Sequence

from twosource.agent.evidence import agreement, checks, conflicts
from twosource.agent.evidence.findings import Answer, Finding, Quote
from twosource.agent.evidence.independence import independent, is_origin, site_of
from twosource.agent.research.claims import Checkable, claims_in
from twosource.agent.research.factcheck import Judgement, judge
from twosource.agent.research.investigate import gather
from twosource.agent.research.read import Address, Quota, read_page
from twosource.agent.runtime.parallel import each
from twosource.agent.runtime.run import Run
from twosource.agent.schema import Label
from twosource.agent.text import addresses, languages, words
from twosource.integrations.pages import Page
from twosource.integrations.search import Query

MOST_CLAIMS = 6
MOST_LINKS = 3
MOST_QUOTES = 5  # judged for each claim
SHOWN = 2  # on each side
FOR_A_CLAIM = Quota(pages=4, sites=3)


def check(run: Run) -> Answer:
    run.budget.release_reserve()  # there is no report to write
    claims = claims_in(run, run.question)
    if not claims:
        run.notice(run.phrase("no_claims"))
    if len(claims) > MOST_CLAIMS:
        run.notice(run.phrase("more_claims", count=MOST_CLAIMS), "partial")
    links = addresses.urls(run.question)
    linked = each(lambda url: read_page(run, Address(url=url)), links[:MOST_LINKS])
    origins = [run.question, *(page.text for page in linked if isinstance(page, Page))]
    own_sites = tuple(map(site_of, links + [p.url for p in linked if isinstance(p, Page)]))

    def examine(claim: Checkable) -> Finding:
        texts = dict.fromkeys([claim.claim[:400], claim.query or words.keywords(claim.claim)[:400]])
        pages = gather(run, [Query(text=t, skip_domains=own_sites) for t in texts], FOR_A_CLAIM)
        run.progress("checking")
        others = [p for p in pages if site_of(p.url) not in own_sites and not is_origin(p, origins)]
        return _verdict(run, claim, others)

    verdicts = each(examine, claims[:MOST_CLAIMS])
    return Answer(lead=tuple(verdicts) if run.journal.pages or run.status != "failed" else ())


def _verdict(run: Run, claim: Checkable, pages: Sequence[Page]) -> Finding:
    quotes = agreement.bearing_on([claim.claim, claim.query], pages)[:MOST_QUOTES]
    stances = each(lambda quote: _stance(run, claim.claim, quote), quotes)
    against, supporting = (
        independent(q for q, stance in zip(quotes, stances, strict=True) if stance == side)[:SHOWN]
        for side in ("contradicted", "supported")
    )
    label: Label = "disputed" if against else "confirmed" if len(supporting) > 1 else "unconfirmed"
    return Finding(
        text=claim.claim,
        quotes=(*against, *supporting),
        label=label,
        verdict="disputed" if against else "verified" if supporting else "unverifiable",
    )


def _stance(run: Run, text: str, quote: Quote) -> Judgement:
    claim = Finding(text=text, quotes=(quote,))
    is_borne = checks.claim_fault(text, [quote], text, languages.guess(text)) is None
    judged = judge(run, claim) if run.config.has_model else None
    if judged in ("contradicted", "unsupported"):
        return judged
    if conflicts.plainly_contradicts(quote, text):
        return "contradicted"
    is_said = judged == "supported" or agreement.plainly_says(quote, text)
    return "supported" if is_borne and is_said else "unsupported"
