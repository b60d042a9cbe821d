"""The one place where settings become services.

Runs with the same settings share them, and so share rate limits, pauses and robots.txt files.
"""

import logging
import threading
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from pydantic import SecretStr

from twosource.agent.config import OPENAI_URL, Config, SearchRoute, ignored_settings
from twosource.agent.runtime.domains import DomainFilter
from twosource.integrations.archive import Archive
from twosource.integrations.cache import Cache, SingleFlight
from twosource.integrations.llm import Model
from twosource.integrations.llm.client import OpenAIModel
from twosource.integrations.llm.throttle import Throttle
from twosource.integrations.pages import Reader
from twosource.integrations.pages.outside import Jina, OutsideReader, TavilyExtract
from twosource.integrations.pages.pool import shared_pool
from twosource.integrations.pages.reader import WebReader
from twosource.integrations.pages.routes import Routes
from twosource.integrations.reranker.loader import Loader
from twosource.integrations.search import Search
from twosource.integrations.search.brave import Brave
from twosource.integrations.search.cached import CachedSearch
from twosource.integrations.search.chain import Chain
from twosource.integrations.search.exa import Exa
from twosource.integrations.search.exa_mcp import ExaMcp
from twosource.integrations.search.route import Route
from twosource.integrations.search.searxng import Searxng
from twosource.integrations.search.tavily import Tavily
from twosource.integrations.structured import DataReader
from twosource.integrations.wayback import Wayback
from twosource.integrations.web.fetcher import Fetcher
from twosource.integrations.youtube import YouTube
from twosource.storage import Database
from twosource.storage.cache import CacheTable

log = logging.getLogger(__name__)

_building = threading.Lock()
_flights = SingleFlight()

_RUN_SETTINGS = ("budget_usd", "max_steps", "max_tokens", "max_seconds")

# A cached page or search is served only to runs that agree on these settings.
_CACHE_SCOPE = {
    "data_dir", "proxy", "allow_private_hosts", "readers", "jina_url", "archive_url", "wayback_url",
    "search", "searxng_url", "tavily_url", "exa_url", "exa_mcp_url", "brave_url",
    "only_domains", "skip_domains",
}  # fmt: skip


@dataclass(frozen=True)
class Web:
    """The further ways into the web, which only the tool loop needs."""

    fetcher: Fetcher
    pages: WebReader
    data: Reader
    archive: Archive


@dataclass(frozen=True)
class Services:
    search: Search
    reader: Reader
    model: Model | None
    notice: str | None = None  # something that every report must say about them
    reranker: Loader | None = None
    web: Web | None = None  # the demo has none
    page_cost_usd: float = 0.0  # to set aside for one page, where a reader has a key


@dataclass(frozen=True)
class _Shared:
    """What outlives a run and its database connection."""

    search: Search
    fetcher: Fetcher
    routes: Routes
    videos: Reader
    archive: Archive


def services(config: Config, db: Database, revalidate: bool = False) -> Services:
    """With `revalidate`, no cached page or search counts as fresh."""
    warn_of_settings()
    with _building:
        shared_pool().warm()
        shared, reranker = (
            _shared(_without_run_settings(config)),
            _reranker(config.reranker.strip(), config.data_dir),
        )
    kept = replace(_cache(config, db), seconds=0) if revalidate else _cache(config, db)
    pages = WebReader(shared.routes, shared.videos, kept)
    return Services(
        search=CachedSearch(shared.search, kept),
        reader=pages,
        model=model_client(config) if config.has_model else None,
        reranker=reranker,
        web=Web(shared.fetcher, pages, DataReader(shared.fetcher), shared.archive),
        page_cost_usd=shared.routes.max_cost_usd,
    )


def warn_of_settings() -> None:
    """Log each setting that has no effect, once in the life of the process."""
    for warning in ignored_settings():
        _warn_once(warning)


@cache
def _warn_once(warning: str) -> None:
    log.warning("%s", warning)


def _without_run_settings(config: Config) -> Config:
    """Runs that differ only in their limits must still share rate limits."""
    return config.model_copy(update=dict.fromkeys(_RUN_SETTINGS))


@lru_cache(maxsize=8)
def _shared(config: Config) -> _Shared:
    routes = (search_route(config, name) for name in dict.fromkeys(config.search))
    fetcher = page_fetcher(config, DomainFilter(config.only_domains, config.skip_domains))
    wayback = Wayback(config.archive_url, config.wayback_url)
    return _Shared(
        search=Chain([route for route in routes if route]),
        fetcher=fetcher,
        routes=_page_routes(config, fetcher, wayback),
        videos=YouTube(proxy=config.proxy),
        archive=Archive(wayback),
    )


def _cache(config: Config, db: Database) -> Cache:
    store = CacheTable(db, int(config.cache_mb * 1e6)) if config.cache_minutes else None
    scope = version("twosource") + config.model_dump_json(include=_CACHE_SCOPE)
    return Cache(store, config.cache_minutes * 60, scope, _flights)


def page_fetcher(config: Config, domains: DomainFilter) -> Fetcher:
    return Fetcher(
        config.proxy, config.allow_private_hosts, check_url=domains.check, contact=config.contact
    )


def outside_readers(config: Config) -> dict[str, OutsideReader]:
    known: dict[str, OutsideReader] = {
        "jina": Jina(config.jina_url, reveal(config.jina_api_key)),
        "tavily": TavilyExtract(config.tavily_url, reveal(config.tavily_api_key)),
    }
    return {name: known[name] for name in config.readers if name in known}


def _page_routes(config: Config, fetcher: Fetcher, wayback: Wayback) -> Routes:
    outside = list(outside_readers(config).values())
    return Routes(fetcher, outside, wayback if "archive" in config.readers else None)


@cache
def _reranker(source: str, data_dir: Path) -> Loader | None:
    return None if source.lower() == "off" else Loader(source, data_dir / "reranker-failed")


def search_route(config: Config, name: SearchRoute) -> Route | None:
    match name:
        case "searxng":
            return Searxng(config.searxng_url) if config.searxng_url else None
        case "tavily":
            return Tavily(config.tavily_url, reveal(config.tavily_api_key))
        case "exa":
            key = reveal(config.exa_api_key)
            return Exa(config.exa_url, key) if key else ExaMcp(config.exa_mcp_url)
        case "brave":
            key = reveal(config.brave_api_key)
            return Brave(config.brave_url, key) if key else None


def model_client(config: Config) -> OpenAIModel:
    """The process's client for the server, with all that it has learned of the models."""
    api = config.model_api or ("responses" if config.at_openai else "auto")
    fast = config.model_for("fast")
    is_guess = not config.fast_model and fast != config.model
    with _building:
        return _model_client(
            reveal(config.openai_api_key),
            config.openai_base_url or OPENAI_URL,
            api,
            config.thinking_tokens,
            ((fast, config.model),) if is_guess else (),
        )


@lru_cache(maxsize=8)
def _model_client(
    key: str | None,
    url: str,
    api: Literal["responses", "chat", "auto"],
    thinking_tokens: int | None,
    substitutes: tuple[tuple[str, str], ...],
) -> OpenAIModel:
    return OpenAIModel(
        key, url, api, thinking_tokens=thinking_tokens, substitutes=dict(substitutes)
    )


def throttle(config: Config) -> Throttle:
    """The limit on model calls at once, which all runs of the process share."""
    with _building:
        return _throttle(config.openai_base_url, config.model_calls_at_once)


@lru_cache(maxsize=8)
def _throttle(url: str | None, limit: int) -> Throttle:
    return Throttle(limit)


def reveal(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None
