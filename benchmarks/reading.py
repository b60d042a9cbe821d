"""Scores main-text extraction on labelled pages: `python -m benchmarks.reading FOLDER`.

FOLDER holds `index.jsonl`, whose rows name a gzipped `file` and its `url`, with one of two labels.

- Snippets that the text `must_contain` and `must_not_contain`, grouped by `source`. They are
  matched as substrings after collapsing whitespace, and counts are summed over pages.
- The first 8,000 characters of a reference `text`. Precision and recall are over words, and are
  averaged over pages. Sites fall into two halves by a hash of their name: rules are chosen on
  `tuning`, and `held-out` is only for the published figure.
"""

import argparse
import gzip
import json
import re
import statistics
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from twosource.integrations.errors import ServiceError
from twosource.integrations.pages.extract import extract

REFERENCE_CHARS = 8000
_FIGURE = re.compile(r"\d+(?:[.,]\d+)*")

Extractor = Callable[[bytes, str], str]


class Outcome(NamedTuple):
    source: str
    found: int
    missed: int
    unwanted: int
    seconds: float


class Overlap(NamedTuple):
    source: str
    precision: float
    recall: float
    figures: int  # distinct ones in the reference
    figures_found: int
    seconds: float

    @property
    def f(self) -> float:
        return statistics.harmonic_mean([self.precision, self.recall])


def ours(body: bytes, url: str) -> str:
    try:
        return extract(body, "text/html", url).text
    except ServiceError:
        return ""


def plain_trafilatura(body: bytes, url: str) -> str:
    import trafilatura

    return trafilatura.extract(body, include_comments=False, include_tables=True) or ""


def rows(folder: Path) -> list[dict[str, Any]]:
    """The index, with each file once."""
    by_file: dict[str, dict[str, Any]] = {}
    for row in map(json.loads, (folder / "index.jsonl").read_bytes().splitlines()):
        by_file.setdefault(row["file"], row)
    return list(by_file.values())


def half_of(url: str) -> str:
    site = (urlsplit(url).hostname or "").removeprefix("www.")
    return "held-out" if zlib.crc32(site.encode()) % 2 else "tuning"


def _extracted(
    folder: Path, chosen: list[dict[str, Any]], extractor: Extractor
) -> Iterator[tuple[dict[str, Any], str, float]]:
    for row in chosen:
        body = gzip.decompress((folder / row["file"]).read_bytes())
        start = time.process_time()
        text = extractor(body, row["url"])
        yield row, text, time.process_time() - start


def measure(folder: Path, extractor: Extractor = ours) -> list[Outcome]:
    outcomes = []
    for row, text, seconds in _extracted(folder, rows(folder), extractor):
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


def compare(folder: Path, half: str, extractor: Extractor = ours) -> list[Overlap]:
    chosen = [row for row in rows(folder) if half_of(row["url"]) == half]
    return [overlap(*each) for each in _extracted(folder, chosen, extractor)]


def overlap(row: dict[str, Any], text: str, seconds: float) -> Overlap:
    """Compare a text with its reference. Against a cut reference, it is cut to as many words."""
    wanted, got = (re.findall(r"\w+", each.lower()) for each in (row["text"], text))
    if len(row["text"]) >= REFERENCE_CHARS:
        del got[len(wanted) :]
    shared = (Counter(wanted) & Counter(got)).total()
    figures = set(_FIGURE.findall(row["text"]))
    found = len(figures & set(_FIGURE.findall(text)))
    precision, recall = shared / max(len(got), 1), shared / max(len(wanted), 1)
    return Overlap(row["page_type"], precision, recall, len(figures), found, seconds)


def overlap_summary(name: str, pages: Sequence[Overlap]) -> str:
    precision, recall, f = (
        statistics.mean(getattr(page, key) for page in pages)
        for key in ("precision", "recall", "f")
    )
    figures = sum(page.figures_found for page in pages) / max(sum(p.figures for p in pages), 1)
    seconds = [page.seconds for page in pages]
    return (
        f"{name:<13} {len(pages):>4} pages  precision {precision:.3f}  recall {recall:.3f}"
        f"  F {f:.3f}  figures kept {figures:.3f}"
        f"  CPU median {statistics.median(seconds) * 1000:.0f} ms, most {max(seconds):.2f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--half", choices=("tuning", "held-out"), default="tuning")
    parser.add_argument("--plain", action="store_true", help="score plain trafilatura instead")
    options = parser.parse_args()
    folder, extractor = options.folder, plain_trafilatura if options.plain else ours
    if not (folder / "index.jsonl").is_file():
        parser.error(f"{folder} has no index.jsonl")
    if all("must_contain" in row for row in rows(folder)):
        _report(measure(folder, extractor), summary)
    else:
        _report(compare(folder, options.half, extractor), overlap_summary)


def _report(pages: Sequence[Any], line: Callable[[str, Sequence[Any]], str]) -> None:
    for source in sorted({page.source for page in pages}):
        print(line(source, [page for page in pages if page.source == source]))
    print(line("all", pages))


if __name__ == "__main__":
    main()
