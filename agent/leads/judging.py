"""One company's check: one reading sorts, judges and profiles it, and one call verifies that."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel

from twosource.agent.evidence import checks
from twosource.agent.leads import amounts, excerpts, profile, sites, verifying
from twosource.agent.leads.criteria import Audience, Criterion
from twosource.agent.leads.excerpts import Excerpt
from twosource.agent.leads.records import Candidate, Company, Fact, Verdict
from twosource.agent.leads.sites import Site
from twosource.agent.leads.verifying import Claim
from twosource.agent.report.document import shorten
from twosource.agent.runtime.roles import Role, shrink_until_fits
from twosource.agent.runtime.run import Run
from twosource.agent.text import words

PageKind = Literal["company", "list", "other"]
CHARS_A_PAGE, CHARS_A_CRITERION, BASE_CHARS = 200, 250, 1200
DOUBT_CHARS = 140


class Proposal(BaseModel, frozen=True):
    number: int
    verdict: Literal["yes", "no", "suspected"]
    quotes: list[str] = []
    amount: str = ""
    reason: str = ""


class _Sorting(BaseModel, frozen=True):
    kind: PageKind
    answers: list[Proposal] = []


class CompanyReading(profile.Profile, _Sorting, frozen=True):
    pass


READER = Role("lead_reader", "fast", CompanyReading, max_output_tokens=1200)


class _Proposed(NamedTuple):
    verdict: Verdict
    claim: Claim | None  # None for a suspicion, which needs no proof


def examine(
    run: Run, site: Site, audience: Audience, candidate: Candidate, known: Company | None = None
) -> Company | PageKind:
    """Return the company, or what else the site is. A `known` one keeps the verdicts it has.

    A failed call raises, since half a check could miss an exclusion.
    """
    company = known or Company(
        identity=site.identity, url=site.pages[0].url, checked=run.today, verdicts=()
    )
    asked = company.under(audience.criteria).unchecked
    said, shown = shrink_until_fits(run, lambda room: _read_own(run, site, audience, asked, room))
    if said.kind != "company" and not known:
        return said.kind
    proposed = list(_proposed(run, asked, said, shown))
    hoped = _with(company, asked, [each.verdict for each in proposed]).under(audience.criteria)
    if hoped.status == "unclear" and not candidate.is_private:
        proposed += _from_elsewhere(run, site, audience, hoped, candidate.source)
    values = profile.values(site, said, shown, run.today)
    if hoped.objection and not any(each.verdict.outcome == "yes" for each in proposed):
        values = [value for value in values if not value.claim]
    claims = [each.claim for each in proposed] + [value.claim for value in values]
    upheld = verifying.upheld(run, site.identity, list(filter(None, claims)))
    verdicts = [
        each.verdict if each.claim in {None, *upheld} else _unproven(each) for each in proposed
    ]
    company = profile.filled(_with(company, asked, verdicts), values, upheld)
    return company.replace(pages=tuple(page.url for page in site.pages), checked=run.today)


def _read_own(
    run: Run, site: Site, audience: Audience, asked: list[Criterion], room: float
) -> tuple[CompanyReading, list[Excerpt]]:
    chars = BASE_CHARS + CHARS_A_PAGE * len(site.pages) + CHARS_A_CRITERION * len(asked)
    queries = [" ".join([each.text, *each.any_of]) for each in asked]
    cues = f"{excerpts.CUES} {audience.buyer}"
    shown = excerpts.choose(site.pages, [*queries, cues], int(chars * room))
    return _read(run, site, audience, asked, shown), shown


def _read(
    run: Run, site: Site, audience: Audience, asked: list[Criterion], shown: list[Excerpt]
) -> CompanyReading:
    return READER.ask(run, company=site.identity, audience=audience, criteria=asked, excerpts=shown)


def _from_elsewhere(
    run: Run, site: Site, audience: Audience, company: Company, source: str
) -> list[_Proposed]:
    """Look for the must-haves that a company's own pages leave open on other sites."""
    musts = (each for each in company.verdicts if each.criterion.kind == "must")
    asked = [each.criterion for each in musts if each.outcome != "yes"]
    shown = sites.elsewhere(run, site.identity, [each.text for each in asked], source)
    said = _read(run, site, audience, asked, shown) if shown else CompanyReading(kind="other")
    return list(_proposed(run, asked, said, shown))


def _with(company: Company, asked: Sequence[Criterion], found: Sequence[Verdict]) -> Company:
    blank = (Verdict(criterion=criterion) for criterion in asked)
    verdicts = {each.criterion.key: each for each in (*company.verdicts, *blank, *found)}
    return company.replace(verdicts=tuple(verdicts.values()))


def _proposed(
    run: Run, asked: list[Criterion], said: CompanyReading, shown: list[Excerpt]
) -> Iterator[_Proposed]:
    proposals = {each.number: each for each in reversed(said.answers)}
    for number, criterion in enumerate(asked, 1):
        if not (proposal := proposals.get(number)):
            continue
        if found := proposal.verdict != "suspected" and _quoted(criterion, proposal, shown):
            yield found
            continue
        if criterion.kind == "exclude" and proposal.verdict != "no":
            yield _Proposed(_suspected(criterion, proposal.reason), None)
        if proposal.verdict != "suspected":
            run.log.reject(
                f"{criterion.text}: {proposal.verdict}", "no quote on the page settles it"
            )


def _quoted(criterion: Criterion, said: Proposal, shown: list[Excerpt]) -> _Proposed | None:
    """Return a verdict on the page's own words. For a range it is code that decides."""
    found = [excerpts.quote(shown, text) for text in said.quotes[:2]]
    located = [each for each in dict.fromkeys(found) if each]
    if not (quotes := tuple(each for each in located if each.page is located[0].page)):
        return None
    fits, size, amount = said.verdict == "yes", "", checks.tidy(said.amount)
    text = f"“{criterion.text}” {'fits' if fits else 'does not fit'} the company."
    if criterion.is_range:
        placed = amounts.compare(criterion, amount)
        if not (placed and any(words.holds(quote.text, amount) for quote in quotes)):
            return None
        fits, size = placed == "fits", "" if placed == "fits" else placed
        text = f"{amount} is its own figure for what “{criterion.text}” counts, in range or not."
    fact = Fact.of(f"{criterion.text}: {'yes' if fits else 'no'}", *quotes)
    verdict = Verdict(criterion=criterion, outcome="yes" if fits else "no", fact=fact, size=size)
    return _Proposed(verdict, Claim(text, quotes))


def _unproven(proposed: _Proposed) -> Verdict:
    """Return what is left of a verdict that the verifier refused."""
    criterion = proposed.verdict.criterion
    is_suspect = criterion.kind == "exclude" and proposed.verdict.outcome == "yes"
    return _suspected(criterion, "") if is_suspect else Verdict(criterion=criterion)


def _suspected(criterion: Criterion, reason: str) -> Verdict:
    reason = shorten(checks.tidy(reason), DOUBT_CHARS).rstrip(".")
    if not reason or checks.veto(reason, (), criterion.text):
        reason = "its pages hint at it"
    return Verdict(criterion=criterion, outcome="suspected", doubt=reason)
