"""The commands for finding leads."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from twosource.bots.cli.research import AsJson

if TYPE_CHECKING:
    from twosource.agent import Config
    from twosource.agent.report.document import Document

Conversation = Annotated[str, typer.Option(metavar="NAME", help="Whose audience and leads.")]


def audience(
    text: Annotated[list[str] | None, typer.Argument(help="Whom you want to reach.")] = None,
    file: Annotated[Path | None, typer.Option(help="Take it from this document.")] = None,
    amend: Annotated[bool, typer.Option("--amend", help="TEXT is a change to it.")] = False,
    clear: Annotated[bool, typer.Option("--clear", help="Delete it.")] = False,
    conversation: Conversation = "terminal",
) -> None:
    """Show, save, amend or clear the audience that leads must fit."""
    from twosource.agent import UsageError
    from twosource.agent.leads import audience
    from twosource.bots.cli import terminal

    with terminal.settings() as config:
        conversation = _name(conversation)
        if sum([bool(text) or amend, file is not None, clear]) > 1:
            raise UsageError("Give one of a text, --file and --clear.")
        if clear:
            _say(audience.clear(config, conversation))
        elif file:
            _say(audience.save_file(config, conversation, file))
        elif text or amend:
            change = audience.amend if amend else audience.save
            _say(change(config, conversation, terminal.given_or_piped(text) if text else ""))
        else:
            _say(audience.show(config, conversation))


def leads(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[N] [CONDITION]", help="How many, and a further must-have."),
    ] = None,
    more: Annotated[bool, typer.Option("--more", help="Go on with the last search.")] = False,
    reject: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Such as “4” or “3 and 7 are resellers”.")
    ] = None,
    exclude: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Leave out the companies in this list.")
    ] = None,
    column: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The heading or number of that list's company column."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write all leads as .csv or .xlsx.")
    ] = None,
    as_json: AsJson = False,
    budget: Annotated[float | None, typer.Option(metavar="USD", help="The most to spend.")] = None,
    conversation: Conversation = "terminal",
) -> None:
    """Find companies that fit the audience. --reject and --exclude alone start no search."""
    from twosource.agent import UsageError
    from twosource.agent.leads import audience, feedback, request
    from twosource.bots.cli import terminal

    with terminal.settings(budget_usd=budget) as config:
        conversation, question = _name(conversation), " ".join(words or []).strip() or "leads"
        request.parse(question)
        if column and not exclude:
            raise UsageError("--column needs a list: add --exclude FILE.")
        if out:
            _check_out(out, exclude)
        searches = bool(words) or more or (reject is None and exclude is None)
        if exclude:
            _say(feedback.exclude_file(config, conversation, exclude, column), aside=searches)
        if reject is not None:
            _say(_reject(config, conversation, reject), aside=searches)
        method, report = "more" if more else "leads", None
        if searches and not (config.has_model or audience.saved(config, conversation)):
            _say(audience.TEMPLATE, aside=as_json)
        elif searches:
            report = terminal.research(config, question, method=method, conversation=conversation)
        try:
            if out and not (report and report.status == "failed"):
                _write(config, conversation, out)
            elif report and report.attachments:
                print("The whole list:", *report.attachments, sep="\n  ", file=sys.stderr)
        finally:
            if report:
                terminal.show(report, as_json)


def _reject(config: "Config", conversation: str, text: str) -> "Document":
    from twosource.agent import UsageError
    from twosource.agent.leads import feedback

    if not (understood := feedback.understand(text) or feedback.understand(f"not {text}")):
        raise UsageError("--reject is wrong: give numbers, as in “3 and 7 are resellers”.")
    reply, offer = feedback.reject(config, conversation, understood.numbers), understood.why
    return reply.plus(f"Then give audience --amend “no {offer}”.") if offer else reply


def _check_out(out: Path, customers: Path | None) -> None:
    from twosource.agent import UsageError
    from twosource.bots.cli import saving

    if out.suffix.lower() not in (".csv", ".xlsx"):
        raise UsageError("--out is wrong: end the name with .csv or .xlsx.")
    if customers and out.resolve() == customers.resolve():
        raise UsageError(f"--out would overwrite the list {out}: choose another name.")
    saving.check_writable(out)


def _write(config: "Config", conversation: str, out: Path) -> None:
    from twosource.agent.leads import sheet
    from twosource.bots.cli import saving
    from twosource.storage import open_database

    with open_database(config.data_dir) as db:
        table = sheet.rows(db, conversation)
    if table[1:]:
        saving.write(out, (sheet.as_csv if out.suffix.lower() == ".csv" else sheet.as_xlsx)(table))
    else:
        print(f"There are no leads, so {out} was not written.", file=sys.stderr)


def _name(conversation: str) -> str:
    return conversation.encode(errors="replace").decode().strip() or "terminal"


def _say(reply: "Document", aside: bool = False) -> None:
    from rich.console import Console
    from rich.markdown import Markdown

    from twosource.agent.report.markdown import render

    markdown = render(reply)
    stream = sys.stderr if aside else sys.stdout
    if stream.isatty():
        Console(file=stream).print(Markdown(markdown))
    else:
        print(markdown, file=stream)
