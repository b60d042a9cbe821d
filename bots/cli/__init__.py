"""The command line. Commands import the core when they run, so that `--help` is instant."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from twosource.bots.cli import inspection, leads, mcp, memory, operation, research, tables, watches

app = typer.Typer(
    help="A research agent that checks its claims in code.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

for command in (
    *(research.ask, research.check, memory.notes),
    *(leads.audience, leads.leads),
    tables.describe,
    *(inspection.read, inspection.skills, inspection.prompt, inspection.trace),
    *(operation.setup, operation.doctor, operation.serve, operation.health, operation.backup),
    mcp.mcp,
):
    app.command()(command)
app.add_typer(watches.app, name="watch")


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"twosource {version('twosource')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Take the options that stand before a command."""


def main() -> None:
    # Imports make many objects that live to the end: do not search them for garbage so often.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # a pipe on Windows would be in a legacy code page
            stream.reconfigure(encoding="utf-8", errors="replace")
    app(prog_name="twosource")
