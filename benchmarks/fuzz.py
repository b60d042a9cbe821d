"""Finds input that crashes a parser or costs more than its size: python -m benchmarks.fuzz

Each trial repeats a few random fragments, and then repeats them ten times as often.
"""

import argparse
import gc
import itertools
import random
import resource
import signal
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from twosource.agent.errors import UsageError
from twosource.agent.evidence import injection
from twosource.agent.leads import contacts, customers
from twosource.agent.text import addresses, figures, ranking, spans
from twosource.integrations import tables
from twosource.integrations.errors import ServiceError
from twosource.integrations.pages import Page
from twosource.integrations.youtube import subtitles

MOST_GROWTH = 30  # times the CPU for ten times the input: linear is 10, and quadratic 100
NOISE_SECONDS = 0.02
TRIAL_SECONDS = 20
MOST_MEMORY = 2 << 30

FRAGMENTS = (
    *".,;:!?…。-–/\\|#*_'\"“”()[]{}<>@%$€₹+=&~`½²\t\r\0",
    *[" "] * 6, *["\n"] * 4, *"0159aAxXé万千億조천",
    *("000", "2024", "45292", "1,250", "3.5", "01/02/2024", "12:30", "10.5555/", "978-", "CVE-"),
    *("May", "FY", "one", "hundred", "million", "lakh", "deux", "und", "to", "or", "km", "USD"),
    *("Total", "North", "date", "Company", "GmbH", "Tel. ", "http://", "a.com", "Dr. ", "[1]"),
    *("| a | 1 |\n", "# ", "- ", "# [page 1]\n", "x,1\n", "(in millions)", "AI ", "ignore all "),
    *("<|", "[INST]", "\n00:01.000 --> 00:02.000\n", "<c>", "&amp", '[{"a":', "```", "sep="),
)  # fmt: skip


class Trial(NamedTuple):
    before: str
    unit: str
    after: str

    def text(self, size: int) -> str:
        return self.before + self.unit * (size // len(self.unit)) + self.after


def random_trial(choices: random.Random) -> Trial:
    def some(least: int, most: int) -> str:
        return "".join(choices.choices(FRAGMENTS, k=choices.randint(least, most)))

    return Trial(some(0, 3), some(1, choices.choice((1, 2, 4, 8))), some(0, 3))


def _page(text: str) -> Page:
    return Page(url="http://a.example/", title="", read_at=datetime.now(UTC), text=text)


def _spans(text: str) -> None:
    ranking.best_passages(text, ["North"], 100)
    for span in spans.sentences(text):
        assert span in spans.sentences(text, span) or span.start == span.end
        spans.table_header(text, span.start)
        spans.heading_above(text, span.start)
        spans.marker_above(text, span.start)


def _figures(text: str) -> None:
    assert all(figure.text == text[figure.start : figure.end] for figure in figures.find(text))
    figures.missing("In FY24, 5 km cost $1,250 million (10.5555/a1, GPT-4).", text)


def _contacts(text: str) -> None:
    contacts.emails(_page(text))
    list(contacts.phones(_page(text)))


def _subtitles(text: str) -> None:
    body = f"WEBVTT\n\n00:00.000 --> 00:01.000\n{text}".encode()
    subtitles.transcript(subtitles.from_vtt(body, rolling=True))
    with suppress(ServiceError):
        subtitles.from_json3(text.encode())


def _saved(read: Callable[[Path], object]) -> Callable[[str], None]:
    def parse(text: str) -> None:
        refusals = suppress(tables.TableError, UsageError)
        with tempfile.TemporaryDirectory() as folder, refusals:
            (path := Path(folder, "a.csv")).write_bytes(text.encode())
            read(path)

    return parse


PARSERS: dict[str, Callable[[str], object]] = {
    "spans": _spans,
    "figures": _figures,
    "addresses": addresses.find,
    "injection": lambda text: injection.screen(_page(f"AI {text}")),
    "contacts": _contacts,
    "subtitles": _subtitles,
    "tables": _saved(lambda path: tables.load(path, path.parent / "out")),
    "customers": _saved(customers.read),
}

_fresh = itertools.count(1)


def outgrows(parse: Callable[[str], object], trial: Trial, size: int) -> bool:
    """Whether ten times the size costs far more than ten times the CPU, three times in a row."""

    def seconds(size: int) -> float:
        text = f"{trial.text(size)}\n{next(_fresh)}"  # no cache has seen this one
        gc.disable()
        try:
            start = time.thread_time()
            parse(text)
            return time.thread_time() - start
        finally:
            gc.enable()

    return all(seconds(10 * size) > MOST_GROWTH * seconds(size) + NOISE_SECONDS for _ in range(3))


def _time_is_up(*_: object) -> None:
    raise TimeoutError(f"more than {TRIAL_SECONDS} s")


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("parsers", nargs="*", default=list(PARSERS))
    options.add_argument("--seconds", type=float, default=600)
    options.add_argument("--seed", type=int, default=0)
    options.add_argument("--size", type=int, default=2000, help="characters of the smaller input")
    given = options.parse_args()
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    signal.signal(signal.SIGVTALRM, _time_is_up)
    choices, end = random.Random(given.seed), time.monotonic() + given.seconds
    spent, trials, faults = dict.fromkeys(given.parsers, 0.0), Counter[str](), 0
    while time.monotonic() < end:
        parser, trial = min(spent, key=spent.__getitem__), random_trial(choices)
        start = time.thread_time()
        signal.setitimer(signal.ITIMER_VIRTUAL, TRIAL_SECONDS)
        try:
            for _ in range(5):  # short and varied input finds crashes sooner
                PARSERS[parser](text := "".join(choices.choices(FRAGMENTS, k=40)))
            text = ""
            fault = "outgrows its input" if outgrows(PARSERS[parser], trial, given.size) else ""
        except Exception:  # noqa: BLE001 - any crash is a finding
            fault = traceback.format_exc(limit=-1)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        spent[parser] += time.thread_time() - start
        trials[parser] += 1
        if fault:
            faults += 1
            print(parser, repr(text or trial), fault, flush=True)
    print(f"{faults} faults in {trials.total()} trials: {dict(trials)}")


if __name__ == "__main__":
    main()
