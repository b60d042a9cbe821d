"""A run's journal as a timeline."""

from twosource.agent.config import Config
from twosource.agent.errors import UsageError
from twosource.agent.evidence.checks import tidy
from twosource.agent.report.document import shorten
from twosource.storage import journal, open_database, runs
from twosource.storage.journal import Entry


def timeline(config: Config, run_id: str) -> str:
    with open_database(config.data_dir) as db:
        if (run := db.wait(runs.get(db, run_id))) is None:
            raise UsageError(
                f"There is no run {run_id[:40]!r}: `ask` and the log print each run's id."
            )
        entries = sorted(db.wait(journal.entries(db, run_id)), key=lambda entry: entry.started_at)
    costs = [entry.cost_usd for entry in entries]
    total = "cost unknown" if None in costs else f"${sum(filter(None, costs)):.4f}"
    return "\n".join(
        [
            f"Run {run.id} ({run.method}), {run.created_at:%Y-%m-%d %H:%M} UTC, {total}",
            shorten(tidy(run.question), 200),
            "",
            f"{'at':>7} {'took':>6} {'cost':>8}  step",
            *(_line(entry, entries[0].started_at) for entry in entries if entry.kind != "choice"),
        ]
    )


def _line(entry: Entry, start: float) -> str:
    at = f"{entry.started_at - start:6.1f}s"
    if entry.kind == "note":
        return f"{at} {'':15}  {entry.label}: {shorten(tidy(entry.result), 300)}"
    cost = "?" if entry.cost_usd is None else f"${entry.cost_usd:.4f}"
    detail = f"failed: {entry.result}" if entry.failure else ""
    if entry.kind == "model" and not entry.failure:
        detail = f"{entry.input_tokens} in, {entry.output_tokens} out"
    step = f"{entry.kind} {shorten(tidy(entry.label), 120)}"
    return f"{at} {entry.seconds:5.1f}s {cost:>8}  {step}{f' ({detail})' if detail else ''}"
