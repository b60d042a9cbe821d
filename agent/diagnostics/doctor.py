"""Real, cheap calls to each service that research depends on, through the clients of a run."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import get_args

from twosource import skills
from twosource.agent.config import Config, Tier, ignored_settings
from twosource.agent.diagnostics.probe import Probe
from twosource.agent.diagnostics.probe import Result as Result
from twosource.agent.errors import UsageError
from twosource.agent.runtime import wiring
from twosource.agent.runtime.domains import DomainFilter
from twosource.agent.runtime.parallel import spawn
from twosource.integrations.attempts import Deadline
from twosource.integrations.errors import ServiceError
from twosource.integrations.network import CERTIFICATE_FIX
from twosource.integrations.notebook import Notebook
from twosource.integrations.pages.outside import OutsideReader
from twosource.integrations.pages.routes import Routes
from twosource.integrations.search import Query
from twosource.integrations.search.route import Route
from twosource.integrations.wayback import Wayback
from twosource.storage import StorageError, backup, open_database

SECONDS = 20.0
PAGE = "https://example.com/"  # reserved for such uses, and never down
# What a page that is there gives on a closed network.
NO_ROUTE = ("gone", "private", "timeout", "unreachable")


Checks = dict[str, Callable[[], Result]]


def checks(config: Config) -> Checks:
    """The checks that the settings call for, by name. Nothing is called until `examine`."""
    found: Checks = {
        "Settings": partial(_settings, config),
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
    return Probe(config, name).run()


def _settings(config: Config) -> Result:
    notes = ignored_settings()
    if not config.contact:
        notes.append("Wikipedia may refuse a program with no contact: set TWOSOURCE_CONTACT.")
    return Result("note", " ".join(notes)) if notes else Result("ok", "Every one is known.")


def _web(config: Config) -> Checks:
    found: Checks = {"Pages": partial(_page, config)}
    for name in config.search:
        if route := wiring.search_route(config, name):
            found[f"Search {name}"] = partial(_search, route)
    for reader_name, reader in wiring.outside_readers(config).items():
        found[f"Reader {reader_name}"] = partial(_reader, reader)
    if "archive" in config.readers:
        found["Archive"] = partial(_archive, Wayback(config.archive_url, config.wayback_url))
    return found


def _page(config: Config) -> Result:
    """Read a page directly, with no outside reader to cover for a failure."""
    routes = Routes(wiring.page_fetcher(config, DomainFilter((), ())))
    try:
        routes.read(PAGE, Deadline(SECONDS))
    except ServiceError as error:
        lacks_fix = error.cause in NO_ROUTE and CERTIFICATE_FIX not in str(error)
        fix = " Check the network and HTTPS_PROXY." if lacks_fix else ""
        return Result("broken", f"{PAGE} cannot be read. {error}{fix}")
    return Result("ok", f"It read {PAGE}")


def _search(route: Route) -> Result:
    if hits := route.find(Query(text="speed of light"), Deadline(SECONDS)).hits:
        return Result("ok", f"Hits for a test query: {len(hits)}.")
    return Result("broken", f"{route.label} found nothing for a common query: check its engines.")


def _reader(reader: OutsideReader) -> Result:
    if reader.read(PAGE, Deadline(SECONDS)).markdown.strip():
        return Result("ok", f"It read {PAGE}")
    return Result("broken", f"{reader.label} found no text at {PAGE} (check {reader.url_setting}).")


def _archive(archive: Wayback) -> Result:
    found = f"It has {PAGE} as of {archive.nearest(PAGE, '', Deadline(SECONDS)).capture.day}."
    try:
        archive.availability.nearest(PAGE, "", Deadline(SECONDS))
    except ServiceError as error:
        return Result("note", f"{found} Only its slower index answers: {error}.")
    return Result("ok", found)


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
