"""How often the keyless method puts the short answer among its first claims."""

import re
import statistics
from pathlib import Path

from benchmarks import answers
from benchmarks.corpus import Row, rows
from twosource.integrations.reranker import DEFAULT_MODEL

RANKERS = {"cross-encoder": DEFAULT_MODEL, "bm25": "off"}
LONGEST_CLAIM = 400


def measure(folder: Path) -> Row:
    questions = rows(folder / "questions/questions.jsonl")
    short = [row for row in questions if row["answer_type"] == "short"]
    return {
        name: summary(list(answers.collect(folder, short, "quotes", reranker=reranker)))
        for name, reranker in RANKERS.items()
    }


def summary(runs: list[Row]) -> Row:
    reports = [run["report"] for run in runs]
    seconds = statistics.median(report["usage"]["seconds"] for report in reports)
    return {
        "answer in the first three claims": f"{sum(hit(run, 3) for run in runs)}/{len(runs)}",
        "answer in the first claim": f"{sum(hit(run, 1) for run in runs)}/{len(runs)}",
        "median seconds a question": round(seconds, 2),
        "missed": [run["id"] for run in runs if not hit(run, 3)],
        # One of them tells if the cross-encoder could not be had, and BM25 ran in its place.
        "notices": sorted({notice for report in reports for notice in report["notices"]}),
    }


def hit(run: Row, first: int) -> bool:
    """By whole words, so that "3" is not found in "2023" or "3.5", nor "Euro" in "Europe"."""
    wanted = "|".join(map(re.escape, run["answers"] + run["aliases"]))
    pattern = re.compile(rf"(?<!\w)(?<!\d[.,])(?:{wanted})(?!\w|[.,]\d)", re.IGNORECASE)
    texts = (claim["text"] for claim in run["report"]["claims"][:first])
    return any(len(text) <= LONGEST_CLAIM and pattern.search(text) for text in texts)
