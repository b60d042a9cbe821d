"""Second sources and conflicts.

A claim is confirmed when two independent quotes each bear all of it.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from itertools import filterfalse, islice

from twosource.agent.evidence import agreement, checks, conflicts
from twosource.agent.evidence.conflicts import Pair
from twosource.agent.evidence.findings import Answer, Finding, Quote
from twosource.agent.evidence.independence import independent, site_of
from twosource.agent.research.factcheck import judge
from twosource.agent.research.investigate import Dossier, dig
from twosource.agent.research.read import Quota
from twosource.agent.runtime.parallel import each, spawn
from twosource.agent.runtime.run import Run
from twosource.agent.text import figures, names, words
from twosource.integrations.search import Query

TRIES = 2  # pages that the verifier is asked about, for each claim
MOST_SEARCHES = 3
MOST_DOUBTS = 6  # pairs that the verifier is asked about
SECOND_ROUND = Quota(pages=2, sites=2)


def cross_check(
    run: Run, answer: Answer, dossier: Dossier, suspected: Sequence[Pair] = ()
) -> Answer:
    """Look in the pages read, search for what the answer still rests on alone, then for rivals."""
    run.progress("checking")
    searching = spawn(second_round, run, answer.lead, dossier)
    answer = _corroborated(run, answer, dossier)
    clash = cache(partial(conflicts.clash, question=run.question))
    pairs = _disagreements(run, answer, dossier.findings, suspected, clash)
    if (more := searching.result()).pages:
        answer = _corroborated(run, answer, more)
        pairs = _disagreements(run, answer, dossier.plus(more).findings, suspected, clash)
    return conflicts.settle(answer, pairs)


def second_round(run: Run, lead: Sequence[Finding], dossier: Dossier) -> Dossier:
    """Search for each figure or name of the answer that the pages read do not confirm.

    It may be started early: the journal then answers the second call.
    """
    checked = each(lambda claim: corroborate(run, claim, dossier), lead)
    facts = (fact for claim in checked for fact in claim.inputs)
    alone = [fact for fact in facts if fact.label == "unconfirmed" and _is_searchable(fact)]
    if not alone or run.status != "complete":
        return Dossier([], [])
    queries = [_second_source_query(claim) for claim in alone[:MOST_SEARCHES]]
    return dig(run, run.question, queries, SECOND_ROUND, known=dossier.pages, most=1)


def corroborate(run: Run, claim: Finding, dossier: Dossier) -> Finding:
    if claim.is_derived:
        basis = tuple(each(lambda fact: corroborate(run, fact, dossier), claim.basis))
        quotes = dict.fromkeys(quote for fact in basis for quote in fact.quotes)
        return claim.but(basis=basis, quotes=tuple(quotes))
    if claim.label != "unconfirmed":
        return claim
    first = _standing_alone(run, claim)
    if len(first) > 1:
        return claim.but(quotes=tuple(first), label="confirmed")
    if first:
        claim = claim.but(quotes=tuple(first))
    likely = agreement.second_sources(claim, dossier.findings, dossier.pages)
    for quote in islice(filterfalse(run.is_barred, likely), TRIES):  # the first mostly holds
        if judge(run, claim.but(quotes=(quote,))) == "supported":
            return claim.but(quotes=(*claim.quotes, quote), label="confirmed")
    return claim


def _disagreements(
    run: Run,
    answer: Answer,
    pool: Sequence[Finding],
    suspected: Iterable[Pair],
    clash: Callable[[Finding, Finding], conflicts.Clash | None],
) -> list[Pair]:
    """Those that code sees plainly, and those of the others that the verifier sees both ways."""
    clashes = {pair: clash(*pair) for pair in conflicts.candidates(answer, pool)}
    plain = [pair for pair, kind in clashes.items() if kind == "plain"]
    doubts = [pair for pair in suspected if conflicts.may_disagree(*pair)]
    doubts += [pair for pair, kind in clashes.items() if kind == "possible"]
    doubts = [pair for pair in dict.fromkeys(doubts) if clashes.get(pair) != "plain"]
    del doubts[MOST_DOUBTS:]

    def contradict(pair: Pair) -> bool:
        crossed = (claim.but(quotes=other.quotes) for claim, other in (pair, pair[::-1]))
        return all(judge(run, claim) == "contradicted" for claim in crossed)

    return plain + [
        pair for pair, real in zip(doubts, each(contradict, doubts), strict=True) if real
    ]


def _corroborated(run: Run, answer: Answer, dossier: Dossier) -> Answer:
    done = each(lambda claim: corroborate(run, claim, dossier), answer.claims)
    return answer.changed(dict(zip(answer.claims, done, strict=True)).get)


def _is_searchable(claim: Finding) -> bool:
    """It has a figure or a name to look for, and nothing in it is private."""
    if any(quote.page.private or not quote.page.is_linkable for quote in claim.quotes):
        return False
    return bool(figures.find(claim.text) or names.find(claim.text, claim.page.text))


def _second_source_query(claim: Finding) -> Query:
    sites = dict.fromkeys(site_of(quote.page.url) for quote in claim.quotes)
    return Query(text=words.keywords(claim.text)[:300], skip_domains=tuple(sites))


def _standing_alone(run: Run, claim: Finding) -> list[Quote]:
    """Of a sentence's cited quotes, the independent ones that need none of the others."""
    if len({quote.page.url for quote in claim.quotes}) == 1:
        return []
    known = "\n".join([run.question, *(finding.text for finding in claim.basis)])
    whole = [
        q for q in claim.quotes if not checks.claim_fault(claim.text, [q], known, run.language)
    ]
    return _bearing(run, claim, independent(whole))


def _bearing(run: Run, claim: Finding, quotes: list[Quote]) -> list[Quote]:
    verdicts = each(lambda quote: judge(run, claim.but(quotes=(quote,))), quotes)
    return [q for q, verdict in zip(quotes, verdicts, strict=True) if verdict == "supported"]
