"""Measures how well the evidence holds: python -m benchmarks.quality DATA --help"""

import argparse
import json
import os
import tempfile
from collections import Counter
from pathlib import Path
from urllib.parse import quote

from benchmarks import answers, conflicts, figures, judges, liar
from benchmarks.corpus import Row, rows
from standins.model import ModelServer
from twosource import agent

PARTS = ("quotes", "figures", "conflicts", "liar", "model")


def keyless(folder: Path) -> Row:
    from benchmarks import quotes

    return quotes.measure(folder)


def lying_model(folder: Path, method: str) -> Row:
    """The counts of calls and of written answers show that the lies had their chance."""
    with ModelServer(liar.lie) as server:
        questions = rows(folder / "questions/questions.jsonl")
        runs = list(answers.collect(folder, questions, method, openai_base_url=server.base_url))
    shown = {run["id"]: run["report"]["markdown"].replace("\\", "") for run in runs}
    return answers.integrity(folder, runs) | {
        "planted lies shown": [
            f"{name}: {mark}" for name in shown for mark in liar.PLANTED if mark in shown[name]
        ],
        "answered by the model": answers.coverage(runs)["answered by the model"],
        "calls": Counter(call.shape for call in server.calls),
    }


def real_model(options: argparse.Namespace) -> Row:
    """Reports are kept as they come, so that a long measurement can go on or be judged again."""
    model = agent.Config().model
    kept = options.out / f"{options.method}-{quote(model, safe='')}.jsonl"
    options.out.mkdir(parents=True, exist_ok=True)
    kept.touch()
    done = {run["id"] for run in rows(kept)}
    sample = {row["id"]: row for row in answers.sample(options.data, options.questions)}
    due = [row for row in sample.values() if row["id"] not in done]
    for run in answers.collect(options.data, due, options.method):
        with kept.open("a", encoding="utf-8") as file:
            print(json.dumps(run), file=file)
    runs = [run for run in rows(kept) if run["id"] in sample]
    found = {"model": model} | answers.coverage(runs)
    found |= answers.integrity(options.data, runs)
    found["with a conflict"] = [
        f"{r['id']} ({r['kind']})" for r in runs if r["report"]["conflicts"]
    ]
    return found | (_judged(options, runs) if options.judge else {})


def _judged(options: argparse.Namespace, runs: list[Row]) -> Row:
    judge = (
        judges.chat_judge(options.judge, options.judge_url, os.environ.get("JUDGE_API_KEY"))
        if options.judge_url
        else judges.entailment_judge(options.judge)
    )
    written = [run for run in runs if run["report"]["method"] != "quotes"]
    pairs = [(judges.passages(q), c["text"]) for _, c, q in answers.cited(options.data, written)]
    verdicts = [{"passages": p, "claim": c, "supported": judge(p, c)} for p, c in pairs]
    (options.out / f"{options.method}-judged.json").write_text(json.dumps(verdicts, indent=1))
    supported = sum(verdict["supported"] for verdict in verdicts)
    return {"judge": options.judge, "supported (model-labelled)": f"{supported}/{len(verdicts)}"}


def main() -> None:
    parser = argparse.ArgumentParser(
        description="The model is the one in twosource's settings, such as OPENAI_BASE_URL."
    )
    parser.add_argument("data", type=Path, help="a folder with claims/ and questions/")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--method", default="quick")
    parser.add_argument("--questions", type=int, default=10, help="asked of the real model")
    parser.add_argument("--out", type=Path, default=Path("results"), help="keeps its reports")
    parser.add_argument("--judge", help="an NLI model's name, or a chat model's with --judge-url")
    parser.add_argument("--judge-url", help="OpenAI-compatible; its key is JUDGE_API_KEY")
    options = parser.parse_args()
    parts = {
        "quotes": lambda: keyless(options.data),
        "figures": lambda: figures.measure(options.data),
        "conflicts": lambda: conflicts.measure(options.data),
        "liar": lambda: lying_model(options.data, options.method),
        "model": lambda: real_model(options) if agent.Config().has_model else "no model is set",
    }
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TWOSOURCE_DATA_DIR"] = scratch
        for name in options.parts:
            print(json.dumps({name: parts[name]()}, indent=2, ensure_ascii=False), flush=True)


if __name__ == "__main__":
    main()
