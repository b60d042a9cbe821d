"""The command line. Commands import the core when they run, so that `--help` is instant."""

import sys
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(
    help="A research agent that checks its claims in code.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Conversation = Annotated[str, typer.Option(metavar="NAME", help="The conversation to work in.")]


@app.command()
def ask(
    question: Annotated[list[str] | None, typer.Argument(help="Read from stdin if absent.")] = None,
    as_json: AsJson = False,
    method: Annotated[
        str | None, typer.Option(metavar="NAME", help="auto, quick, solo or quotes.")
    ] = None,
    budget: Annotated[float | None, typer.Option(metavar="USD", help="The most to spend.")] = None,
    file: Annotated[list[Path] | None, typer.Option(help="A document to use. Repeats.")] = None,
    only_domain: Annotated[
        list[str] | None, typer.Option(help="Use only this site. Repeats.")
    ] = None,
    skip_domain: Annotated[list[str] | None, typer.Option(help="Avoid this site. Repeats.")] = None,
    conversation: Conversation = "terminal",
    mock: Annotated[bool, typer.Option("--mock", help="Run an offline demo.")] = False,
) -> None:
    """Research a question."""
    from twosource.bots.cli import terminal

    with terminal.settings(
        budget_usd=budget, mock=mock, only_domains=only_domain, skip_domains=skip_domain
    ) as config:
        text = terminal.given_or_piped(question)
        report = terminal.research(
            config, text, method=method, conversation=conversation, files=file or []
        )
        terminal.show(report, as_json)


@app.command()
def check(
    text: Annotated[list[str] | None, typer.Argument(help="Read from stdin if absent.")] = None,
    as_json: AsJson = False,
) -> None:
    """Fact-check the claims in a text."""
    from twosource.bots.cli import terminal

    with terminal.settings() as config:
        report = terminal.research(config, terminal.given_or_piped(text), method="check")
        terminal.show(report, as_json)


@app.command()
def read(url: str, as_json: AsJson = False) -> None:
    """Print a page as the agent reads it."""
    from twosource.agent import inspection
    from twosource.bots.cli import terminal

    with terminal.settings() as config:
        page = inspection.read(config, url)
    if as_json:
        print(page.model_dump_json(indent=2, include={"url", "title", "published", "text"}))
    else:
        print(page.title, f"{page.url} ({page.dated or 'undated'})", "", page.text, sep="\n")


@app.command()
def skills() -> None:
    """List the skills."""
    from twosource.agent import inspection
    from twosource.bots.cli import terminal

    with terminal.settings() as config:
        library = inspection.library(config)
    for skill in library.skills.values():
        print(f"{skill.name}{' (a method)' if skill.is_method else ''}: {skill.description}")
    for warning in library.warnings:
        print(warning, file=sys.stderr)


@app.command()
def prompt() -> None:
    """Print the researcher's system prompt."""
    from twosource.agent import inspection
    from twosource.bots.cli import terminal

    with terminal.settings() as config:
        print(inspection.system_prompt(config))


@app.command()
def serve() -> None:
    """Run every bot that has a token."""
    from twosource.bots.cli import terminal

    with terminal.settings(log_level="INFO") as config:
        from twosource.bots.serve import serve

        serve(config)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # a pipe on Windows would be in a legacy code page
            stream.reconfigure(encoding="utf-8", errors="replace")
    app(prog_name="twosource")
