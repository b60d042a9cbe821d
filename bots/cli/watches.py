"""The commands for watches."""

import json
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from twosource.bots.cli.research import AsJson

if TYPE_CHECKING:
    from twosource.agent import Config, Report
    from twosource.agent.watches.wishes import Wish

app = typer.Typer(help="Watch a page or a question for changed facts.", no_args_is_help=True)

Conversation = Annotated[str, typer.Option(metavar="NAME", help="Whose watches.")]
Number = Annotated[int, typer.Argument(metavar="N", min=1, help="The watch's number.")]
Always = Annotated[bool, typer.Option("--always", help="Report even when nothing has changed.")]
HOW_TO_RUN = "Have cron or Task Scheduler call “twosource watch run --due” every hour."


@app.command()
def add(
    text: Annotated[list[str], typer.Argument(help="A URL, a question, “this” or “leads”.")],
    cron: Annotated[str, typer.Option(metavar="TIMES", help="When to run.")] = "0 9 * * *",
    always: Always = False,
    conversation: Conversation = "terminal",
) -> None:
    """Add a watch. Its first run takes the baseline."""
    from twosource.agent.watches.wishes import Wish, short_form

    subject = " ".join(text)
    of = short_form(subject)[0].of if subject.strip() else "subject"
    report = "always" if always else "changes"
    _grant(Wish(do="add", of=of, subject=subject, cron=cron or "?", report=report), conversation)
    print(HOW_TO_RUN, file=sys.stderr)


@app.command("list")
def list_watches(conversation: Conversation = "terminal") -> None:
    """List the watches."""
    from twosource.agent.watches.wishes import Wish

    _grant(Wish(do="list"), conversation)


@app.command()
def change(
    number: Number,
    cron: Annotated[str, typer.Option(metavar="TIMES", help="When to run.")],
    conversation: Conversation = "terminal",
) -> None:
    """Give a watch another schedule."""
    from twosource.agent.watches.wishes import Wish

    _grant(Wish(do="change", number=number, cron=cron), conversation)


@app.command()
def pause(number: Number, conversation: Conversation = "terminal") -> None:
    """Pause a watch."""
    from twosource.agent.watches.wishes import Wish

    _grant(Wish(do="pause", number=number), conversation)


@app.command()
def resume(number: Number, conversation: Conversation = "terminal") -> None:
    """Resume a paused watch."""
    from twosource.agent.watches.wishes import Wish

    _grant(Wish(do="resume", number=number), conversation)


@app.command()
def remove(number: Number, conversation: Conversation = "terminal") -> None:
    """Remove a watch and its baseline."""
    from twosource.agent.watches.wishes import Wish

    _grant(Wish(do="remove", number=number), conversation)


@app.command()
def run(
    number: Annotated[
        int | None, typer.Argument(metavar="N", min=1, help="Only this watch, even if paused.")
    ] = None,
    due: Annotated[
        bool, typer.Option("--due", help="Run only those that are due, and print only news.")
    ] = False,
    as_json: AsJson = False,
    conversation: Conversation = "terminal",
) -> None:
    """Run the watches now."""
    from twosource.bots.cli import terminal

    with terminal.settings() as config:
        results = []
        for watch, report in _run(config, terminal.conversation_name(conversation), number, due):
            results.append(_as_json(watch, report))
            if not as_json and not (due and report.watch and not report.watch.is_news):
                terminal.print_markdown(f"{report.markdown}\n")
        if as_json:
            print(json.dumps(results, indent=2, ensure_ascii=False))
        elif not (results or due):
            print("There is no active watch here.", file=sys.stderr)


def _run(
    config: "Config", conversation: str, number: int | None, due: bool
) -> Iterator[tuple[int, "Report"]]:
    from twosource.agent.watches import managing, schedule
    from twosource.agent.watches.wishes import Wish
    from twosource.bots.cli import terminal
    from twosource.storage import open_database, watches

    with open_database(config.data_dir) as db:
        rows = [row for row in db.wait(watches.of(db, conversation)) if row.state == "active"]
        if number:
            manager = managing.Manager(config, db, managing.Asker(conversation))
            rows = list(
                filter(None, [db.wait(manager.grant(Wish(do="run", number=number))).to_run])
            )
        for row in rows:
            if due and (row.platform or row.next_run > watches.moment(schedule.now())):
                continue
            yield row.number, (report := terminal.perform(config, managing.spec_for(config, row)))
            if report.status == "stopped":
                return
            if due:
                db.wait(db.write(managing.advance_statement(row)))


def _as_json(number: int, report: "Report") -> dict[str, object]:
    from twosource.agent.schema import WatchRun

    result = report.watch or WatchRun(watch=number, status="failed")
    fields = report.model_dump(mode="json", include={"markdown", "usage", "run_id"})
    return result.model_dump(mode="json", exclude={"is_news"}) | fields


def _grant(wish: "Wish", conversation: str) -> None:
    from twosource.agent.report import markdown
    from twosource.agent.watches.managing import Asker, Manager
    from twosource.bots.cli import terminal
    from twosource.storage import open_database, runs

    with terminal.settings() as config, open_database(config.data_dir) as db:
        last = db.wait(runs.latest(db, name := terminal.conversation_name(conversation)))
        manager = Manager(config, db, Asker(name, follows=last and last.id))
        if document := db.wait(manager.grant(wish)).document:
            terminal.print_markdown(markdown.render(document))
