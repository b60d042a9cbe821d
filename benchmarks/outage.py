"""Keeps a model server's outage from being scored as the model's answer."""

from twosource import agent
from twosource.storage import journal, open_database

CAUSES = ("unreachable", "auth", "credit")


def stop_at(config: agent.Config, report: agent.Report) -> list[journal.Entry]:
    """Exits if the model was out during the run. Otherwise gives the journal that it read."""
    with open_database(config.data_dir) as db:
        entries = db.wait(journal.entries(db, report.run_id))
    for entry in entries:
        if entry.kind == "model" and entry.failure in CAUSES:
            raise SystemExit(f"{entry.result} This run is not counted.")
    return entries
