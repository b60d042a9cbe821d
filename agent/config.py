"""Settings, from arguments, the environment and `.env`, in that order."""

import difflib
import os
import re
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import available_timezones

import platformdirs
from dotenv import dotenv_values
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    SerializerFunctionWrapHandler,
    ValidationError,
    model_serializer,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from twosource.agent.errors import UsageError
from twosource.agent.text import addresses
from twosource.integrations.domains import within
from twosource.integrations.llm.context import is_ollama_address
from twosource.integrations.network import proxy_address
from twosource.integrations.reranker import DEFAULT_MODEL as DEFAULT_RERANKER

OPENAI_URL = "https://api.openai.com/v1"
OPENAI_MODEL = "gpt-6.2-sol"
OPENAI_FAST_MODEL = "gpt-6-luna"
DEFAULT_CONTEXT_TOKENS = 8000
DEFAULT_MODEL_CONCURRENCY = 64
_AZURE = ("openai.azure.com", "services.ai.azure.com", "cognitiveservices.azure.com")
_ENVIRONMENT_ONLY = (
    "HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR",
)  # fmt: skip


def _split(value: object) -> object:
    return value.replace(",", " ").lower().split() if isinstance(value, str) else value


def _http_url(value: str) -> str:
    parts = urlsplit(value := value.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("it should be an address that starts with http:// or https://")
    return value.rstrip("/")


def _api_url(url: str) -> str:
    """Complete the addresses that Azure's portal and Ollama show, which lack the API's path."""
    if urlsplit(url).path:
        return url
    return (
        f"{url}/openai/v1"
        if within(url, _AZURE)
        else f"{url}/v1"
        if is_ollama_address(url)
        else url
    )


def _contact(value: str) -> str:
    if not re.fullmatch(r"(https?://|[!-~]+@)[!-~]+", value := value.strip()):
        raise ValueError("it should be an email address or a URL, in ASCII")
    return value


def _time_zone(name: str) -> str:
    if (name := name.strip()) not in available_timezones():
        raise ValueError("it should name a time zone, such as Europe/Vienna")
    return name


def _token(value: SecretStr) -> SecretStr:
    text = value.get_secret_value().strip()
    if not (text.isascii() and text.isprintable()) or " " in text:
        raise ValueError("it holds a space or a special character, so copy it again")
    return SecretStr(text)


def _direct_first(readers: tuple[str, ...]) -> tuple[str, ...]:
    if readers[:1] != ("direct",):
        raise ValueError("it should start with direct, which learns what a site allows")
    return readers


def _named(name: str, description: str) -> Any:
    """An optional setting that keeps its vendor's name, without our prefix."""
    return Field(None, validation_alias=name, description=description)


def _domains(values: tuple[str, ...]) -> tuple[str, ...]:
    found = tuple(map(addresses.domain, values))
    if not all(re.fullmatch(r"[\w-]+(?:\.[\w-]+)*", domain) for domain in found):
        raise ValueError("it should list domains, such as example.com")
    return found


Commas = BeforeValidator(_split)
Url = Annotated[str, AfterValidator(_http_url)]
Secret = Annotated[SecretStr, AfterValidator(_token)]
Domains = Annotated[tuple[str, ...], NoDecode, Commas, AfterValidator(_domains)]
Tier = Literal["fast", "strong"]
SearchRoute = Literal["searxng", "tavily", "exa", "brave"]
ReaderRoute = Literal["direct", "jina", "tavily", "archive"]


class Config(BaseSettings):
    """Every setting. A wrong one raises UsageError."""

    model_config = SettingsConfigDict(
        env_prefix="TWOSOURCE_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
        validate_by_name=True,
    )

    openai_api_key: Secret | None = _named("OPENAI_API_KEY", "Key for the model server.")
    openai_base_url: Annotated[Url, AfterValidator(_api_url)] | None = _named(
        "OPENAI_BASE_URL", "An OpenAI-compatible server."
    )
    model: str = Field(OPENAI_MODEL, description="The strong model, which judges and writes.")
    fast_model: str | None = Field(
        None,
        description=f"The model that reads: `{OPENAI_FAST_MODEL}` if offered, else the strong one.",
    )
    voice_model: str = Field("gpt-transcribe", description="The model that hears voice notes.")
    model_api: Literal["responses", "chat"] | None = Field(
        None,
        description="`responses` at OpenAI, else `chat`, with `responses` where tools need it.",
    )
    model_timeout: float = Field(120, gt=0, description="Seconds for one model call.")
    model_concurrency: int | None = Field(
        None,
        ge=1,
        description=f"Model calls at once, in all: {DEFAULT_MODEL_CONCURRENCY}, or 1 for Ollama.",
    )
    thinking_tokens: int | None = Field(
        None, ge=0, description="Room for a model's thinking in each call. Unset, it is learned."
    )
    passage_chars: int = Field(
        4000, ge=400, description="Characters of a page's best passages that a model reads."
    )
    reranker: str = Field(
        DEFAULT_RERANKER,
        description="Ranks passages in `quotes`: a name on Hugging Face, a folder, or `off`.",
    )
    context_tokens: int = Field(
        DEFAULT_CONTEXT_TOKENS,
        ge=4000,
        description="The model's context. Unset, a known model's own is used.",
    )
    researcher: Tier = Field("fast", description="The model in the tool loop: `fast` or `strong`.")
    max_rounds: int = Field(8, ge=0, description="Rounds of tool calls in one loop; 0 skips it.")
    deep_method: str = Field("team", description="The method behind `/deep`.")
    approve_plans: bool = Field(True, description="Show a deep run's plan before it starts.")
    pages_a_brief: int = Field(
        4, ge=1, le=50, description="Pages that a deep researcher starts with."
    )
    researchers_at_once: int = Field(8, ge=1, description="Researchers at once in a deep run.")
    notes_dir: Path | None = Field(
        None, description="Markdown notes that everyone let in can read."
    )
    skills_dir: Path | None = Field(None, description="A folder of extra skills.")

    only_domains: Domains = Field((), description="Use only these sites and their subdomains.")
    skip_domains: Domains = Field((), description="Never use these sites.")
    search: Annotated[tuple[SearchRoute, ...], NoDecode, Commas] = Field(
        ("searxng", "tavily", "exa", "brave"), min_length=1, description="Search routes, in order."
    )
    searxng_url: Url | None = _named("SEARXNG_URL", "Your SearXNG server.")
    tavily_api_key: Secret | None = _named("TAVILY_API_KEY", "Without it, Tavily's free access.")
    exa_api_key: Secret | None = _named("EXA_API_KEY", "Without it, Exa's free access.")
    brave_api_key: Secret | None = _named("BRAVE_API_KEY", "Without it, Brave is left out.")
    tavily_url: Url = Field("https://api.tavily.com", description="Tavily's server.")
    exa_url: Url = Field("https://api.exa.ai", description="Exa's server, with a key.")
    exa_mcp_url: Url = Field("https://mcp.exa.ai/mcp", description="Exa's server, without a key.")
    brave_url: Url = Field("https://api.search.brave.com", description="Brave's server.")

    readers: Annotated[tuple[ReaderRoute, ...], NoDecode, Commas, AfterValidator(_direct_first)] = (
        Field(
            ("direct", "jina", "tavily", "archive"),
            description="Ways to read a page. With `direct` alone, no service is told a URL.",
        )
    )
    jina_api_key: Secret | None = _named("JINA_API_KEY", "Without it, Jina Reader's free access.")
    jina_url: Url = Field("https://r.jina.ai", description="Jina Reader's server.")
    archive_url: Url = Field("https://archive.org", description="Finds a page's snapshots.")
    wayback_url: Url = Field("https://web.archive.org", description="Serves the snapshots.")
    cache_minutes: float = Field(
        60, ge=0, allow_inf_nan=False, description="How long a page or search is reused; 0 is off."
    )
    cache_mb: float = Field(200, gt=0, le=1e6, description="The cache's size limit.")
    proxy: Annotated[str, AfterValidator(proxy_address)] | None = Field(
        None, description="An HTTP or SOCKS5 proxy for pages alone, in place of `HTTPS_PROXY`."
    )
    contact: Annotated[str, AfterValidator(_contact)] | None = Field(
        None, description="An email address or URL for the user agent. Wikipedia requires one."
    )
    allow_private_hosts: bool = Field(False, description="Read pages on private addresses.")
    page_timeout: float = Field(15, gt=0, description="Seconds for one page, in all.")

    budget_usd: float = Field(0.5, gt=0, allow_inf_nan=False, description="Money for one run.")
    max_steps: int = Field(150, ge=1, description="Model calls, searches and fetches in one run.")
    max_tokens: int = Field(300_000, ge=1, description="Tokens, in and out, in one run.")
    max_seconds: float = Field(300, gt=0, allow_inf_nan=False, description="Time for one run.")
    max_runs: int = Field(8, ge=1, description="Runs at once in `serve` or `mcp`; more wait.")
    daily_usd: float = Field(25, gt=0, allow_inf_nan=False, description="Money a day in chat.")
    daily_user_usd: float = Field(
        5, gt=0, allow_inf_nan=False, description="Money a day for one person in chat."
    )
    daily_runs: int = Field(500, ge=1, description="Runs a day in chat on a model with no price.")
    daily_user_runs: int = Field(100, ge=1, description="The same for one person.")
    admins: Annotated[tuple[str, ...], NoDecode, Commas] = Field(
        (), description="Telegram and Slack user ids that may stop anyone's run."
    )
    data_dir: Path = Field(
        default_factory=lambda: platformdirs.user_data_path("twosource"),
        description="The database's folder; by default the platform's user data folder.",
    )
    timezone: Annotated[str, AfterValidator(_time_zone)] | None = Field(
        None, description="For schedules, where the platform gives none. Unset, the machine's."
    )
    watch_monthly_usd: float = Field(5, gt=0, description="Money a month for one watch.")
    retention_days: int = Field(
        365, ge=0, le=36_500, description="Days for which `serve` keeps a run; 0 keeps all."
    )
    today: date | None = Field(None, description="Research as of this day, for evaluations.")
    mock: bool = Field(False, description="Run the offline demo, as `--mock` does.")

    telegram_bot_token: Secret | None = _named("TELEGRAM_BOT_TOKEN", "From @BotFather.")
    telegram_allow: Annotated[tuple[int, ...], NoDecode, Commas] = Field(
        (), description="Telegram user and chat ids to let in. Empty lets nobody in."
    )
    telegram_api_url: Url = Field("https://api.telegram.org", description="Telegram's server.")
    slack_bot_token: Secret | None = _named("SLACK_BOT_TOKEN", "Starts with `xoxb-`.")
    slack_app_token: Secret | None = _named("SLACK_APP_TOKEN", "Starts with `xapp-`.")
    slack_api_url: Url = Field("https://slack.com", description="Slack's server.")

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise UsageError(_explain(error)) from None
        except (UnicodeDecodeError, OSError):
            raise UsageError("The .env file cannot be read: save it as UTF-8 text.") from None

    @model_validator(mode="after")
    def _has_a_search_route(self) -> Self:
        needs = {"searxng": "searxng_url", "brave": "brave_api_key"}
        if all(name in needs and not getattr(self, needs[name]) for name in self.search):
            names = " and ".join(self.search)
            missing = " or ".join(variable_name(needs[name]) for name in self.search)
            raise ValueError(f"TWOSOURCE_SEARCH lists only {names}, so set {missing} too")
        return self

    @model_serializer(mode="wrap")
    def _without_unset_context(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Leave out an unset context, so that it is still unset in a Config made from the dump."""
        values: dict[str, Any] = dump(self)
        if not self.is_context_set:
            values.pop("context_tokens", None)
        return values

    @property
    def is_context_set(self) -> bool:
        return "context_tokens" in self.model_fields_set

    @property
    def has_model(self) -> bool:
        return bool(self.openai_api_key or self.openai_base_url or self.mock)

    @property
    def at_openai(self) -> bool:
        return within(self.openai_base_url or OPENAI_URL, ["api.openai.com"])  # or a region's

    @property
    def model_calls_at_once(self) -> int:
        usual = 1 if is_ollama_address(self.openai_base_url) else DEFAULT_MODEL_CONCURRENCY
        return self.model_concurrency or usual

    def model_for(self, tier: Tier) -> str:
        if tier == "strong":
            return self.model
        if self.fast_model:
            return self.fast_model
        # A server that has OpenAI's strong model is asked for the fast one, until it says no.
        prefix, slash, name = self.model.rpartition("/")
        is_openais = self.at_openai or name == OPENAI_MODEL
        return f"{prefix}{slash}{OPENAI_FAST_MODEL}" if is_openais else self.model

    def secrets(self) -> list[str]:
        """Every configured key, token and password, for keeping them out of logs and chats."""
        values = [value for _, value in self]
        keys = [value.get_secret_value() for value in values if isinstance(value, SecretStr)]
        urls = [
            value
            for value in values
            if isinstance(value, str) and value.startswith(("http", "socks"))
        ]
        return [secret for secret in (*keys, *(urlsplit(url).password for url in urls)) if secret]


def variable_name(field: str) -> str:
    """The environment variable behind a field of Config."""
    info = Config.model_fields.get(field)
    if info is None:
        return field.upper()
    return str(info.validation_alias or f"TWOSOURCE_{field.upper()}")


def ignored_settings() -> list[str]:
    """A sentence for each variable in the environment or `.env` that is set to no effect."""
    in_file: dict[str, str | None] = {}
    with suppress(OSError, UnicodeError):
        in_file = dotenv_values(".env", encoding="utf-8-sig") if Path(".env").is_file() else {}
    in_environment = {name.upper() for name in os.environ}
    known = [variable_name(field) for field in Config.model_fields]
    prefixed = {f"TWOSOURCE_{field.upper()}" for field in Config.model_fields}
    by_ending = {name.removeprefix("TWOSOURCE_"): name for name in known}
    warnings = []
    for name in sorted(in_environment | {name.upper() for name in in_file}):
        if name.startswith("TWOSOURCE_") and name not in prefixed:
            nearest = difflib.get_close_matches(name.removeprefix("TWOSOURCE_"), by_ending, 1, 0)
            warnings.append(f"{name} is not a setting: did you mean {by_ending[nearest[0]]}?")
        elif name in _ENVIRONMENT_ONLY and name not in in_environment:
            warnings.append(f"{name} has no effect in .env: set it in the environment.")
    return warnings


def _explain(error: ValidationError) -> str:
    """Name the first wrong setting, without its value, which may be a key."""
    first = error.errors()[0]
    reason = first["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if not first["loc"]:
        return f"{reason}."
    return f"{variable_name(str(first['loc'][0]))} is wrong: {reason[0].lower()}{reason[1:]}."
