"""The commands for finding leads."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from twosource.bots.cli.research import AsJson

if TYPE_CHECKING:
    from twosource.agent import Config, Report
    from twosource.agent.conversation.actions import Kind
    from twosource.agent.report.document import Document

Conversation = Annotated[str, typer.Option(metavar="NAME", help="Whose audience and leads.")]
ONE_AT_A_TIME = (
    "Give one of a search, --update, --judge, --add-column, --email and --no-search at a time."
)
NEXT_STEPS = {
    "change_audience": "Then give audience --amend “{}”.",
    "more_leads": "To find them, give leads --more.",
    "update_leads": "To update it, give leads --update.",
}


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
        conversation = terminal.conversation_name(conversation)
        if sum([bool(text) or amend, file is not None, clear]) > 1:
            raise UsageError("Give one of a text, --file and --clear.")
        if clear:
            _say(_act(config, conversation, "clear_audience"))
        elif file:
            _say(_act(config, conversation, "save_audience", audience.note_in(file)))
        elif text or amend:
            words = terminal.given_or_piped(text) if text else ""
            _say(_act(config, conversation, "change_audience" if amend else "save_audience", words))
        else:
            _say(_act(config, conversation, "show_audience"))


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
    crm: Annotated[
        bool, typer.Option("--crm", help="Write --out with HubSpot's columns, evidence apart.")
    ] = False,
    no_search: Annotated[
        bool, typer.Option("--no-search", help="Only write --out, from the saved list.")
    ] = False,
    feedback: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Such as “more like 2” or “contacted 3”.")
    ] = None,
    update: Annotated[
        bool, typer.Option("--update", help="Judge the saved list on the changed audience.")
    ] = False,
    judge: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Judge the companies in this list.")
    ] = None,
    add_column: Annotated[
        str | None, typer.Option(metavar="QUESTION", help="Answer this for each lead.")
    ] = None,
    email: Annotated[
        int | None, typer.Option(metavar="N", help="Draft a first email to this lead.")
    ] = None,
    as_json: AsJson = False,
    budget: Annotated[float | None, typer.Option(metavar="USD", help="The most to spend.")] = None,
    conversation: Conversation = "terminal",
) -> None:
    """Find companies that fit the audience. Feedback and --exclude alone start no search."""
    from twosource.agent import UsageError
    from twosource.agent.leads import request
    from twosource.bots.cli import terminal

    with terminal.settings(budget_usd=budget) as config:
        conversation = terminal.conversation_name(conversation)
        question = " ".join(words or []).strip() or "leads"
        request.parse(question)
        asked = {
            "more" if more else "leads": question if words or more else None,
            "update": "update" if update else None,
            "qualify": "qualify" if judge else None,
            "column": None if add_column is None else f"column {add_column}",
            "outreach": None if email is None else f"outreach {email}",
        }
        runs = {method: text for method, text in asked.items() if text}
        if len(runs) + no_search > 1:
            raise UsageError(ONE_AT_A_TIME)
        if column and not exclude:
            raise UsageError("--column needs a list: add --exclude FILE.")
        if (crm or no_search) and not out:
            raise UsageError("--crm and --no-search need a file to write: add --out FILE.")
        if out:
            _check_out(out, exclude or judge)
        if not (runs or no_search or exclude) and reject is None and feedback is None:
            runs = {"leads": question}
        if exclude:
            _say(_act(config, conversation, "customers", column or "", exclude), aside=bool(runs))
        if reject is not None:
            _say(_act(config, conversation, "reject_leads", reject), aside=bool(runs))
        if feedback is not None:
            _say(_act(config, conversation, "lead_feedback", feedback), aside=bool(runs))
        report = None
        for method, text in runs.items():
            report = _run(config, conversation, method, text, [judge] if judge else [], as_json)
        try:
            if out and not (report and report.status == "failed"):
                _write(config, conversation, out, crm)
            elif report and report.attachments:
                print("The whole list:", *report.attachments, sep="\n  ", file=sys.stderr)
        finally:
            if report:
                terminal.show(report, as_json)


def _act(
    config: "Config", conversation: str, kind: "Kind", text: str = "", *files: Path
) -> "Document":
    """Do what chat would, and name the option for what it offers next."""
    from twosource.agent import assistant
    from twosource.agent.conversation.actions import Action
    from twosource.agent.conversation.situation import Message

    message = Message(conversation=conversation, text=text)
    response = assistant.act(config, Action(kind=kind, text=text), message, files)
    assert response
    if not (response.offer and (offered := response.offer.action)):
        return response.document
    return response.document.plus(NEXT_STEPS[offered.kind].format(offered.text))


def _run(
    config: "Config", conversation: str, method: str, text: str, files: list[Path], as_json: bool
) -> "Report | None":
    from twosource.agent.leads import audience, saved
    from twosource.bots.cli import terminal
    from twosource.storage import open_database

    with open_database(config.data_dir) as db:
        if not (config.has_model or db.wait(saved.audience(db, conversation))):
            _say(audience.TEMPLATE, aside=as_json)
            return None
    return terminal.research(config, text, method=method, conversation=conversation, files=files)


def _check_out(out: Path, customers: Path | None) -> None:
    from twosource.agent import UsageError
    from twosource.bots.cli import saving

    if out.suffix.lower() not in (".csv", ".xlsx"):
        raise UsageError("--out is wrong: end the name with .csv or .xlsx.")
    if customers and out.resolve() == customers.resolve():
        raise UsageError(f"--out would overwrite the list {out}: choose another name.")
    saving.check_writable(out)


def _write(config: "Config", conversation: str, out: Path, is_short: bool) -> None:
    from twosource.agent.leads import sheet
    from twosource.bots.cli import saving
    from twosource.storage import open_database

    with open_database(config.data_dir) as db:
        files = sheet.files(db, conversation, is_short)
    if files:
        saving.write(out, files[f"leads{out.suffix.lower()}"])
    else:
        print(f"There are no leads, so {out} was not written.", file=sys.stderr)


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
