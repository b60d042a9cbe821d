"""The commands that research."""

from pathlib import Path
from typing import Annotated

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def ask(
    question: Annotated[list[str] | None, typer.Argument(help="Read from stdin if absent.")] = None,
    as_json: AsJson = False,
    method: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="auto, quick, solo, angles, team, quotes, or a skill's name."
        ),
    ] = None,
    budget: Annotated[float | None, typer.Option(metavar="USD", help="The most to spend.")] = None,
    file: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A document or spreadsheet. Repeats.")
    ] = None,
    only_domain: Annotated[
        list[str] | None, typer.Option(metavar="SITE", help="Use only this site. Repeats.")
    ] = None,
    skip_domain: Annotated[
        list[str] | None, typer.Option(metavar="SITE", help="Avoid this site. Repeats.")
    ] = None,
    conversation: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Talk as in chat: follow up, rework, keep notes."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write a .md, .html, .pdf, .docx or .xlsx."),
    ] = None,
    mock: Annotated[bool, typer.Option("--mock", help="Run an offline demo.")] = False,
) -> None:
    """Research a question."""
    from twosource.agent import engine
    from twosource.bots.cli import saving, terminal

    with terminal.settings(
        budget_usd=budget, mock=mock, only_domains=only_domain, skip_domains=skip_domain
    ) as config:
        if out:
            saving.check(out, inputs=file or [])
        text = terminal.given_or_piped(question)
        if conversation and not method and config.has_model and not config.mock:
            from twosource.bots.cli.conversation import converse

            report = converse(config, text, conversation, file or [])
        else:
            options = {"method": method, "conversation": conversation, "files": file or []}
            report = terminal.research(config, text, **options)
        try:
            if out and report.status != "failed":
                saving.save(report, engine.document_of(config, report), out)
        finally:
            terminal.show(report, as_json)


def check(
    text: Annotated[list[str] | None, typer.Argument(help="Read from stdin if absent.")] = None,
    as_json: AsJson = False,
    file: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Check this document. Repeats.")
    ] = None,
) -> None:
    """Fact-check the claims in a text, in a file or at a URL."""
    from twosource.bots.cli import terminal

    with terminal.settings() as config:
        said = "Check" if file and not text else terminal.given_or_piped(text)
        terminal.show(terminal.research(config, said, method="check", files=file or []), as_json)
