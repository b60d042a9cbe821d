"""The one place where settings become services.

Runs with the same settings share them, and so share rate limits, rests and robots.txt files.
"""

import threading
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from pydantic import SecretStr

from twosource.agent.config import OPENAI_URL, Config, SearchRoute
from twosource.integrations.llm import Model
from twosource.integrations.llm.client import OpenAIModel
from twosource.integrations.pages import Reader
from twosource.integrations.pages.reader import WebReader
from twosource.integrations.reranker.loader import Loader
from twosource.integrations.search import Search
from twosource.integrations.search.chain import Chain
from twosource.integrations.search.exa import Exa
from twosource.integrations.search.exa_mcp import ExaMcp
from twosource.integrations.search.route import Route
from twosource.integrations.search.searxng import Searxng
from twosource.integrations.search.tavily import Tavily
from twosource.integrations.web.fetcher import Fetcher

_building = threading.Lock()


@dataclass(frozen=True)
class Services:
    search: Search
    reader: Reader
    model: Model | None
    notice: str | None = None  # something that every report must say about them
    reranker: Loader | None = None


def services(config: Config) -> Services:
    with _building:
        return _demo() if config.mock else _live(config)


@lru_cache(maxsize=8)
def _live(config: Config) -> Services:
    routes = (_route(config, name) for name in dict.fromkeys(config.search))
    return Services(
        search=Chain([route for route in routes if route]),
        reader=WebReader(Fetcher(proxy=config.proxy, allow_private=config.allow_private_hosts)),
        model=_model(config) if config.has_model else None,
        reranker=_reranker(config.reranker.strip(), config.data_dir),
    )


@cache
def _reranker(source: str, data_dir: Path) -> Loader | None:
    return None if source.lower() == "off" else Loader(source, data_dir / "reranker-failed")


def _demo() -> Services:
    from twosource.agent.demo import library, script

    return Services(library.Library(), library.Library(), script.ScriptedModel(), library.NOTICE)


def _route(config: Config, name: SearchRoute) -> Route | None:
    match name:
        case "searxng":
            return Searxng(config.searxng_url) if config.searxng_url else None
        case "tavily":
            return Tavily(config.tavily_url, _reveal(config.tavily_api_key))
        case "exa":
            key = _reveal(config.exa_api_key)
            return Exa(config.exa_url, key) if key else ExaMcp(config.exa_mcp_url)


def _model(config: Config) -> Model:
    api = config.model_api or ("responses" if config.at_openai else "chat")
    return OpenAIModel(_reveal(config.openai_api_key), config.openai_base_url or OPENAI_URL, api)


def _reveal(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None
