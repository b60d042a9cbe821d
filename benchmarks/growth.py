"""How time and memory grow with the work, with no latencies: python -m benchmarks.growth --help"""

import argparse
import multiprocessing
import os
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from benchmarks import articles, timed
from benchmarks.corpus import Row
from standins.readers import pdf
from twosource import agent
from twosource.storage import notes, open_database
from twosource.storage.db import FILE_NAME

USUAL = {"pages": 1, "pdf": 30, "notes": 500, "stored": 200}
UNITS = {
    "pages": "x 2,000 words and 105 KB a page",
    "pdf": "pages of PDF",
    "notes": "notes",
    "stored": "stored runs",
}
PARTS = (*USUAL, "endurance")
CONVERSATION = "chat"
CHECKPOINTS = 5
SETTLE_SECONDS = 0.5  # for a finished run's threads to end

_held = ExitStack()  # in the measured process


def measure(part: str, amount: int) -> Row:
    """One `quick` run in a new process, after a first on another topic that loads the code."""
    terms = timed.Terms(pages=100, pace=0, size=amount if part == "pages" else 1)
    with _process(terms) as (process, pid, settings):
        folder, files = Path(settings["data_dir"]), []
        process.submit(_ask, settings, articles.fact_question(1)).result()
        if part == "pdf":
            files.append(folder / "long.pdf")
            files[0].write_bytes(pdf(*articles.printed_pages(amount)))
        elif part == "notes":
            _add_notes(folder, amount)
        elif part == "stored":
            _copy_run(folder, amount)
        with timed.Meter(pid) as meter:
            found = process.submit(_ask, settings, articles.fact_question(0), files).result()
    return found | {"cpu": meter.cpu, "mb": meter.peak_mb}


def endure(runs: int) -> list[Row]:
    """Different one-fact questions on short pages, one after another, with the cache on."""
    found = []
    with _process(timed.Terms(pages=100, pace=0, size=0.1)) as (process, pid, settings):
        marks = sorted({max(runs * n // CHECKPOINTS, 1) for n in range(CHECKPOINTS + 1)})
        for done, mark in zip([0, *marks], marks, strict=False):
            questions = (f"{articles.fact_question(n)} (case {n}x)" for n in range(done, mark))
            batch = [process.submit(_ask, settings, question).result() for question in questions]
            with timed.Meter(pid) as meter:
                time.sleep(SETTLE_SECONDS)
            found.append(
                {
                    "runs": mark,
                    "failed": sum(run["status"] != "complete" for run in batch),
                    "seconds": sum(run["seconds"] for run in batch) / len(batch),
                    "mb": meter.mb,
                    "threads": meter.threads,
                    "files": len(list(Path(f"/proc/{pid}/fd").iterdir())),
                }
            )
    return found


def growth_table(parts: list[str]) -> str:
    rows = []
    for part in parts:
        amounts = USUAL[part], 10 * USUAL[part]
        usual, large = (measure(part, amount) for amount in amounts)
        cells = [
            f"{usual[key]:{form}} / {large[key]:{form}} (x{large[key] / usual[key]:.1f})"
            for key, form in {"seconds": ".2f", "cpu": ".2f", "mb": ".0f"}.items()
        ]
        ends = " / ".join(f"{run['status']}, {run['pages']} pages" for run in (usual, large))
        rows.append([f"{amounts[0]:,} / {amounts[1]:,} {UNITS[part]}", *cells, ends])
    return timed.markdown(["Usual / ten times", "Seconds", "CPU s", "Peak MB", "Outcome"], rows)


def endurance_table(checkpoints: list[Row]) -> str:
    columns = {
        "After runs": "{runs}",
        "Not complete": "{failed}",
        "Seconds a run": "{seconds:.2f}",
        "MB, with workers": "{mb:.0f}",
        "Threads": "{threads}",
        "Open files": "{files}",
    }
    rows = ([form.format_map(point) for form in columns.values()] for point in checkpoints)
    return timed.markdown(list(columns), rows)


@contextmanager
def _process(terms: timed.Terms) -> Iterator[tuple[ProcessPoolExecutor, int, Row]]:
    with (
        timed.world(terms) as world,
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process,
    ):
        pid = process.submit(_open, folder).result()
        try:
            yield process, pid, world.settings | {"data_dir": folder}
        finally:
            process.submit(_close).result()


def _open(folder: str) -> int:
    """The database stays open between runs, as it does in `serve`."""
    _held.enter_context(open_database(Path(folder)))
    return os.getpid()


def _close() -> None:
    _held.close()


def _ask(settings: Row, question: str, files: list[Path] | None = None) -> Row:
    began = time.monotonic()
    config = agent.Config(**settings)
    report = agent.run(
        config, question, method="quick", conversation=CONVERSATION, files=files or ()
    )
    seconds = time.monotonic() - began
    return {"seconds": seconds, "status": report.status, "pages": report.usage.pages_read}


def _add_notes(folder: Path, count: int) -> None:
    """Each shares words with the question, which is the worst case for their search."""
    with open_database(folder) as db:
        for page in articles.printed_pages(count):
            db.wait(notes.add(db, CONVERSATION, "remembered", " ".join(page.split()[:40])))


def _copy_run(folder: Path, count: int) -> None:
    """Stores the only run many times over, with its rows in every table that names a run."""
    with closing(sqlite3.connect(folder / FILE_NAME)) as db, db:
        [(run,)] = db.execute("SELECT id FROM runs")
        named = db.execute(
            "SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c"
            " WHERE t.type = 'table' AND c.name = 'run_id'"
        )
        for table, key in [("runs", "id"), *((name, "run_id") for (name,) in named)]:
            columns = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
            fresh = {"id": "NULL", key: "?"}
            values = ", ".join(fresh.get(column, column) for column in columns)
            sql = f"INSERT INTO {table} SELECT {values} FROM {table} WHERE {key} = ?"
            db.executemany(sql, ((f"{n:012}", run) for n in range(1, count)))


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures growth with the size of the work.")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--runs", type=int, default=500, help="for endurance")
    options = parser.parse_args()
    if sized := [part for part in options.parts if part in USUAL]:
        print(growth_table(sized), end="\n\n", flush=True)
    if "endurance" in options.parts:
        print(endurance_table(endure(options.runs)), end="\n\n")
    print(f"Load average: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
