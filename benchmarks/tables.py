"""Asks questions about tables whose answers are known: python -m benchmarks.tables DATA --help"""

import argparse
import json
import re
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from urllib.parse import quote

from benchmarks import outage
from benchmarks.corpus import Row, rows
from twosource import agent
from twosource.integrations import tables
from twosource.integrations.tables import Hints

NUMBER = re.compile(r"(?<![\w.])-?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?")
CODE_BLOCK = re.compile(r"(?ms)^(`{3,})python$.*?^\1$")
SCALES = {"thousand": 1e-3, "million": 1e-6, "billion": 1e-9}
WORDS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]


def ask(folder: Path, row: Row) -> Row:
    """One run in an empty data folder, with every program that it ran."""
    question = " ".join(filter(None, [row["question"], row["constraints"]]))
    path = folder / row["file"]
    with tempfile.TemporaryDirectory() as scratch:
        config = agent.Config(data_dir=scratch)
        report = agent.run(config, question, files=[path])
        entries = outage.stop_at(config, report)
        notes = [n for table in tables.load(path, Path(scratch), Hints()) for n in table.notes]
    programs = [json.loads(e.result) for e in entries if e.kind == "code" and not e.failure]
    kept = report.model_dump(mode="json")
    return {"id": row["id"], "report": kept, "programs": programs, "notes": notes}


def collect(folder: Path, questions: list[Row], kept: Path, options: argparse.Namespace) -> None:
    """Ask pass by pass, so that a cut-off covers the questions evenly. Kept runs count."""
    deadline = time.monotonic() + 60 * options.minutes
    done, writing = Counter(run["id"] for run in rows(kept)), threading.Lock()

    def keep(row: Row) -> None:
        if time.monotonic() < deadline:
            run = ask(folder, row)
            with writing, kept.open("a", encoding="utf-8") as file:
                print(json.dumps(run), file=file)

    due = [row for turn in range(options.runs) for row in questions if done[row["id"]] <= turn]
    with ThreadPoolExecutor(options.at_once) as pool:
        list(pool.map(keep, due))


def numbers(text: str) -> list[str]:
    return [found.replace(",", "") for found in NUMBER.findall(text.replace("\u2212", "-"))]


def rounds_to(value: float, shown: str) -> bool:
    return abs(value - float(shown)) <= 0.500001 * 10 ** -len(shown.partition(".")[2])


def states(text: str, expected: str) -> bool:
    """A number counts at the label's precision or finer, and a year also by two digits."""
    if not NUMBER.fullmatch(expected):
        wanted = "none|no significant" if expected == "none" else re.escape(expected.rstrip("'"))
        return bool(re.search(rf"(?i)\b(?:{wanted})\b", text))
    said = numbers(text) + [str(n) for n, word in enumerate(WORDS) if states(text, word)]
    is_year = bool(re.fullmatch(r"19\d\d", expected))
    return any(rounds_to(float(n), expected) or (is_year and n == expected[2:]) for n in said)


def is_right(row: Row, report: Row) -> bool:
    """A lone value must stand in the finding. Several may be spread over the key numbers."""
    expected = [part for answer in row["answers"].values() for part in answer.split("|")]
    claims = [claim["text"] for claim in report["claims"]]
    text = " ".join(claims[:1] if len(expected) == 1 else claims)
    return all(states(text, part) for part in expected)


def shown(run: Row) -> str:
    """What the reader sees above the code, less the notes on how the file was read."""
    text = CODE_BLOCK.split(run["report"]["markdown"])[0].replace("\\", "")
    for note in run["notes"]:
        text = text.replace(note, "")
    return text if run["report"]["claims"] else ""


def own_numbers(run: Row) -> list[str]:
    asked = numbers(run["report"]["question"])
    return [number for number in numbers(shown(run)) if number not in asked]


def unsupported(run: Row) -> list[str]:
    """Shares no code with the product's own check, so that it can catch that check out."""
    printed = numbers("\n".join(each["output"] for each in run["programs"] if each["ok"]))
    factors = [1, -1, 100, -100, *(f for word, f in SCALES.items() if word in shown(run))]
    values = [float(number) * factor for number in printed for factor in factors]
    return [n for n in own_numbers(run) if not any(rounds_to(value, n) for value in values)]


def summary(questions: list[Row], runs: list[Row]) -> Row:
    by_id = {row["id"]: row for row in questions}
    right = [run for run in runs if is_right(by_id[run["id"]], run["report"])]
    wrong = [run for run in runs if run["report"]["claims"] and run not in right]
    asked, hits = Counter(run["id"] for run in runs), Counter(run["id"] for run in right)
    return {
        "runs": len(runs),
        "right": len(right),
        "no answer": len(runs) - len(right) - len(wrong),
        "wrong or incomplete answers": len(wrong),
        "of those, with a number": sum(bool(own_numbers(run)) for run in wrong),
        "numbers shown": sum(len(own_numbers(run)) for run in runs),
        "numbers in no output": sum(len(unsupported(run)) for run in runs),
        "which": [f"{run['id']}: {n}" for run in runs for n in unsupported(run)],
        "statuses": Counter(run["report"]["status"] for run in runs),
        "median seconds": median([run["report"]["usage"]["seconds"] for run in runs] or [0]),
        "right by question": {name: f"{hits[name]}/{asked[name]}" for name in by_id},
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description="The model is the one in twosource's settings, such as OPENAI_BASE_URL."
    )
    parser.add_argument("data", type=Path, help="a folder with tables/questions.jsonl")
    parser.add_argument("--runs", type=int, default=5, help="of each question")
    parser.add_argument("--minutes", type=float, default=30, help="no run starts after these")
    parser.add_argument("--at-once", type=int, default=1, help="questions side by side")
    parser.add_argument("--out", type=Path, default=Path("results"), help="keeps the reports")
    parser.add_argument("--summary", action="store_true", help="only score the kept reports")
    options = parser.parse_args()
    folder = options.data / "tables"
    questions = rows(folder / "questions.jsonl")
    if not options.summary:
        if not (config := agent.Config()).has_model:
            parser.error("no model is set")
        options.out.mkdir(parents=True, exist_ok=True)
        (kept := options.out / f"tables-{quote(config.model, safe='')}.jsonl").touch()
        collect(folder, questions, kept, options)
    if not (files := sorted(options.out.glob("tables-*.jsonl"))):
        parser.error(f"{options.out} holds no reports")
    print(json.dumps({file.stem: summary(questions, rows(file)) for file in files}, indent=2))


if __name__ == "__main__":
    main()
