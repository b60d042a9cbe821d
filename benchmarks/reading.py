"""Scores main-text extraction on labelled pages: `python -m benchmarks.reading FOLDER`.

FOLDER holds `index.jsonl`, whose rows name a gzipped `file`, its `url` and `source`, and the
snippets that its text `must_contain` and `must_not_contain`. Snippets are matched as substrings
after collapsing whitespace, and counts are summed over pages.
"""

import argparse
import gzip
import json
import statistics
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from twosource.integrations.errors import ServiceError
from twosource.integrations.pages.extract import extract


class Outcome(NamedTuple):
    source: str
    found: int
    missed: int
    unwanted: int
    seconds: float


def measure(folder: Path) -> list[Outcome]:
    outcomes = []
    for line in (folder / "index.jsonl").read_bytes().splitlines():
        row = json.loads(line)
        body = gzip.decompress((folder / row["file"]).read_bytes())
        start = time.process_time()
        try:
            text = extract(body, "text/html", row["url"]).text
        except ServiceError:
            text = ""
        seconds = time.process_time() - start
        found, unwanted = (_count(row[key], text) for key in ("must_contain", "must_not_contain"))
        missed = len(row["must_contain"]) - found
        outcomes.append(Outcome(row["source"], found, missed, unwanted, seconds))
    return outcomes


def _count(snippets: list[str], text: str) -> int:
    text = " ".join(text.split())
    return sum(" ".join(snippet.split()) in text for snippet in snippets)


def summary(name: str, outcomes: Sequence[Outcome]) -> str:
    found = sum(outcome.found for outcome in outcomes)
    kept = found + sum(outcome.unwanted for outcome in outcomes)
    wanted = found + sum(outcome.missed for outcome in outcomes)
    median = statistics.median(outcome.seconds for outcome in outcomes)
    return (
        f"{name:<12} {len(outcomes):>4} pages  precision {found / max(kept, 1):.3f}"
        f"  recall {found / max(wanted, 1):.3f}  F {2 * found / max(kept + wanted, 1):.3f}"
        f"  median CPU {median * 1000:.0f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    if not (folder / "index.jsonl").is_file():
        parser.error(f"{folder} has no index.jsonl")
    outcomes = measure(folder)
    for source in sorted({outcome.source for outcome in outcomes}):
        print(summary(source, [outcome for outcome in outcomes if outcome.source == source]))
    print(summary("all", outcomes))


if __name__ == "__main__":
    main()
