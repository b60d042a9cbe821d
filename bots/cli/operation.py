"""The commands that set the bots up and keep them running."""

import sys
from pathlib import Path
from typing import Annotated

import typer


def setup() -> None:
    """Ask for keys and tokens, and write .env."""
    from twosource.bots.cli import terminal
    from twosource.bots.cli.setup import run_setup

    with terminal.plain_errors():
        run_setup(Path(".env"))
    if typer.confirm("Check every service now, with a few cheap calls?", default=True):
        doctor()
    print('Next: `twosource serve` runs the bots, and `twosource ask "QUESTION"` answers here.')


def doctor() -> None:
    """Try every configured service, with the clients that `serve` uses."""
    from twosource.agent.diagnostics import doctor
    from twosource.bots.cli import platforms, terminal
    from twosource.bots.logs import redactor

    with terminal.settings() as config:
        checks, redact = doctor.checks(config) | platforms.checks(config), redactor(config)
        width, broken = max(map(len, checks)), 0
        for name, result in doctor.examine(checks):
            print(redact(f"{result.state:<6}  {name:<{width}}  {result.detail}"), flush=True)
            broken += result.state == "broken"
    print(f"\nBroken: {broken} of {len(checks)}." if broken else "\nNothing is broken.")
    if broken:
        raise typer.Exit(terminal.EXIT_FAILED)


def serve() -> None:
    """Run every bot that has a token."""
    from twosource.bots.cli import terminal

    with terminal.settings(log_level="INFO") as config:
        from twosource.agent.runtime.wiring import warn_of_settings
        from twosource.bots.serve import serve

        warn_of_settings()
        serve(config)


def health() -> None:
    """Exit with 0 if `serve` is running and responsive, else with 1."""
    from twosource.bots.cli import health

    if trouble := health.trouble():
        print(trouble, file=sys.stderr)
        raise typer.Exit(1)
    print("Healthy.")


def backup(
    file: Path,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
) -> None:
    """Copy the database, also while it is in use."""
    from twosource.bots.cli import terminal
    from twosource.storage import backup

    with terminal.settings() as config:
        backup.copy(config.data_dir, file, replace=force)
    print(f"Saved {file} ({file.stat().st_size / 1e6:.1f} MB).")
