"""A run's only way out. Each call checks stop and budget first, and is journalled."""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from twosource.agent.budget import Amount, Budget
from twosource.agent.config import Config
from twosource.agent.errors import Stopped
from twosource.agent.evidence import injection
from twosource.agent.journal import Journal, Kind
from twosource.agent.wiring import Services
from twosource.integrations.domains import host_of
from twosource.integrations.errors import ServiceError
from twosource.integrations.llm import Reply, Request, Tokens, prices
from twosource.integrations.llm.reasoning import output_limit
from twosource.integrations.pages import Page
from twosource.integrations.search import Query, Results
from twosource.storage.journal import Entry

log = logging.getLogger(__name__)

SEARCH_SECONDS = 20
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
        self._model_slots = threading.Semaphore(config.model_concurrency)
        self._model_faults: defaultdict[str, list[ServiceError]] = defaultdict(list)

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

    def search(self, query: Query) -> Results:
        def call(entry: Entry, timeout: float) -> Entry:
            results = self._services.search.search(query, timeout)
            return entry._replace(result=results.model_dump_json(), cost_usd=results.cost_usd)

        worst = Amount(1, 0, self._services.search.max_cost_usd)
        request = query.model_dump_json()
        return Results.model_validate_json(
            self._through("search", query.text, request, worst, SEARCH_SECONDS, call)
        )

    def read(self, url: str) -> Page:
        def call(entry: Entry, timeout: float) -> Entry:
            page, aside = injection.screen(self._services.reader.read(url, timeout))
            if aside:
                log.info("Set aside %d passages that address an AI: %s", len(aside), host_of(url))
                passages = "\n".join(aside)[:NOTE_CHARS]
                self._journal.note("injection", f"{page.url}\n{passages}")
            return entry._replace(result=self._journal.keep(page).url)

        seconds = self._config.page_timeout
        return self._journal.pages[self._through("page", url, url, Amount(1), seconds, call)]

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
                return self._journal.record(entry)

        return self._journal.once(kind, label, request, guarded)
