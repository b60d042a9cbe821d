"""The command that serves other agents."""

import signal
from typing import Annotated

import typer

NO_SDK = (
    "The MCP server needs the extra `mcp`: repeat twosource's pip install with [mcp] "
    "(for scripts/twosource, run scripts/environment mcp)."
)


def mcp(
    budget: Annotated[
        float | None, typer.Option(metavar="USD", help="The most to spend on one call.")
    ] = None,
    mock: Annotated[bool, typer.Option("--mock", help="Run an offline demo.")] = False,
) -> None:
    """Serve the research to other agents, by MCP on stdin and stdout."""
    from twosource.agent import UsageError
    from twosource.bots.cli import terminal

    with terminal.settings(budget_usd=budget, mock=mock) as config:
        try:
            from twosource.bots.mcp.server import serve
        except ModuleNotFoundError as error:
            if (error.name or "").partition(".")[0] != "mcp":
                raise
            raise UsageError(NO_SDK) from None
        # A KeyboardInterrupt would wait for the SDK's thread, which is blocked on stdin.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        serve(config)
