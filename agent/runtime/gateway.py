"""A run's only way out. Each call checks stop and budget first, and is journalled."""

import copy
import logging
import math
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel

from twosource.agent.config import Config, Tier
from twosource.agent.errors import BudgetSpent, Stopped
from twosource.agent.evidence import injection
from twosource.agent.runtime.budget import Amount, Budget
from twosource.agent.runtime.domains import DomainFilter
from twosource.agent.runtime.journal import NO_ROUND, Journal, Kind, Round
from twosource.agent.runtime.models import Models
from twosource.agent.runtime.parallel import busy
from twosource.agent.runtime.wiring import Services, Web
from twosource.integrations import billing, sitemaps
from twosource.integrations.archive import Snapshots
from twosource.integrations.attempts import RetryableError
from twosource.integrations.domains import host_of
from twosource.integrations.errors import ServiceError
from twosource.integrations.llm import Reply, Request, Tokens
from twosource.integrations.llm.client import AskAgain
from twosource.integrations.pages import Page
from twosource.integrations.pages.routes import title_of
from twosource.integrations.search import Query, Results
from twosource.integrations.sitemaps import SiteIndex
from twosource.storage.journal import Entry

if TYPE_CHECKING:
    from twosource.integrations.pages.pdf.scans import Scan

log = logging.getLogger(__name__)

SEARCH_SECONDS = 20
INDEX_SECONDS = 30
DRAW_SECONDS = 60
NOTE_CHARS = 2000
ESTIMATE_MARGIN = 1.5  # a prompt's size is only estimated before it is sent
# The last two can be mended while a run waits for a restart.
PASSING = ("unreachable", "timeout", "rate_limit", "auth", "credit")

Call = Callable[[Entry], Entry]  # fills in a blank entry


@dataclass
class _Branch:
    """A part of a run that works by itself, and how many rounds of research it has begun."""

    prefix: str = ""  # of its labels in the journal
    budget: Budget | None = None
    _rounds: set[str] = field(default_factory=set)
    _is_in_loop: bool = False

    @property
    def round(self) -> Round:
        return Round(len(self._rounds), self.prefix)

    def asks_model(self, request: str, has_tools: bool) -> None:
        self._is_in_loop = has_tools
        if has_tools:
            self._rounds.add(request)

    def searches(self, request: str) -> None:
        if not self._is_in_loop:  # there it runs beside the reads of the same round
            self._rounds.add(request)


class Gateway:
    def __init__(
        self,
        config: Config,
        services: Services,
        budget: Budget,
        journal: Journal,
        is_stopped: Callable[[], bool],
    ) -> None:
        self._config = config
        self._services = services
        self._budget = budget
        self._journal = journal
        self._is_stopped = is_stopped
        self._domains = DomainFilter(config.only_domains, config.skip_domains)
        self._models = Models(config, services.model)
        self._branch = _Branch()
        self._branches: Counter[str] = Counter()

    def branch(self, name: str, money: float) -> "Gateway":
        """The same way out, with a cap of its own and its name on every journal entry."""
        self._branches[name] += 1
        prefix = f"{name}: " if (count := self._branches[name]) == 1 else f"{name} ({count}): "
        budget = Budget(Amount(math.inf, math.inf, money), self._config.max_seconds)
        budget.release_reserve()
        budget.spend(Amount(money=self._journal.cost_under(prefix)))
        gateway = copy.copy(self)
        gateway._branch = _Branch(prefix, budget)
        return gateway

    def complete(self, role: str, request: Request) -> Reply:
        def call(entry: Entry) -> Entry:
            while True:
                with suppress(AskAgain):  # each attempt has its own reservation
                    return self._ask_model(entry, request, round_)

        self._branch.asks_model(key := request.model_dump_json(), bool(request.tools))
        round_ = self._branch.round
        result = self._journal.once("model", self._branch.prefix + role, key, call, round_)
        return Reply.model_validate_json(result)

    def context_tokens(self, tier: Tier) -> int:
        """How many tokens a prompt and its reply may have, for the tier's model.

        That is the setting, or else what the model is known to take, and never more than its
        server has been seen to take. It stays the same for the whole run, also after a restart.
        """
        model = self._config.model_for(tier)
        (tokens,) = self._journal.choice(
            "context", [model], lambda: [str(self._models.context_tokens(model))]
        )
        return int(tokens)

    def search(self, query: Query) -> Results:
        query, most = self._domains.narrow(query), self._services.search.max_cost_usd

        def call(entry: Entry) -> Entry:
            timeout = self._timeout(SEARCH_SECONDS)
            with self._journal.awaiting(entry._replace(cost_usd=most)) if most else nullcontext():
                results = self._services.search.search(query, timeout)
            return entry._replace(result=results.model_dump_json())

        self._branch.searches(request := query.model_dump_json())
        return Results.model_validate_json(self._through("search", query.text, request, call, most))

    def read(self, url: str) -> Page:
        return self._page(url, url, lambda timeout: self._services.reader.read(url, timeout))

    def read_whole(self, url: str) -> Page:
        return self._page(
            url, f"all of {url}", lambda timeout: self._web.pages.read_whole(url, timeout)
        )

    def read_data(self, url: str) -> Page:
        return self._page(url, f"data of {url}", lambda timeout: self._web.data.read(url, timeout))

    def read_snapshot(self, url: str, day: date) -> Page:
        return self._page(
            url, f"{url} on {day}", lambda timeout: self._web.pages.read_snapshot(url, day, timeout)
        )

    def draw_scan(self, url: str, body: bytes | None, most_pages: int) -> tuple[Page, "Scan"]:
        """Return a scan or image as a page without text, and its first pages as pictures.

        `body` is an upload's content. Pictures are too large for the journal, and cost nothing.
        """
        from twosource.integrations.pages.pdf.scans import render_scan  # slow to import

        title, is_upload = url.removeprefix("file:"), body is not None
        if body is None:
            self._domains.check(url)
            response = self._web.fetcher.get(url, self._timeout(self._config.page_timeout))
            url, title, body = response.url, title_of(response), response.body
        scan = render_scan(body, most_pages, self._timeout(DRAW_SECONDS))
        blank = Page(url=url, title=title, read_at=datetime.now(UTC), text="", private=is_upload)
        return blank.model_copy(update={"kind": "text" if scan.is_image else "pdf"}), scan

    def site_index(self, site: str, source: Literal["sitemap", "archive"], part: str) -> SiteIndex:
        def look(timeout: float) -> SiteIndex:
            if source == "archive":
                self._check_public(url, timeout)
                return self._web.archive.site_urls(site, timeout, contains=part)
            return sitemaps.site_urls(self._web.fetcher, site, timeout, contains=part)

        url = site if "://" in site else f"https://{site}"
        self._domains.check(url)
        index = SiteIndex.model_validate_json(self._look_up(f"{source} of {site} {part}", look))
        allowed = tuple(entry for entry in index.entries if self._domains.allows(entry.url))
        return index.model_copy(update={"entries": allowed})

    def snapshots(self, url: str) -> Snapshots:
        def look(timeout: float) -> Snapshots:
            self._check_public(url, timeout)
            return self._web.archive.snapshots(url, timeout)

        self._domains.check(url)
        return Snapshots.model_validate_json(self._look_up(f"snapshots of {url}", look))

    def compute(self, code: str, work: Callable[[float], BaseModel], seconds: float) -> str:
        """Run a program once, and give its result as JSON."""

        def call(entry: Entry) -> Entry:
            result = work(self._timeout(seconds))
            if self._is_stopped():  # it was killed, so a resumed run must try it again
                raise Stopped
            return entry._replace(result=result.model_dump_json())

        return self._through("code", code[:200], code, call)

    def admit(self, page: Page) -> Page:
        """Screen a page and store it. Nothing becomes evidence in any other way."""
        with busy:
            page, aside = injection.screen(page)
        if aside:
            log.info("Set aside %d passages that address an AI: %s", len(aside), host_of(page.url))
            passages = "\n".join(aside)[:NOTE_CHARS]
            self._journal.note("injection", f"{page.url}\n{passages}")
        return self._journal.keep(page)

    def admit_file(self, page: Page) -> Page:
        """Admit an upload. A scan that no model has read yet is given back as it is."""
        if not page.text:
            return page
        self._journal.note("file", page.url)
        return self.admit(page)

    @property
    def _web(self) -> Web:
        if self._services.web is None:
            raise ServiceError("rejected", "The demo has only its own pages.")
        return self._services.web

    def _check_public(self, url: str, timeout: float) -> None:
        if not self._web.fetcher.may_share(url, timeout):
            raise ServiceError("private", "A private address is not sent to the archive.")

    def _page(self, url: str, label: str, fetch: Callable[[float], Page]) -> Page:
        def call(entry: Entry) -> Entry:
            page = fetch(self._timeout(self._config.page_timeout))
            self._domains.check(url if page.snapshot else page.url)  # it may have been redirected
            return entry._replace(result=self.admit(page).url)

        self._domains.check(url)
        most = self._services.page_cost_usd
        return self._journal.pages[self._through("page", label, label, call, most)]

    def _look_up(self, label: str, look: Callable[[float], BaseModel]) -> str:
        def call(entry: Entry) -> Entry:
            return entry._replace(result=look(self._timeout(INDEX_SECONDS)).model_dump_json())

        return self._through("index", label, label, call)

    def _timeout(self, seconds: float = math.inf) -> float:
        """At most `seconds`, within the run's time. Raises if the run is stopped or out of time."""
        if self._is_stopped():
            raise Stopped
        return min(seconds, self._budget.seconds_left())

    def _through(self, kind: Kind, label: str, request: str, call: Call, usd: float = 0) -> str:
        """Make a call other than to a model, unless the journal has its outcome."""

        def guarded(entry: Entry) -> Entry:
            with self._reserve(Amount(1, 0, usd)), billing.collected() as charges:
                try:
                    entry = call(entry)
                except ServiceError as error:
                    return self._fail(entry._replace(cost_usd=sum(charges)), error, round_)
                return self._record(entry._replace(cost_usd=sum(charges)))

        round_ = self._branch.round
        return self._journal.once(kind, self._branch.prefix + label, request, guarded, round_)

    def _ask_model(self, entry: Entry, request: Request, round_: Round) -> Entry:
        request, estimate = self._models.as_sent(request)
        lost = Tokens()  # what a timeout costs: the provider may bill the call all the same

        def billed(tokens: Tokens) -> Entry:
            usd = self._models.price(request.model, tokens)
            return entry._replace(
                input_tokens=tokens.input, output_tokens=tokens.output, cost_usd=usd
            )

        def send() -> Reply:
            nonlocal lost
            timeout = self._timeout(self._config.model_timeout)
            with self._journal.awaiting(billed(estimate)):
                lost = estimate
                return self._models.send(request, timeout)

        worst = billed(Tokens(input=int(estimate.input * ESTIMATE_MARGIN), output=estimate.output))
        with self._reserve(
            Amount(1, worst.input_tokens + worst.output_tokens, worst.cost_usd or 0)
        ):
            try:
                reply = self._models.in_turn(request.model, send, self._timeout)
            except AskAgain as again:
                failed = billed(again.tokens)._replace(result=str(again), failure=again.cause)
                self._record(failed, NO_ROUND)
                raise
            except ServiceError as error:
                return self._fail(
                    billed(lost) if error.cause == "timeout" else entry, error, round_
                )
            return self._record(billed(reply.tokens)._replace(result=reply.model_dump_json()))

    def _reserve(self, worst: Amount) -> AbstractContextManager[None]:
        if own := self._branch.budget:
            own.check()  # the run's own reservation is the hard limit
        return self._budget.reserve(worst)

    def _fail(self, entry: Entry, error: ServiceError, round_: Round) -> Entry:
        entry = entry._replace(result=str(error), failure=error.cause)
        try:
            self._budget.seconds_left()
        except BudgetSpent:  # our own deadline is no fault of the service
            self._record(entry, NO_ROUND)
            raise
        is_passing = error.cause in PASSING or isinstance(error, RetryableError)
        return self._record(entry, round_ if is_passing else None)

    def _record(self, entry: Entry, round_: Round | None = None) -> Entry:
        if own := self._branch.budget:
            own.spend(Amount(money=entry.cost_usd or 0))
        return self._journal.record(entry, round_)
