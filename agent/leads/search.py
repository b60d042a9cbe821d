"""One lead search: check the likeliest candidates first, and look for more when they run out."""

import threading
from collections.abc import Iterable, Sequence

from pydantic import BaseModel

from twosource.agent.leads import columns, discovery, identity, judging, sites
from twosource.agent.leads.criteria import Audience
from twosource.agent.leads.identity import Identity
from twosource.agent.leads.records import Candidate, Company, Pool
from twosource.agent.leads.sites import Site
from twosource.agent.runtime.parallel import parallel_map
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, attempt, failures
from twosource.integrations.domains import canonical

AT_ONCE, LISTS_AT_ONCE = 8, 2
MOST_ROUNDS = 6  # of searching
EMPTY_ROUNDS = 2  # in a row, after which the pool is dry
PASSING = ("timeout", "rate_limit", "budget")  # a site that failed so is tried again next time
CUSTOMER, UNREADABLE = "on your customer list", "without a readable site"
REJECTED = "that you rejected"


class Known(BaseModel, frozen=True):
    """A stored company, and the run that holds its pages."""

    company: Company
    run_id: str
    is_lead: bool


class Start(BaseModel, frozen=True):
    """What a search begins with."""

    audience: Audience
    pool: Pool
    known: tuple[Known, ...]
    rejected: tuple[Identity, ...]
    customers: tuple[str, ...]
    liked: tuple[str, ...] = ()  # what the leads do that the user wants more of
    columns: tuple[str, ...] = ()  # the questions that the user has added


class LeadResults(BaseModel, frozen=True):
    checked: list[Company]  # new ones, and stored ones that were judged again
    pool: Pool
    skipped: dict[str, list[str]]  # names or domains, by the reason
    is_dry: bool


class LeadSearch:
    """Decisions follow the pool's order, never the clock, so a resumed run makes the same ones."""

    def __init__(self, run: Run, start: Start) -> None:
        self._run = run
        self._start = start
        self._audience = start.audience
        self._known = [*start.rejected, *(each.company.identity for each in start.known)]
        self._listed = {each.company.identity.domain for each in start.known if each.is_lead}
        self._customers = set(start.customers)
        self._queries = list(start.pool.queries)
        self._seen = dict.fromkeys(start.pool.seen)
        self._waiting = {_key(candidate): candidate for candidate in start.pool.waiting}
        self._tried: set[str] = set()
        self._checked: dict[str, Company | None] = {}  # by domain, in the order of their turns
        self._skipped: dict[str, list[str]] = {}
        self._is_dry = self._is_halted = False
        self._lock = threading.RLock()

    def update(self) -> None:
        """Judge the stored companies on the criteria that are new to them."""
        self._run.log.progress("checking")
        stale = []
        for each in self._start.known:
            now = each.company.under(self._audience.criteria)
            may_return = not each.is_lead and now.is_match
            if not now.objection and (now.unchecked or may_return):
                stale.append(each)
                self._checked[now.identity.domain] = None
        parallel_map(self._check_again, stale, AT_ONCE)

    def check(self, candidates: Iterable[Candidate]) -> None:
        """Check these candidates, whatever comes of them, and look for no others."""
        for candidate in candidates:
            if not self._recall(candidate, Identity(name=candidate.key, domain=candidate.key)):
                self._add([candidate])
        while (fresh := self._fresh()) and not self._is_halted:
            self._check_all(fresh[:AT_ONCE], is_given=True)

    def go(self) -> None:
        """Check and search until there are as many new matches as were asked for."""
        rounds = empty = 0
        while (needed := self._start.pool.most - self._matches()) > 0 and not self._is_halted:
            fresh = self._fresh()
            if companies := [each for each in fresh if not each.is_list]:
                self._check_all(companies[: min(needed, AT_ONCE)])
            elif fresh:
                self._scout(fresh[:LISTS_AT_ONCE])
            elif empty >= EMPTY_ROUNDS or rounds >= MOST_ROUNDS:
                self._is_dry = empty >= EMPTY_ROUNDS and not self._waiting
                return
            else:
                rounds, empty = rounds + 1, 0 if self._search() else empty + 1

    def results(self) -> LeadResults:
        """Return what there is so far."""
        with self._lock:
            waiting, seen = tuple(self._waiting.values()), tuple(self._seen)
            left = {"queries": tuple(self._queries), "waiting": waiting, "seen": seen}
            return LeadResults(
                checked=list(filter(None, self._checked.values())),
                pool=self._start.pool.model_copy(update=left),
                skipped={why: sorted(names) for why, names in self._skipped.items()},
                is_dry=self._is_dry,
            )

    def _fresh(self) -> list[Candidate]:
        return [each for key, each in self._waiting.items() if key not in self._tried]

    def _matches(self) -> int:
        new = (c for domain, c in self._checked.items() if c and domain not in self._listed)
        return sum(each.under(self._audience.criteria).is_match for each in new)

    def _search(self) -> bool:
        """Tell whether a round of new queries found a new candidate."""
        run, examples = self._run, (*self._audience.examples, *self._start.liked)
        audience = self._audience.replace(examples=examples)
        run.log.progress("searching")
        queries = discovery.plan(run, audience, self._queries)
        hits = discovery.hits(run, queries) if queries else []
        if hits is None or (not hits and run.log.status == "failed"):
            self._is_halted = True
            return False
        new = [hit for hit in hits if self._is_new(Candidate(url=hit.url))]
        new = [hit for hit in new if _page_key(hit.url) not in self._seen]
        chosen = discovery.shortlist(run, audience, new) if new else []
        with self._lock:
            self._queries += queries
            is_fruitful = self._add(chosen)
            self._seen |= dict.fromkeys(_page_key(hit.url) for hit in new)
        return is_fruitful

    def _is_new(self, candidate: Candidate) -> bool:
        key = _key(candidate)
        is_known = any(candidate.key in each.domains for each in self._known)
        return not (key in self._seen or key in self._waiting or is_known)

    def _add(self, candidates: Iterable[Candidate]) -> bool:
        with self._lock:
            before = len(self._waiting)
            for candidate in filter(self._is_new, candidates):
                if identity.label(candidate.key) in self._customers:
                    self._done(candidate, CUSTOMER)
                else:
                    self._waiting[_key(candidate)] = candidate
            return len(self._waiting) > before

    def _done(self, candidate: Candidate, skipped: str = "") -> None:
        with self._lock:
            self._waiting.pop(_key(candidate), None)
            self._seen[_key(candidate)] = None
            if skipped:
                self._skipped.setdefault(skipped, []).append(candidate.name or candidate.key)

    def _check_all(self, batch: Sequence[Candidate], is_given: bool = False) -> None:
        self._tried.update(map(_key, batch))
        self._run.log.progress("reading")
        visits = parallel_map(lambda each: attempt(self._run, self._visit, each), batch)
        pairs = zip(batch, visits, strict=True)
        new = [(c, site) for c, visit in pairs if (site := self._admit(c, visit, is_given))]
        self._run.log.progress("checking")
        outcomes = parallel_map(lambda pair: self._check(*pair, is_given), new)
        for (candidate, _), outcome in zip(new, outcomes, strict=True):
            if outcome == "list" and not is_given:
                listed = Candidate(url=candidate.url, is_list=True)
                with self._lock:
                    self._waiting[_key(listed)] = listed
        if new and len(failures(outcomes)) == len(new) and not any(self._checked.values()):
            self._is_halted = True

    def _visit(self, candidate: Candidate) -> Site | None:
        about = next(each.text for each in self._audience.criteria if each.kind == "must")
        url = candidate.url or discovery.website(self._run, candidate.name, about)
        return sites.visit(self._run, url) if url else None

    def _admit(
        self, candidate: Candidate, site: Site | Failure | None, is_given: bool
    ) -> Site | None:
        """Return the site, if it is of a company that is new."""
        if isinstance(site, Failure) and site.cause in PASSING:
            self._is_halted |= site.cause == "budget"
        elif not isinstance(site, Site):
            self._done(candidate, UNREADABLE)
        elif site.identity.is_among(self._customers):
            self._done(candidate, CUSTOMER)
        elif is_given and self._recall(candidate, site.identity):
            pass
        elif any(site.identity.is_same(other) for other in self._known):
            self._done(candidate, "already known under another address")
        else:
            with self._lock:
                self._known.append(site.identity)
                self._checked[site.identity.domain] = None
            return site
        return None

    def _recall(self, candidate: Candidate, given: Identity) -> bool:
        """Answer for a company on the user's list from what is stored. Tell whether it was."""
        known = next((k for k in self._start.known if given.is_same(k.company.identity)), None)
        if any(map(given.is_same, self._start.rejected)):
            self._done(candidate, REJECTED)
        elif not known:
            return False
        elif known.company.identity.is_among(self._customers):
            self._done(candidate, CUSTOMER)
        else:
            company = self._checked.get(known.company.identity.domain) or known.company
            self._done(candidate)
            self._check_again(known.model_copy(update={"company": company.replace(is_given=True)}))
        return True

    def _check(self, candidate: Candidate, site: Site, is_given: bool) -> object:
        found = attempt(self._run, judging.examine, self._run, site, self._audience, candidate)
        if isinstance(found, Failure):
            self._fail(found)
        elif not isinstance(found, Company):
            self._done(candidate, "that are no company's site" if is_given else "")
        elif found.identity.is_among(self._customers):
            self._done(candidate, CUSTOMER)
        else:
            company = self._with_columns(found.replace(is_given=is_given), site)
            with self._lock:
                self._done(candidate)
                self._keep(company)
        return found

    def _check_again(self, known: Known) -> None:
        run, company = self._run, known.company

        def judge() -> object:
            site = sites.revisit(run, company, known.run_id)
            found: object = company
            if company.under(self._audience.criteria).unchecked:
                candidate = Candidate(url=company.url, is_private=company.is_given)
                found = judging.examine(run, site, self._audience, candidate, company)
            return self._with_columns(found, site) if isinstance(found, Company) else found

        if isinstance(found := attempt(run, judge), Company):
            self._keep(found)
        elif isinstance(found, Failure):
            run.log.notice(
                f"{company.identity.name} was not judged again: {found.message}", "partial"
            )
            self._is_halted |= found.cause == "budget"

    def _with_columns(self, company: Company, site: Site) -> Company:
        """Answer the added columns for a company that goes on the sheet. A failure leaves a gap."""
        status = company.under(self._audience.criteria).status
        if company.is_given or status in ("match", "unclear"):
            for question in (each for each in self._start.columns if each not in company.questions):
                filled = attempt(self._run, columns.fill, self._run, company, site, question)
                if isinstance(filled, Failure):
                    self._run.log.notice(f"“{question}” has gaps: {filled.message}", "partial")
                    break
                company = filled
        return company

    def _keep(self, company: Company) -> None:
        name, domain = company.identity.name, company.identity.domain
        with self._lock:
            self._checked[domain] = company
            if company.under(self._audience.criteria).is_match and domain not in self._listed:
                self._run.log.previews.append(f"{name} ({domain})")
        self._run.log.progress()

    def _fail(self, failure: Failure) -> None:
        self._run.log.notice(failure.message, "partial" if failure.cause == "budget" else "failed")
        self._is_halted |= failure.cause == "budget"

    def _scout(self, lists: Sequence[Candidate]) -> None:
        run = self._run
        self._tried.update(map(_key, lists))
        found = parallel_map(
            lambda c: attempt(run, discovery.scout, run, c.url, self._audience), lists
        )
        for page, outcome in zip(lists, found, strict=True):
            if not isinstance(outcome, Failure):
                self._done(page)
                self._add(outcome)
            elif outcome.cause == "budget" or page.url in run.journal.pages:
                self._fail(outcome)  # it was read, so the model failed
            elif outcome.cause not in PASSING:
                self._done(page, UNREADABLE)


def _key(candidate: Candidate) -> str:
    return canonical(candidate.url) if candidate.is_list else candidate.key


def _page_key(url: str) -> str:
    """Mark a hit as sorted. Another page of its site may still show that the site is wanted."""
    return f"hit {canonical(url)}"
