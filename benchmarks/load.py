"""Many questions at once through `twosource serve`: python -m benchmarks.load --help

Each has a private chat, half in Telegram and half in Slack. Half ask for one fact and half are
broad. Pages are written to the cache but expire at once, since the questions share their topics.
"""

import argparse
import os
import sqlite3
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean, median

from benchmarks import articles, timed
from benchmarks.corpus import Row
from standins.chat import Call, Message
from standins.slack import Slack, dm_of
from standins.slack_api import A_MINUTE
from standins.telegram import Telegram
from twosource.storage.db import FILE_NAME

PARTS = ("crowd", "ceiling")
STOPPED = 4  # further questions, which are stopped while the others run
PATIENCE_SECONDS = 300
CHAT_GAP = 0.25  # the stand-ins refuse faster writes; the platforms allow short bursts
TELEGRAM_WRITES_A_MINUTE = 1800  # as published; counted here, and not enforced
SLACK_CHANGES = ("chat.update", "chat.delete")  # the stand-in enforces its limit on each
LINES = {
    "Answered exactly once": "{once}",
    "Of those, in part or failed": "{troubled}",
    "Seconds to the acknowledgement: median / worst": "{ack:.2f} / {worst_ack:.2f}",
    "Seconds to show Stop: median / worst": "{stop:.2f} / {worst_stop:.2f}",
    "Seconds to the answer: median / worst": "{answer:.1f} / {worst_answer:.1f}",
    "Seconds from the last answer until all progress messages are closed": "{closing:.0f}",
    "Runs a minute, measured": "{rate:.0f}",
    "Pages downloaded a run": "{pages:.1f}",
    "Peak MB, with workers": "{mb:.0f}",
    "Peak threads": "{threads}",
    "Cores busy: main process / with workers": "{own_cores:.2f} / {cores:.2f}",
    "Share of time with SQLite's write lock held": "{locked:.0%}",
    "Writes refused by the stand-ins": "{refused}",
    "Most Slack edits in a minute (limit 50)": "{slack_peak}",
    "Most Telegram writes in a second (limit 30)": "{telegram_peak}",
    "Runs a minute that would fill: the main process's core": "{CPU:,.0f}",
    "... SQLite's write lock": "{SQLite:,.0f}",
    "... Telegram's rate limit": "{Telegram:,.0f}",
    "... Slack's limit on edits, at one a run": "{Slack:,.0f}",
    "Binds first": "{binds}",
}


@dataclass
class Asker:
    platform: Telegram | Slack
    number: int
    asked_at: float = 0
    stopped_at: float = 0
    answered_at: float = 0
    user: int | str = field(init=False)
    chat: int | str = field(init=False)

    def __post_init__(self) -> None:
        self.user = self.chat = self.number
        if isinstance(self.platform, Slack):
            self.user = f"U{self.number}"
            self.chat = dm_of(self.user)

    def ask(self) -> None:
        topic = list(articles.TOPICS)[self.number % len(articles.TOPICS)]
        broad = f"What do surveys show about heat pump {topic} (case {self.number}x)?"
        question = articles.fact_question(self.number) if self.number % 4 < 2 else broad
        send = self.platform.dm if isinstance(self.platform, Slack) else self.platform.say
        self.asked_at = time.monotonic()
        send(question, user=self.user)

    def stop(self) -> None:
        [progress, *_] = self.platform.wait_until(self.messages, PATIENCE_SECONDS)
        self.stopped_at = time.monotonic()
        self.platform.press("Stop", user=self.user, message=progress)

    def messages(self) -> list[Message]:
        return self.platform.sent(self.chat)

    def answers(self) -> list[Message]:
        return [message for message in self.messages() if "Proof" in message.buttons]

    def writes(self) -> list[Call]:
        calls = (call for call in self.platform.calls if not call.error)
        return [call for call in calls if _chat_of(call) == str(self.chat)]

    def seconds_to_stop(self) -> float:
        words = ("Stopping", "Stopped")
        shown = (c.at for c in self.writes() if any(word in str(c.params) for word in words))
        return next(shown, float("inf")) - self.stopped_at


def measure(count: int, terms: timed.Terms, stopped: int = STOPPED) -> Row:
    with _serving(count + stopped, terms) as (world, platforms, pid, database):
        everyone = [Asker(platforms[n % 2], n) for n in range(1, count + stopped + 1)]
        askers, quitters = everyone[:count], everyone[count:]
        with timed.Meter(pid) as meter, _lock_samples(database) as locked:
            for asker in everyone:
                asker.ask()
            time.sleep(4 * terms.pace)  # by then pages are being read, the busiest time
            for asker in quitters:
                asker.stop()
            _await_answers(askers)
            seconds = time.monotonic() - askers[0].asked_at
        # Until every run has closed, a second answer could still come.
        platforms[0].wait_until(lambda: len(_endings(database)) > len(everyone), PATIENCE_SECONDS)
        closing_seconds = time.monotonic() - askers[0].asked_at - seconds
        endings = _endings(database)
        pages = sum(request["kind"] == "page" for request in world.requests())

    share = (sum(locked) or 1) / len(locked)  # never seen held: under one sample's worth
    ceilings = {
        "CPU": 60 * count / meter.own_cpu,
        "SQLite": 60 * count / (seconds * share),
        # A run needs its messages and one closing edit. Progress edits give way.
        "Telegram": TELEGRAM_WRITES_A_MINUTE / mean(len(a.messages()) + 1 for a in askers[1::2]),
        "Slack": min(A_MINUTE[method] for method in SLACK_CHANGES),
    }
    writes = [call.at for call in platforms[0].calls if _chat_of(call)]
    edits = [c.at for c in platforms[1].calls if c.method == "chat.update" and not c.error]
    return {
        **ceilings,
        **_spread("ack", [a.writes()[0].at - a.asked_at for a in everyone]),
        **_spread("stop", [a.seconds_to_stop() for a in quitters]),
        **_spread("answer", [a.answered_at - a.asked_at for a in askers]),
        "binds": ", then ".join(sorted(ceilings, key=ceilings.__getitem__)[:2]),
        "once": sum(len(a.answers()) == 1 for a in askers),
        "troubled": sum(endings[str(a.chat)] != "complete" for a in askers),
        "closing": closing_seconds,
        "rate": 60 * count / seconds,
        "pages": pages / len(everyone),
        "mb": meter.peak_mb,
        "threads": meter.peak_threads,
        "own_cores": meter.own_cpu / seconds,
        "cores": meter.cpu / seconds,
        "locked": mean(locked),
        "refused": sum(len(platform.refused) for platform in platforms),
        "slack_peak": _most_within(60, edits),
        "telegram_peak": _most_within(1, writes),
    }


def table(measured: dict[int, Row]) -> str:
    rows = ([name, *map(form.format_map, measured.values())] for name, form in LINES.items())
    return timed.markdown(["Questions at once", *map(str, measured)], rows)


@contextmanager
def _serving(
    slots: int, terms: timed.Terms
) -> Iterator[tuple[timed.World, tuple[Telegram, Slack], int, Path]]:
    with ExitStack() as stack:
        world = stack.enter_context(timed.world(terms))
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        telegram = stack.enter_context(Telegram(CHAT_GAP))
        slack = stack.enter_context(Slack(CHAT_GAP))
        slack.rate_limits = True
        settings = {"max_runs": slots, "daily_usd": 10 * slots, "cache_minutes": 1e-6}
        allowed = ",".join(map(str, range(1, slots + 1)))
        env = telegram.env | slack.env
        env |= world.env(data_dir=folder, telegram_allow=allowed, **settings)
        log = stack.enter_context(Path(folder, "log").open("w"))
        child = stack.enter_context(
            subprocess.Popen([timed.COMMAND, "serve"], env=env, cwd=folder, stderr=log)
        )
        stack.callback(child.terminate)
        first = Asker(slack, 0)  # one run loads all the code
        first.ask()
        slack.wait_until(first.answers, PATIENCE_SECONDS)
        world.requests()
        yield world, (telegram, slack), child.pid, Path(folder, FILE_NAME)


@contextmanager
def _lock_samples(database: Path) -> Iterator[list[bool]]:
    """Whether another writer held the database, 50 times a second."""
    samples: list[bool] = []
    done = threading.Event()

    def watch() -> None:
        with closing(sqlite3.connect(database, timeout=0, isolation_level=None)) as db:
            while not done.wait(0.02):
                try:
                    db.executescript("BEGIN IMMEDIATE; ROLLBACK")
                    samples.append(False)
                except sqlite3.OperationalError:
                    samples.append(True)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield samples
    finally:
        done.set()
        watcher.join()


def _endings(database: Path) -> dict[str, str]:
    """How each chat's closed job ended. The run that loaded the code is among them."""
    fields = "json_extract(details, '$.place.chat'), json_extract(details, '$.ending')"
    with closing(sqlite3.connect(database, timeout=30)) as db:
        return dict(db.execute(f"SELECT {fields} FROM jobs WHERE state = 'closed'"))


def _await_answers(askers: list[Asker]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while unanswered := [asker for asker in askers if not asker.answered_at]:
        if time.monotonic() > deadline:
            raise SystemExit(f"{len(unanswered)} of {len(askers)} questions got no reply in time.")
        time.sleep(0.1)
        for asker in unanswered:
            if len(asker.messages()) > 1 or asker.answers():  # progress may be deleted by now
                asker.answered_at = time.monotonic()


def _chat_of(call: Call) -> str:
    return str(call.params.get("chat_id") or call.params.get("channel") or "")


def _most_within(seconds: float, times: list[float]) -> int:
    return max((sum(at <= other < at + seconds for other in times) for at in times), default=0)


def _spread(name: str, seconds: list[float]) -> Row:
    values = seconds or [float("nan")]
    return {name: median(values), f"worst_{name}": max(values)}


def main() -> None:
    parser = argparse.ArgumentParser(description="Loads one `twosource serve` with questions.")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--crowd", type=int, default=50, help="questions at once, 2 or more")
    parser.add_argument("--ceiling", type=int, nargs="+", default=[10, 100], help="other numbers")
    options = parser.parse_args()
    sizes = {"crowd": [options.crowd], "ceiling": options.ceiling}
    counts = sorted({count for part in options.parts for count in sizes[part]})
    if counts[0] < 2:
        parser.error("it takes at least 2 questions, one for each platform")
    print(table({count: measure(count, timed.Terms()) for count in counts}))
    print(f"\nLoad average: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
