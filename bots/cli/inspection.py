"""The commands that show what the agent works with."""

import sys

from twosource.bots.cli.research import AsJson


def read(url: str, as_json: AsJson = False) -> None:
    """Print a page as the agent reads it."""
    from twosource.agent.diagnostics import inspection
    from twosource.bots.cli import terminal

    with terminal.settings() as config:
        page = inspection.read(config, url)
    if as_json:
        print(
            page.model_dump_json(indent=2, include={"url", "title", "published", "updated", "text"})
        )
    else:
        print(page.title, f"{page.url} ({page.dated or 'undated'})", "", page.text, sep="\n")


def skills() -> None:
    """List the skills."""
    from twosource.agent.diagnostics import inspection
    from twosource.bots.cli import terminal

    with terminal.settings() as config:
        library = inspection.library(config)
    for skill in library.skills.values():
        print(f"{skill.name}{' (a method)' if skill.is_method else ''}: {skill.description}")
    for warning in library.warnings:
        print(warning, file=sys.stderr)


def prompt() -> None:
    """Print the researcher's system prompt."""
    from twosource.agent.diagnostics import inspection
    from twosource.bots.cli import terminal

    with terminal.settings() as config:
        print(inspection.system_prompt(config))


def trace(run: str) -> None:
    """Print a run's log, with the time and cost of each step."""
    from twosource.agent.diagnostics.trace import timeline
    from twosource.bots.cli import terminal

    with terminal.settings() as config:
        print(timeline(config, run))
