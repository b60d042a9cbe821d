"""The installed command's time, CPU and tokens: python -m benchmarks.speed --help"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median, median_high

import genai_prices

from benchmarks import articles, timed, variants
from benchmarks.corpus import Row
from twosource import agent
from twosource.storage import open_database

PARTS = ("report", "fact", "deep", "default", "help")
AS_THE_PEER = timed.Terms(pages=400, sites=8)
SIZES = {  # the settings that come nearest to the peer's two reports
    "report": {"max_rounds": 0},
    "deep": {"pages_a_brief": 30, "max_steps": 3000, "max_tokens": 3_000_000, "budget_usd": 10},
}
METHODS = {"report": "angles", "fact": "quick", "deep": "team", "default": "auto"}
LINES = {
    "Method and settings": "`{method}` {settings}",
    "Status": "{status}",
    "Seconds: the run / with start-up": "{seconds:.1f} / {process_seconds:.1f}",
    "Range of the run's seconds": "{range}",
    "Longest chain of requests (the run takes)": "{waiting:.1f} ({over:+.0%})",
    "CPU s, with start-up and workers": "{cpu:.2f}",
    "Peak MB, with workers": "{mb:.0f}",
    "Words: in claims / in all": "{words:,} / {all_words:,}",
    "Claims (confirmed)": "{claims} ({confirmed})",
    "Pages downloaded / cited": "{pages} / {cited}",
    "Searches / model calls": "{searches} / {calls}",
    "Strong tokens in (with schemas) / out": (
        "{strong_text:,} ({strong_input:,}) / {strong_output:,}"
    ),
    "Fast tokens in (with schemas) / out": "{fast_text:,} ({fast_input:,}) / {fast_output:,}",
    "Tokens: reported / served": "{reported_tokens:,} / {served_tokens:,}",
    "Cost: reported / served": "${cost:.5f} / ${served_cost:.5f}",
}
RATIOS = {  # our part and figure, and the peer's mode
    "Report, seconds": ("report", "seconds", "research_report"),
    "Report, seconds with start-up": ("report", "process_seconds", "research_report"),
    "Report, CPU s": ("report", "cpu", "research_report"),
    "Report, peak MB": ("report", "mb", "research_report"),
    "Report, words": ("report", "all_words", "research_report"),
    "Report, pages": ("report", "pages", "research_report"),
    "Report, strong tokens in": ("report", "strong_text", "research_report"),
    "Default method, words": ("default", "all_words", "research_report"),
    "Default method, strong tokens in": ("default", "strong_text", "research_report"),
    "The same, ours with schemas": ("default", "strong_input", "research_report"),
    "The same, with the fast model's": ("default", "all_input", "research_report"),
    "Default method, cents": ("default", "cents", "research_report"),
    "Deep, seconds": ("deep", "seconds", "deep"),
    "Deep, CPU s": ("deep", "cpu", "deep"),
    "Deep, words": ("deep", "all_words", "deep"),
    "Deep, pages": ("deep", "pages", "deep"),
}


def measure(part: str, terms: timed.Terms) -> dict[str, Row]:
    """In a fresh data folder. The default method is then asked the same question again."""
    question = articles.fact_question(0) if part == "fact" else timed.QUESTION
    with timed.world(terms) as world, tempfile.TemporaryDirectory() as folder:
        names = [part, "again"] if part == "default" else [part]
        settings = SIZES.get(part, {})
        return {name: _ask(world, folder, question, METHODS[part], settings) for name in names}


def medians(runs: list[Row]) -> Row:
    """Each figure's median, the range of the seconds, and every status and notice."""
    numeric = (key for key, value in runs[0].items() if isinstance(value, int | float))
    times = [run["seconds"] for run in runs]
    return runs[0] | {
        **{key: median_high(run[key] for run in runs) for key in numeric},
        "range": f"{min(times):.1f}-{max(times):.1f}",
        "status": ", ".join(dict.fromkeys(run["status"] for run in runs)),
        "notices": list(dict.fromkeys(notice for run in runs for notice in run["notices"])),
    }


def warm_facts(terms: timed.Terms, runs: int) -> str:
    """One-fact questions, each on a new topic, in a process that has answered one as a bot has."""
    found = []
    with (
        timed.world(terms) as world,
        tempfile.TemporaryDirectory() as folder,
        open_database(Path(folder)),
    ):
        config = agent.Config(**world.settings, data_dir=folder, cache_minutes=0)
        for question in map(articles.fact_question, range(runs + 1)):
            seconds = agent.run(config, question, method="quick").usage.seconds
            found.append(
                f"{seconds:.1f} s, {seconds / waiting(world.requests(), question) - 1:+.1%}"
            )
    return f"One fact in a warm process: {'; '.join(found[1:])}."


def waiting(requests: list[Row], question: str = "") -> float:
    """The longest chain of requests, by time served, of which each began after the last ended.

    It stands for the unavoidable waiting. The question's own search can overlap the planning, so it
    is left out. In a crowded run, a request that began late only by our own delay may still join.
    """
    chains: list[tuple[float, float]] = []  # the end of each, and its length
    serial = (request for request in requests if request.get("query") != question)
    for request in sorted(serial, key=lambda request: request["end"]):
        before = max((length for end, length in chains if end <= request["start"]), default=0)
        chains.append((request["end"], before + request["end"] - request["start"]))
    return max((length for _, length in chains), default=0)


def table(measured: dict[str, Row]) -> str:
    rows = ([name, *map(form.format_map, measured.values())] for name, form in LINES.items())
    return timed.markdown(["", *measured], rows)


def ratios(measured: dict[str, Row], results: list[Row]) -> str:
    """Against the medians of the peer's finished single-question runs."""
    finished = [
        r for r in results if ["report_words" in q for q in r.get("questions", [])] == [True]
    ]
    rows = []
    for name, (part, key, mode) in RATIOS.items():
        values = [_peer_figures(r)[key] for r in finished if r["args"]["mode"] == mode]
        if values and part in measured:
            ours, theirs = measured[part][key], median(values)
            shown = (f"{value:,.1f}".removesuffix(".0") for value in (ours, theirs))
            rows.append([name, *shown, f"{ours / theirs:.2f}"])
    return timed.markdown(["", "Ours", "Peer", "Ratio"], rows)


def _peer_figures(result: Row) -> Row:
    return {
        "seconds": result["questions"][0]["wall_s"],
        "all_words": result["questions"][0]["report_words"],
        "process_seconds": result["process_s"],
        "cpu": result["cpu_s"],
        "mb": result["peak_rss_mb"],
        "pages": result["distinct_pages"],
        "cents": 100 * result["questions"][0]["peer_cost_usd"],
    } | dict.fromkeys(("strong_text", "strong_input", "all_input"), result["tokens_in"])


def _ask(world: timed.World, folder: str, question: str, method: str, settings: Row) -> Row:
    env = world.env(data_dir=folder, **settings)
    output, used = _command(["ask", "--json", "--method", method, question], env, folder)
    report, requests = agent.Report.model_validate_json(output), world.requests()
    calls = [request for request in requests if request["kind"] == "model"]
    models = {"strong": world.settings["model"], "fast": world.settings["fast_model"]}
    found = variants.figures(report, requests) | used
    for tier in models:
        schemas = sum(call["schemas"] for call in calls if call["tier"] == tier)
        found[f"{tier}_text"] = found[f"{tier}_input"] - schemas
    return found | {
        "method": report.method,
        "settings": " ".join(f"{name}={value}" for name, value in settings.items()),
        "waiting": (waited := waiting(requests, question)),
        "all_input": found["strong_input"] + found["fast_input"],
        "cents": 100 * found["cost"],
        "over": report.usage.seconds / waited - 1,
        "all_words": len(report.markdown.split()),
        "cited": len(report.sources),
        "searches": sum(request["kind"] == "search" for request in requests),
        "served_tokens": sum(call["input"] + call["output"] for call in calls),
        "served_cost": sum(_price(call, models[call["tier"]]) for call in calls),
    }


def _price(call: Row, model: str) -> float:
    usage = genai_prices.Usage(input_tokens=call["input"], output_tokens=call["output"])
    return float(genai_prices.calc_price(usage, model).total_price)


def _command(arguments: list[str], env: dict[str, str], folder: str) -> tuple[bytes, Row]:
    began = time.monotonic()
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    before = os.times()
    with (
        subprocess.Popen([timed.COMMAND, *arguments], env=env, cwd=folder, **pipes) as child,
        timed.Meter(child.pid) as meter,
    ):
        output, errors = child.communicate()
        seconds, after = time.monotonic() - began, os.times()
    if not output:
        raise SystemExit(f"twosource {arguments[0]} failed: {errors.decode()}")
    # The kernel's count is exact, but leaves out any worker that the command did not wait for.
    reaped = sum(after[2:4]) - sum(before[2:4])
    return output, {"process_seconds": seconds, "cpu": max(reaped, meter.cpu), "mb": meter.peak_mb}


def _remarks(measured: dict[str, Row]) -> Iterator[str]:
    for name, run in measured.items():
        yield from (f"Notice in {name}: {notice}" for notice in run["notices"])
    if again := measured.get("again"):
        keys = {"seconds": "time", "cpu": "CPU", "cost": "cost"}
        saved = (f"{1 - again[k] / measured['default'][k]:.0%} of the {keys[k]}" for k in keys)
        yield f"Asked again: {again['pages']} pages downloaded; saved {', '.join(saved)}."


def main() -> None:
    parser = argparse.ArgumentParser(description="Times the installed command on the timed world.")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--peer", nargs="+", type=Path, default=[], metavar="FILE")
    parser.add_argument("--runs", type=int, default=3, help="of each part")
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs should be 1 or more")
    results = [json.loads(path.read_text()) for path in options.peer]

    measured: dict[str, Row] = {}
    for part in filter(METHODS.__contains__, options.parts):
        runs = [measure(part, AS_THE_PEER) for _ in range(options.runs)]
        measured |= {name: medians([run[name] for run in runs]) for name in runs[0]}
    if measured:
        print(table(measured), *_remarks(measured), sep="\n\n", end="\n\n")
    if "fact" in options.parts:
        print(warm_facts(AS_THE_PEER, options.runs), end="\n\n")
    if results:
        print(ratios(measured, results), end="\n\n")
    if "help" in options.parts:
        cpu = median(_command(["--help"], {}, ".")[1]["cpu"] for _ in range(5))
        print(f"`--help`: {cpu:.2f} CPU s (median of 5).\n")
    print(f"Load average: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
