"""One real, cheap call to each service that research depends on."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from twosource import skills
from twosource.agent.config import Config, Tier
from twosource.agent.errors import UsageError
from twosource.agent.runtime import wiring
from twosource.agent.runtime.parallel import spawn
from twosource.integrations.attempts import Deadline
from twosource.integrations.errors import ServiceError
from twosource.integrations.llm import Message, Request
from twosource.integrations.notebook import Notebook
from twosource.integrations.pages.outside import Jina, OutsideReader, TavilyExtract
from twosource.integrations.search import Query
from twosource.integrations.search.route import Route
from twosource.integrations.wayback import Wayback
from twosource.storage import StorageError, backup, open_database

SECONDS = 20.0
PAGE = "https://example.com/"  # reserved for such uses, and never down


class Result(NamedTuple):
    state: Literal["ok", "note", "broken"]
    detail: str


Checks = dict[str, Callable[[], Result]]


def checks(config: Config) -> Checks:
    """By name. Nothing is called until `examine`."""
    found: Checks = {
        "Database": partial(_database, config.data_dir),
        **_models(config),
        **_web(config),
    }
    found["Skills"] = partial(_skills, config.skills_dir)
    if config.notes_dir:
        found["Notes folder"] = partial(_notes, config.notes_dir)
    return found


def examine(checks: Checks) -> Iterator[tuple[str, Result]]:
    """Run them all at once, and give the results in order."""
    started = {name: spawn(_attempt, check) for name, check in checks.items()}
    return ((name, future.result()) for name, future in started.items())


def _attempt(check: Callable[[], Result]) -> Result:
    try:
        return check()
    except (ServiceError, StorageError, UsageError) as error:
        return Result("broken", f"{str(error).rstrip('.')}.")
    except Exception as error:  # noqa: BLE001 - one check must not hide the others
        return Result("broken", f"The check itself failed: {error!r}.")


def _models(config: Config) -> Checks:
    if not (config.openai_api_key or config.openai_base_url):
        advice = "None is set, so answers are quoted passages: set OPENAI_API_KEY for written ones."
        return {"Model": lambda: Result("note", advice)}
    names = dict.fromkeys(map(config.model_for, get_args(Tier)))
    return {f"Model {name}": partial(_model, config, name) for name in names}


def _model(config: Config, name: str) -> Result:
    question = Message(role="user", text="Reply with the one word OK.")
    request = Request(model=name, messages=(question,), max_output_tokens=16)
    reply = wiring.model_client(config).complete(request, config.model_timeout)
    return Result("ok", f"It answered, for {reply.tokens.input + reply.tokens.output} tokens.")


def _web(config: Config) -> Checks:
    found: Checks = {}
    for name in config.search:
        if route := wiring.search_route(config, name):
            found[f"Search {name}"] = partial(_search, route)
    readers = {
        "jina": Jina(config.jina_url, wiring.reveal(config.jina_api_key)),
        "tavily": TavilyExtract(config.tavily_url, wiring.reveal(config.tavily_api_key)),
    }
    found |= {f"Reader {n}": partial(_reader, readers[n]) for n in config.readers if n in readers}
    if "archive" in config.readers:
        found["Archive"] = partial(_archive, Wayback(config.archive_url, config.wayback_url))
    return found


def _search(route: Route) -> Result:
    if hits := route.find(Query(text="speed of light"), Deadline(SECONDS)).hits:
        return Result("ok", f"Hits for a test query: {len(hits)}.")
    return Result("broken", f"{route.label} found nothing for a common query: check its engines.")


def _reader(reader: OutsideReader) -> Result:
    if reader.read(PAGE, Deadline(SECONDS)).markdown.strip():
        return Result("ok", f"It read {PAGE}")
    return Result("broken", f"{reader.label} found no text at {PAGE} (check {reader.url_setting}).")


def _archive(archive: Wayback) -> Result:
    snapshot = archive.nearest(PAGE, "", Deadline(SECONDS))
    return Result("ok", f"It has {PAGE} as of {snapshot.capture.day}.")


def _database(folder: Path) -> Result:
    with open_database(folder) as db:
        if not db.wait(backup.is_sound(db)):
            return Result("broken", f"{db.path} is damaged: put a backup in its place.")
        return Result("ok", f"{db.path} is sound.")


def _skills(folder: Path | None) -> Result:
    library = skills.load(folder)
    if library.warnings:
        return Result("broken", " ".join([*library.warnings, "See TWOSOURCE_SKILLS_DIR."]))
    return Result("ok", f"Skills loaded: {len(library.skills)}.")


def _notes(folder: Path) -> Result:
    count = sum(1 for _ in Notebook(folder).notes())
    try:
        tempfile.TemporaryFile(dir=folder.expanduser()).close()
    except OSError:
        return Result("note", f"Notes read: {count}. The folder is read-only, so none is added.")
    return Result("ok", f"Notes read: {count}.")
