"""Several methods on the same questions, with the model in the settings."""

import json
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from benchmarks import answers, judges
from benchmarks.corpus import Row, rows
from twosource import agent

Files = dict[str, Path]  # each method's reports, one a line


def files(out: Path, methods: Sequence[str]) -> Files:
    model = quote(agent.Config().model, safe="")
    return {method: out / f"{method}-{model}.jsonl" for method in methods}


def ask(data: Path, kept: Files, count: int, minutes: float) -> None:
    """Question by question. A method that has used its minutes starts no further one."""
    for question in answers.sample(data, count):
        for method, path in kept.items():
            done = _runs(path)
            spent = sum(run["report"]["usage"]["seconds"] for run in done.values())
            if question["id"] in done or spent >= minutes * 60:
                continue
            with tempfile.TemporaryDirectory() as scratch:
                os.environ["TWOSOURCE_DATA_DIR"] = scratch  # no method recalls another's findings
                [run] = answers.collect(data, [question], method)
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a", encoding="utf-8") as file:
                print(json.dumps(run), file=file)
            report = run["report"]
            print(question["id"], method, report["status"], report["usage"], flush=True)


def summarise(data: Path, kept: Files, judge: judges.Judge | None) -> Row:
    """Over the questions that every method has finished."""
    done = {method: _runs(path) for method, path in kept.items()}
    shared = sorted(set.intersection(*map(set, done.values())))
    found: Row = {"finished": {method: len(runs) for method, runs in done.items()}}
    found["compared"] = shared
    for method in kept if shared else ():
        runs = [done[method][name] for name in shared]
        found[method] = answers.coverage(runs) | answers.integrity(data, runs)
        found[method]["statuses"] = [run["report"]["status"] for run in runs]
        if judge:
            found[method]["supported (model-labelled)"] = _judged(data, runs, judge, kept[method])
    return found


def _judged(data: Path, runs: list[Row], judge: judges.Judge, path: Path) -> str:
    written = [run for run in runs if run["report"]["method"] != "quotes"]
    pairs = [(judges.passages(q), claim["text"]) for _, claim, q in answers.cited(data, written)]
    verdicts = [{"passages": p, "claim": c, "supported": judge(p, c)} for p, c in pairs]
    path.with_suffix(".judged.json").write_text(json.dumps(verdicts, indent=1))
    return f"{sum(verdict['supported'] for verdict in verdicts)}/{len(verdicts)}"


def _runs(path: Path) -> dict[str, Row]:
    return {run["id"]: run for run in rows(path)} if path.exists() else {}
