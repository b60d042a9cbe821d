"""Compares solo, angles and team: python -m benchmarks.methods --help"""

import argparse
import json
import os
from pathlib import Path

from benchmarks import contest, judges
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
    part.add_argument("--questions", type=int, default=10)
    part.add_argument("--minutes", type=float, default=30, help="then a method starts no more")
    part.add_argument("--out", type=Path, default=Path("results/methods"), help="keeps reports")
    part.add_argument("--kept-only", action="store_true", help="only summarise and judge")
    part.add_argument("--judge", help="an NLI model's name, or a chat model's with --judge-url")
    part.add_argument("--judge-url", help="OpenAI-compatible; its key is JUDGE_API_KEY")

    options = parser.parse_args()
    options.measure(options)


if __name__ == "__main__":
    main()
