"""Time and cost of the methods and their settings, on the timed world."""

import multiprocessing
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from statistics import median
from typing import NamedTuple

from benchmarks import articles, timed
from benchmarks.corpus import Row
from twosource import agent


class Variant(NamedTuple):
    method: str
    settings: Row | None = None
    objecting: bool = False


VARIANTS = {
    "solo": Variant("solo"),
    "angles": Variant("angles"),
    "team": Variant("team"),
    "angles-retry": Variant("angles", objecting=True),
    "team-revision": Variant("team", objecting=True),
    "team-sequential": Variant("team", {"researchers_at_once": 1}),
    "team-strong": Variant("team", {"researcher": "strong"}),
    "team-allow-list": Variant("team", {"only_domains": articles.SITES[:5]}),
}
COLUMNS = {
    "CPU s": "{cpu:.1f}",
    "Cost": "${cost:.3f}",
    "Strong tokens in / out": "{strong_input:,.0f} / {strong_output:,.0f}",
    "Fast tokens in / out": "{fast_input:,.0f} / {fast_output:,.0f}",
    "Model calls": "{calls:.0f}",
    "Pages": "{pages:.0f}",
    "Words": "{words:,.0f}",
    "Claims (confirmed)": "{claims:.0f} ({confirmed:.0f})",
}


def measure(
    variant: Variant, runs: int, pages: int = 400, pace: float = 1, size: float = 1
) -> list[Row]:
    """Each run has a new process and an empty database, with the cache off."""
    found = []
    with timed.world(timed.Terms(pages, pace, variant.objecting, size)) as world:
        settings = world.settings | (variant.settings or {})
        for _ in range(runs):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                report, cpu = fresh.submit(_run, variant.method, settings).result()
            machine = {"cpu": cpu, "load": os.getloadavg()[0]}
            found.append(figures(report, world.requests()) | machine)
    return found


def table(measured: dict[str, list[Row]]) -> str:
    """Medians, as Markdown."""
    lines = []
    for name, runs in measured.items():
        numeric = (key for key, value in runs[0].items() if isinstance(value, int | float))
        middle = {key: median(run[key] for run in runs) for key in numeric}
        times = sorted(run["seconds"] for run in runs)
        seconds = f"{middle['seconds']:.1f} ({times[0]:.1f}-{times[-1]:.1f})"
        lines.append([f"`{name}`", seconds, *(form.format(**middle) for form in COLUMNS.values())])
    return timed.markdown(["Variant", "Seconds (range)", *COLUMNS], lines)


def _run(method: str, settings: Row) -> tuple[agent.Report, float]:
    with tempfile.TemporaryDirectory() as scratch:
        config = agent.Config(**settings, cache_minutes=0, data_dir=scratch)
        return agent.run(config, timed.QUESTION, method=method), time.process_time()


def figures(report: agent.Report, requests: list[Row]) -> Row:
    calls = [request for request in requests if request["kind"] == "model"]
    pages = {request["url"] for request in requests if request["kind"] == "page"}
    tokens = {
        f"{tier}_{way}": sum(call[way] for call in calls if call["tier"] == tier)
        for tier in ("strong", "fast")
        for way in ("input", "output")
    }
    return tokens | {
        "status": report.status,
        "notices": report.notices,
        "seconds": report.usage.seconds,
        "cost": report.usage.cost_usd,
        "reported_tokens": report.usage.input_tokens + report.usage.output_tokens,
        "calls": len(calls),
        "pages": len(pages),
        "sites": len({url.split("/")[2] for url in pages}),
        "words": sum(len(claim.text.split()) for claim in report.claims),
        "claims": len(report.claims),
        "confirmed": sum(claim.label == "confirmed" for claim in report.claims),
        "conflicts": len(report.conflicts),
        "rejected": len(report.rejected),
    }
