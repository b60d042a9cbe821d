"""One lead search: check the candidates in turn, and look for more when they run out."""

import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial

from pydantic import BaseModel

from twosource.agent.evidence.independence import site_of
from twosource.agent.leads import discovery, identity, sites
from twosource.agent.leads.criteria import Criterion
from twosource.agent.leads.identity import Identity
from twosource.agent.leads.judging import Checked, Examination
from twosource.agent.leads.records import Candidate, Pool
from twosource.agent.leads.sites import Site
from twosource.agent.runtime.parallel import parallel_map
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, attempt, failures
from twosource.integrations.domains import canonical

AT_ONCE, FEWEST_AT_ONCE = 8, 3
MOST_ROUNDS = 6  # of searching
EMPTY_ROUNDS = 2  # in a row, after which the pool is dry
PASSING = ("timeout", "rate_limit", "budget")  # a site that failed so is tried again next time


class Start(BaseModel, frozen=True):
    """What a search begins with."""

    criteria: tuple[Criterion, ...]
    pool: Pool
    known: tuple[Identity, ...]  # shown, rejected or ruled out before
    customers: tuple[str, ...]


class LeadResults(BaseModel, frozen=True):
    checked: list[Checked]
    pool: Pool
    skipped: dict[str, int]  # by the reason
    is_dry: bool


class LeadSearch:
    """Decisions follow the pool's order, never the clock, so a resumed run makes the same ones."""

    def __init__(self, run: Run, start: Start) -> None:
        self._run = run
        self._start = start
        self._known = list(start.known)
        self._customers = set(start.customers)
        self._queries = list(start.pool.queries)
        self._seen = dict.fromkeys(start.pool.seen)
        self._waiting = {_key(candidate): candidate for candidate in start.pool.waiting}
        self._tried: set[str] = set()
        self._turns: list[Candidate] = []
        self._checked: dict[Candidate, Checked] = {}
        self._skipped: Counter[str] = Counter()
        self._is_dry = self._is_halted = False
        self._lock = threading.RLock()

    def go(self) -> None:
        rounds = empty = 0
        while (needed := self._start.pool.most - self._matches()) > 0 and not self._is_halted:
            fresh = [each for key, each in self._waiting.items() if key not in self._tried]
            if fresh:
                self._work(fresh[: max(min(2 * needed, AT_ONCE), FEWEST_AT_ONCE)])
            elif empty >= EMPTY_ROUNDS or rounds >= MOST_ROUNDS:
                self._is_dry = empty >= EMPTY_ROUNDS and not self._waiting
                return
            else:
                rounds, empty = rounds + 1, 0 if self._search() else empty + 1

    def results(self) -> LeadResults:
        """What there is so far. Matches beyond the number asked for go back into the pool."""
        with self._lock:
            done = [each for each in self._turns if each in self._checked]
            matches = [each for each in done if self._checked[each].company.is_match]
            spare = matches[self._start.pool.most :]
            waiting = (*spare, *self._waiting.values())
            left = {"queries": tuple(self._queries), "waiting": waiting, "seen": tuple(self._seen)}
            return LeadResults(
                checked=[self._checked[each] for each in done if each not in spare],
                pool=self._start.pool.model_copy(update=left),
                skipped=dict(self._skipped),
                is_dry=self._is_dry,
            )

    def _matches(self) -> int:
        return sum(each.company.is_match for each in self._checked.values())

    def _search(self) -> bool:
        """Whether a round of new queries found anything new."""
        self._run.log.progress("searching")
        queries = discovery.plan(self._run, self._start.criteria, self._queries)
        urls = discovery.hits(self._run, queries) if queries else []
        if urls is None or (not urls and self._run.log.status == "failed"):
            self._is_halted = True
            return False
        with self._lock:
            self._queries += queries
        usable = [url for url in urls if not discovery.is_platform(site_of(url))]
        return self._add(Candidate(url=url) for url in usable)

    def _add(self, candidates: Iterable[Candidate]) -> bool:
        known = {domain for each in self._known for domain in each.domains}
        with self._lock:
            before = len(self._waiting)
            for candidate in candidates:
                key = _key(candidate)
                if key in self._seen or key in self._waiting or candidate.key in known:
                    continue
                if identity.label(candidate.key) in self._customers:
                    self._done(candidate, "on your customer list")
                else:
                    self._waiting[key] = candidate
            return len(self._waiting) > before

    def _done(self, candidate: Candidate, skipped: str = "") -> None:
        with self._lock:
            self._waiting.pop(_key(candidate), None)
            self._seen[_key(candidate)] = None
            self._skipped.update([skipped] if skipped else [])

    def _work(self, batch: Sequence[Candidate]) -> None:
        self._tried.update(map(_key, batch))
        self._run.log.progress("reading")
        homes = [candidate for candidate in batch if _is_company(candidate)]
        visits = parallel_map(lambda c: attempt(self._run, partial(self._visit, c)), homes)
        new = [(c, site) for c, v in zip(homes, visits, strict=True) if (site := self._admit(c, v))]
        self._run.log.progress("checking")
        outcomes = parallel_map(lambda pair: self._check(*pair), new)
        lists = [c for (c, _), outcome in zip(new, outcomes, strict=True) if outcome == "list"]
        self._scout([*lists, *(candidate for candidate in batch if candidate not in homes)])
        if new and len(failures(outcomes)) == len(new) and not self._checked:
            self._is_halted = True

    def _visit(self, candidate: Candidate) -> Site | None:
        about = next(each.text for each in self._start.criteria if each.kind == "must")
        url = candidate.url or discovery.website(self._run, candidate.name, about)
        return sites.visit(self._run, url) if url else None

    def _admit(self, candidate: Candidate, site: Site | Failure | None) -> Site | None:
        """The site, if it is of a company that is new."""
        if isinstance(site, Failure) and site.cause in PASSING:
            self._is_halted |= site.cause == "budget"
        elif not isinstance(site, Site):
            self._done(candidate, "without a readable site")
        elif site.identity.is_among(self._customers):
            self._done(candidate, "on your customer list")
        elif any(site.identity.is_same(other) for other in self._known):
            self._done(candidate, "already known under another address")
        else:
            with self._lock:
                self._known.append(site.identity)
                self._turns.append(candidate)
            return site
        return None

    def _check(self, candidate: Candidate, site: Site) -> object:
        examination = Examination(self._run, site, self._start.criteria)
        outcome = attempt(self._run, lambda: examination.result(candidate.source))
        if isinstance(outcome, Failure):
            self._run.log.notice(
                outcome.message, "failed" if outcome.cause != "budget" else "partial"
            )
            self._is_halted |= outcome.cause == "budget"
            return outcome
        with self._lock:
            self._done(candidate)
            if isinstance(outcome, Checked):
                self._checked[candidate] = outcome
                if outcome.company.is_match and self._matches() <= self._start.pool.most:
                    self._run.log.previews.append(f"{site.identity.name} ({site.identity.domain})")
        self._run.log.progress()
        return outcome

    def _scout(self, pages: Sequence[Candidate]) -> None:
        """A list gives its companies, and a company's inner page gives its home page."""
        look = partial(discovery.scout, self._run, criteria=self._start.criteria)
        outcomes = parallel_map(lambda page: attempt(self._run, partial(look, page.url)), pages)
        for page, outcome in zip(pages, outcomes, strict=True):
            if not isinstance(outcome, Failure):
                self._done(page)
                home = Candidate(url=discovery.home_of(page.url))
                self._add([home] if outcome[0] == "company" else outcome[1])
            elif outcome.cause == "budget":
                self._is_halted = True
            elif page.url in self._run.journal.pages:
                self._run.log.notice(outcome.message, "failed")  # it was read, so the model failed
            elif outcome.cause not in PASSING:
                self._done(page, "without a readable site")


def _is_company(candidate: Candidate) -> bool:
    """A search hit on an inner page must be looked at first: it may be a list or an article."""
    return not candidate.url or discovery.is_home(candidate.url)


def _key(candidate: Candidate) -> str:
    return candidate.key if _is_company(candidate) else canonical(candidate.url)
