"""Compares solo, angles and team: python -m benchmarks.methods --help"""

import argparse
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import contest, judges, variants
from benchmarks.corpus import Row
from twosource import agent

METHODS = ("solo", "angles", "team")


def quality(options: argparse.Namespace) -> None:
    kept = contest.files(options.out, options.methods)
    if not options.kept_only:
        if not agent.Config().has_model:
            raise SystemExit("Quality needs a model: set OPENAI_API_KEY or OPENAI_BASE_URL.")
        contest.ask(options.data, kept, options.questions, options.minutes)
    found = {"model": agent.Config().model, "judge": options.judge}
    found |= contest.summarise(options.data, kept, _judge(options))
    print(json.dumps(found, indent=2, ensure_ascii=False))


def timing(options: argparse.Namespace) -> None:
    def measure(name: str) -> list[Row]:
        runs = variants.measure(variants.VARIANTS[name], options.runs)
        for run in runs:
            print(json.dumps({"variant": name} | run), file=sys.stderr, flush=True)
        return runs

    with ThreadPoolExecutor(options.at_once) as pool:
        measured = dict(zip(options.variants, pool.map(measure, options.variants), strict=True))
    print(variants.table(measured))


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("it should be a whole number, 1 or more")
    return int(text)


def _judge(options: argparse.Namespace) -> judges.Judge | None:
    if options.judge and options.judge_url:
        return judges.chat_judge(options.judge, options.judge_url, os.environ.get("JUDGE_API_KEY"))
    return judges.entailment_judge(options.judge) if options.judge else None


def main() -> None:
    parser = argparse.ArgumentParser(description="Compares the research methods.")
    parts = parser.add_subparsers(required=True)

    part = parts.add_parser("quality", help="with the model in twosource's settings")
    part.set_defaults(measure=quality)
    part.add_argument("data", type=Path, help="a folder with questions/")
    part.add_argument("--methods", nargs="+", default=METHODS)
    part.add_argument("--questions", type=_positive, default=10)
    part.add_argument("--minutes", type=float, default=30, help="then a method starts no more")
    part.add_argument("--out", type=Path, default=Path("results/methods"), help="keeps reports")
    part.add_argument("--kept-only", action="store_true", help="only summarise and judge")
    part.add_argument("--judge", help="an NLI model's name, or a chat model's with --judge-url")
    part.add_argument("--judge-url", help="OpenAI-compatible; its key is JUDGE_API_KEY")

    part = parts.add_parser("timing", help="with a scripted model; each run's figures go to stderr")
    part.set_defaults(measure=timing)
    names = list(variants.VARIANTS)
    part.add_argument("--variants", nargs="+", choices=names, default=names)
    part.add_argument("--runs", type=_positive, default=3)
    part.add_argument("--at-once", type=_positive, default=1, help="variants side by side")

    options = parser.parse_args()
    options.measure(options)


if __name__ == "__main__":
    main()
