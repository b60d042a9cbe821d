"""Looking at what the agent works with, outside any run."""

import os
import re
import tempfile
from pathlib import Path

from twosource import skills
from twosource.agent.config import Config
from twosource.agent.conversation import uploads
from twosource.agent.diagnostics import demo
from twosource.agent.errors import Unreadable, UsageError
from twosource.agent.evidence import injection
from twosource.agent.loop import researcher
from twosource.agent.runtime import wiring
from twosource.agent.runtime.domains import DomainFilter
from twosource.integrations import tables
from twosource.integrations.errors import ServiceError
from twosource.integrations.pages import Page
from twosource.skills import graph
from twosource.storage import open_database


def read(config: Config, url: str) -> Page:
    """A page or a file as a run would read it. Raises Unreadable with the reason."""
    if "://" not in url and os.path.isfile(url):  # noqa: PTH113 - Path raises on a long name
        return injection.screen(uploads.read_all([Path(url)])[0])[0]
    url = url.strip() if "://" in url else f"https://{url.strip()}"
    with open_database(config.data_dir) as db:
        try:
            DomainFilter(config.only_domains, config.skip_domains).check(url)
            services = demo.services() if config.mock else wiring.services(config, db)
            page = services.reader.read(url, config.page_timeout)
        except ServiceError as error:
            raise Unreadable(f"The page cannot be read: {error}") from None
    return injection.screen(page)[0]


def describe(
    file: Path, sheet: str | None, day_first: bool | None, decimal_comma: bool | None
) -> tuple[tables.Table, list[str]]:
    """One of a file's tables, whose clean copy is not kept, and the names of them all."""
    with tempfile.TemporaryDirectory() as scratch:
        try:
            found = tables.load(file, Path(scratch), tables.Hints(day_first, decimal_comma))
        except tables.Ambiguous as question:
            # The replies are options here.
            options = re.sub(
                r'"(day|month|decimal) (\w+)"(?= or |\.(?: In |$))', r"--\1-\2", str(question)
            )
            raise UsageError(options.replace("Reply --", "Add --")) from None
        except tables.TableError as error:
            raise Unreadable(str(error)) from None
    names = [table.name for table in found]
    numbered = {str(number): table for number, table in enumerate(found, 1)}
    named = dict(zip(names, found, strict=True))
    table = named.get(tables.identifier(sheet)) or numbered.get(sheet) if sheet else found[0]
    if not table:
        raise UsageError(f"{file.name} has no such sheet: choose from {', '.join(names)}.")
    return table, names


def library(config: Config) -> skills.Library:
    """The skills, with a warning for each method file that could not be run."""
    found = skills.load(config.skills_dir)
    for skill in found.skills.values():
        try:
            if skill.is_method:
                graph.parse(skill)
        except graph.GraphError as error:
            found.warnings.append(str(error))
    return found


def system_prompt(config: Config) -> str:
    return researcher.system_prompt(library(config))
