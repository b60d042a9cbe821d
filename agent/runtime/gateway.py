"""A run's only way out. Each call checks stop and budget first, and is journalled."""

import copy
import logging
import math
import threading
from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from datetime import date
from typing import Literal

from pydantic import BaseModel

from twosource.agent.config import DEFAULT_CONTEXT_TOKENS, Config, Tier
from twosource.agent.errors import Stopped
from twosource.agent.evidence import injection
from twosource.agent.runtime.budget import Amount, Budget
from twosource.agent.runtime.domains import DomainFilter
from twosource.agent.runtime.journal import Journal, Kind
from twosource.agent.runtime.parallel import busy
from twosource.agent.runtime.wiring import Services, Web
from twosource.integrations import sitemaps
from twosource.integrations.archive import Snapshots
from twosource.integrations.domains import host_of
from twosource.integrations.errors import ServiceError
from twosource.integrations.llm import Reply, Request, Tokens, prices
from twosource.integrations.llm.reasoning import output_limit
from twosource.integrations.pages import Page
from twosource.integrations.search import Query, Results
from twosource.integrations.sitemaps import SiteIndex
from twosource.storage.journal import Entry

log = logging.getLogger(__name__)

SEARCH_SECONDS = 20
INDEX_SECONDS = 30
NOTE_CHARS = 2000
ESTIMATE_MARGIN = 1.5  # a prompt's size is only estimated before it is sent
SERVER_FAULTS = ("auth", "credit", "unreachable", "rate_limit", "timeout")
FAULTS_IN_A_ROW = 2

Call = Callable[[Entry, float], Entry]  # a blank entry and a timeout, to the filled entry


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
        self._name = ""
        self._own_budget: Budget | None = None
        self._model_slots = threading.Semaphore(config.model_concurrency)
        self._model_faults: defaultdict[str, list[ServiceError]] = defaultdict(list)

    def branch(self, name: str, money: float) -> "Gateway":
        """The same way out, with a cap of its own and its name on every journal entry."""
        gateway = copy.copy(self)
        gateway._name = f"{name}: "
        gateway._own_budget = Budget(Amount(math.inf, math.inf, money), self._config.max_seconds)
        gateway._own_budget.release_reserve()
        return gateway

    def complete(self, role: str, request: Request) -> Reply:
        def call(entry: Entry, timeout: float) -> Entry:
            reply = self._ask_model(request, timeout)
            return entry._replace(
                result=reply.model_dump_json(),
                input_tokens=reply.tokens.input,
                output_tokens=reply.tokens.output,
                cost_usd=self._price(request, reply.tokens),
            )

        prompt = int(prices.prompt_tokens(request) * ESTIMATE_MARGIN)
        most = Tokens(input=prompt, output=output_limit(request))
        worst = Amount(1, most.input + most.output, self._price(request, most) or 0)
        seconds = self._config.model_timeout
        return Reply.model_validate_json(
            self._through("model", role, request.model_dump_json(), worst, seconds, call)
        )

    def context_tokens(self, tier: Tier) -> int:
        """How many tokens a prompt and its reply may have, for the tier's model.

        That is the setting, or else what the model is known to take, and never more than its
        server has been seen to take. It stays the same for the whole run, also after a restart.
        """
        config, model = self._config, self._config.model_for(tier)

        def find() -> list[str]:
            tokens = config.context_tokens
            if tokens == DEFAULT_CONTEXT_TOKENS and not config.mock:
                tokens = prices.context_window(model, config.openai_base_url) or tokens
            return [str(tokens)]

        return int(self._journal.choice("context", [model], find)[0])

    def search(self, query: Query) -> Results:
        query = self._domains.narrow(query)

        def call(entry: Entry, timeout: float) -> Entry:
            results = self._services.search.search(query, timeout)
            return entry._replace(result=results.model_dump_json(), cost_usd=results.cost_usd)

        worst = Amount(1, 0, self._services.search.max_cost_usd)
        request = query.model_dump_json()
        return Results.model_validate_json(
            self._through("search", query.text, request, worst, SEARCH_SECONDS, call)
        )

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

        def call(entry: Entry, timeout: float) -> Entry:
            result = work(timeout)
            if self._is_stopped():  # it was killed, so a resumed run must try it again
                raise Stopped
            return entry._replace(result=result.model_dump_json())

        return self._through("code", code[:200], code, Amount(1), seconds, call)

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
        def call(entry: Entry, timeout: float) -> Entry:
            page = fetch(timeout)
            self._domains.check(url if page.snapshot else page.url)  # it may have been redirected
            return entry._replace(result=self.admit(page).url)

        self._domains.check(url)
        seconds = self._config.page_timeout
        return self._journal.pages[self._through("page", label, label, Amount(1), seconds, call)]

    def _look_up(self, label: str, look: Callable[[float], BaseModel]) -> str:
        def call(entry: Entry, timeout: float) -> Entry:
            return entry._replace(result=look(timeout).model_dump_json())

        return self._through("index", label, label, Amount(1), INDEX_SECONDS, call)

    def _price(self, request: Request, tokens: Tokens) -> float | None:
        if self._config.mock:
            return 0.0
        return prices.cost(request.model, tokens, self._config.openai_base_url)

    def _ask_model(self, request: Request, timeout: float) -> Reply:
        """Once a model is plainly down, the rest of the run does not wait for it again."""
        faults = self._model_faults[request.model]
        if faults and (len(faults) >= FAULTS_IN_A_ROW or faults[-1].cause in ("auth", "credit")):
            raise ServiceError(faults[-1].cause, str(faults[-1]))
        if self._services.model is None:
            raise ServiceError("auth", "No model is set: set OPENAI_API_KEY or OPENAI_BASE_URL.")
        try:
            reply = self._services.model.complete(request, timeout)
        except ServiceError as error:
            if error.cause in SERVER_FAULTS:
                faults.append(error)
            raise
        self._model_faults[request.model] = []
        return reply

    def _through(
        self, kind: Kind, label: str, request: str, worst: Amount, seconds: float, call: Call
    ) -> str:
        slot: AbstractContextManager[object] = (
            self._model_slots if kind == "model" else nullcontext()
        )

        def guarded(entry: Entry) -> Entry:
            if own := self._own_budget:
                own.check()  # the run's own reservation is the hard limit
            with slot, self._budget.reserve(worst):
                if self._is_stopped():
                    raise Stopped
                try:
                    entry = call(entry, min(seconds, self._budget.seconds_left()))
                except ServiceError as error:
                    if error.cause == "timeout":  # the provider may bill it all the same
                        self._budget.spend(worst._replace(steps=0))
                    self._budget.seconds_left()  # our own deadline is no fault of the service
                    entry = entry._replace(result=str(error), failure=error.cause)
                if own:
                    own.spend(Amount(money=entry.cost_usd or 0))
                return self._journal.record(entry)

        return self._journal.once(kind, self._name + label, request, guarded)
