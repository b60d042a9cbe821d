"""Running the core from a terminal. Results go to stdout, and all else to stderr."""

import math
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer
from rich.console import Console
from rich.text import Text

from twosource import agent
from twosource.agent import engine
from twosource.agent.conversation.questions import text_of
from twosource.agent.errors import Unreadable
from twosource.agent.report import markdown
from twosource.agent.runtime.spec import RunSpec
from twosource.agent.text import languages
from twosource.bots import logs
from twosource.bots.jobs.progress import describe
from twosource.storage import StorageError

MOST_PIPED_BYTES = 1 << 20
EXIT_FAILED, EXIT_USAGE, EXIT_INTERRUPTED = 1, 2, 130


@contextmanager
def settings(log_level: str = "WARNING", **flags: Any) -> Iterator[agent.Config]:
    """The settings with the given flags on top. Errors inside are `plain_errors`."""
    with plain_errors():
        budget = flags.get("budget_usd")
        if budget is not None and not 0 < budget < math.inf:
            raise agent.UsageError("--budget is wrong: give an amount above 0, such as 0.25.")
        config = agent.Config(**{name: value for name, value in flags.items() if value})
        logs.configure(config, log_level)
        yield config


@contextmanager
def plain_errors() -> Iterator[None]:
    """An error that the user can mend ends as one sentence and an exit status."""
    try:
        yield
    except (agent.UsageError, StorageError, Unreadable) as error:
        print(error, file=sys.stderr)
        raise typer.Exit(EXIT_FAILED if isinstance(error, Unreadable) else EXIT_USAGE) from None


def given_or_piped(words: list[str] | None) -> str:
    if words and words != ["-"]:
        return " ".join(words)
    if sys.stdin is None:
        return ""
    if sys.stdin.isatty():
        print("Question: ", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline()
    return text_of(sys.stdin.buffer.read(MOST_PIPED_BYTES))


def storable(argument: str) -> str:
    """Replace the surrogates that stand for bytes that are not UTF-8: SQLite refuses them."""
    return argument.encode(errors="replace").decode().strip()


def conversation_name(argument: str) -> str:
    return storable(argument) or engine.TERMINAL


def research(config: agent.Config, question: str, **options: Any) -> agent.Report:
    return perform(config, engine.spec_for(config, question, **options))


def perform(config: agent.Config, spec: RunSpec) -> agent.Report:
    """Run with a progress display, asking about a deep run's plan if someone is there to answer."""
    is_interactive = sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()
    spec = spec.model_copy(update={"ask_first": config.approve_plans and is_interactive})
    while True:
        with _stop_on_interrupt() as stop, _progress_display() as on_event:
            outcome = engine.perform(config, spec, on_event=on_event, stop=stop)
        if isinstance(outcome, agent.Report):
            return outcome
        spec = _decided(spec, markdown.render(outcome.document))


def _decided(spec: RunSpec, plan: str) -> RunSpec:
    from rich.markdown import Markdown

    Console(stderr=True).print(Markdown(plan))
    print("Start, cancel, or type a change [start]: ", end="", file=sys.stderr, flush=True)
    reply = (sys.stdin.readline() or "cancel").strip() or "start"
    if reply.lower() in ("cancel", "c", "no", "n"):
        raise typer.Exit(EXIT_INTERRUPTED)
    if reply.lower() in ("start", "s", "yes", "y"):
        return spec.model_copy(update={"ask_first": False})
    return spec.model_copy(update={"edits": (*spec.edits, reply)})


def show(report: agent.Report, as_json: bool) -> None:
    if as_json:
        print(report.model_dump_json(indent=2))
    elif report.status != "failed":
        print_markdown(report.markdown)
    if report.status == "failed":
        print(*report.notices, file=sys.stderr)
        raise typer.Exit(EXIT_FAILED)
    print(_usage_line(report), file=sys.stderr)
    if report.status == "stopped":
        raise typer.Exit(EXIT_INTERRUPTED)


def print_markdown(text: str) -> None:
    if sys.stdout.isatty():
        from rich.markdown import Markdown

        Console().print(Markdown(text))
    else:
        print(text)


def _usage_line(report: agent.Report) -> str:
    usage = report.usage
    cost = "cost unknown" if usage.cost_usd is None else f"${usage.cost_usd:.4f}"
    return (
        f"Run {report.run_id} ({report.method}): {usage.seconds:.1f} s, {usage.searches} searches, "
        f"{usage.pages_read} pages, {usage.model_calls} model calls, "
        f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out, {cost}"
    )


@contextmanager
def _stop_on_interrupt() -> Iterator[threading.Event]:
    """Ctrl-C stops the run, which then reports what it has."""
    stop = threading.Event()
    previous = signal.signal(signal.SIGINT, lambda *_: stop.set())
    try:
        yield stop
    finally:
        signal.signal(signal.SIGINT, previous)


@contextmanager
def _progress_display() -> Iterator[agent.Listener]:
    """A live line on a terminal; elsewhere, a line for each step."""
    console = Console(stderr=True)
    if console.is_terminal:
        with console.status("Starting") as status:
            yield lambda event: status.update(Text(_progress_words(event)))
        return
    steps: set[str] = set()

    def print_new_step(event: agent.Progress) -> None:
        if event.step not in steps:
            steps.add(event.step)
            print(_progress_words(event), file=sys.stderr)

    yield print_new_step


def _progress_words(event: agent.Progress) -> str:
    return describe(event).words(languages.ENGLISH)
