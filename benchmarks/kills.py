"""Kills `serve` at random moments while questions arrive: python -m benchmarks.kills --help

Questions come on both platforms, each in a chat of its own, from stand-ins that deliver again only
what the real ones would. The research is real, against a loopback web and a scripted model.
Each `serve` is forked from a process that has imported its modules, so that the moments fall on
its work and not on Python's start. It needs a POSIX system.
"""

import argparse
import itertools
import logging
import multiprocessing
import os
import random
import signal
import sqlite3
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.process import BaseProcess
from pathlib import Path

from benchmarks import timed
from benchmarks.corpus import Row
from standins.chat import Message
from standins.slack import RETRY_SECONDS, Delivery, Slack, dm_of
from standins.telegram import Telegram
from standins.world import FACT, QUESTION, World, honest, message_of
from twosource.agent import Config
from twosource.bots import logs
from twosource.bots.serve import serve
from twosource.storage.db import FILE_NAME

KINDS = ("text", "paste", "album", "dm", "mention", "command")  # Telegram's, then Slack's
MEAN_LIFE, LONGEST_LIFE = 1.2, 5  # seconds from a start to its signal, exponentially distributed
QUESTIONS_A_SECOND = 1
MODEL_SECONDS = 0.05
ROUTING = {"action": "research", "language": "en", "queries": ["Tarn viaduct length"]}
PIECE_SECONDS = 0.3  # between the pieces of a paste or an album
RETRY_SPEED = 30  # Slack's retries come this many times sooner than the real 1 and 5 minutes
PATIENCE_SECONDS = 240
FAULTS = ("lost", "given_up", "cut", "twice", "bad_exits", "damaged")
LINES = {
    "Signals sent": "signals",
    "... while a question was unanswered": "busy",
    "Questions asked": "asked",
    "... never taken: Slack showed an error, or ran out of retries": "refused",
    "... acknowledged, or open to redelivery": "owed",
    "Of those, answered": "answered",
    "Given up after repeated crashes, with a message": "given_up",
    "**Lost**": "lost",
    "Answered without a piece of their paste or album": "cut",
    "**Run twice**": "twice",
    "Messages sent": "messages",
    "... repeated": "repeated",
    "Model calls": "calls",
    "... paid twice": "paid_twice",
    "Exits with an error, or that SIGTERM did not bring about": "bad_exits",
    "Databases damaged": "damaged",
    "Seconds": "seconds",
}


@dataclass
class Question:
    kind: str
    platform: Telegram | Slack
    chat: int | str
    deliveries: list[Delivery]  # Slack's only: Telegram delivers until it is told to stop

    @property
    def is_owed(self) -> bool:
        return not self.deliveries or any(each.acknowledged for each in self.deliveries)

    def messages(self) -> list[Message]:
        return self.platform.sent(self.chat)

    def is_answered(self) -> bool:
        return any("Proof" in message.buttons for message in self.messages())

    def repeats(self) -> int:
        """Count messages that came again. Two progress messages may open with different states."""
        firsts = (message.versions[0] for message in self.messages())
        counts = Counter("progress" if text.startswith("“") else text for text in firsts)
        return counts.total() - len(counts)


def measure(
    number: signal.Signals, times: int, seed: int = 0, rate: float = QUESTIONS_A_SECOND
) -> Row:
    """Send `serve` a signal `times` times, then let it finish, and count what became of it all."""
    began, chance = time.monotonic(), random.Random(seed)
    with _stand_ins() as (world, telegram, slack, folder):
        env = telegram.env | slack.env
        env |= world.env(data_dir=folder, max_runs=8, daily_usd=1e6, daily_runs=10**6)
        env |= {"TWOSOURCE_READERS": "direct", "TWOSOURCE_RERANKER": "off"}
        env["TWOSOURCE_TELEGRAM_ALLOW"] = ",".join(map(str, range(1, int(20 * times * rate) + 99)))
        asker = Asker(telegram, slack, random.Random(seed + 1), rate)
        _preload(env, folder, asker)
        busy = bad_exits = 0
        with asker.asking():
            for _ in range(times):
                with _serving("forkserver", env, folder) as process:
                    process.join(min(chance.expovariate(1 / MEAN_LIFE), LONGEST_LIFE))
                    busy += any(q.is_owed and not q.is_answered() for q in asker.questions)
                    bad_exits += not _signal(process, number)
        with _serving("forkserver", env, folder):
            _wait(lambda: _is_settled(telegram, slack, folder))
        found = _count(asker.questions, world, folder)
    seconds = round(time.monotonic() - began)
    return found | {"signals": times, "busy": busy, "bad_exits": bad_exits, "seconds": seconds}


class Asker:
    """Asks at random moments, each kind of question in turn."""

    def __init__(self, telegram: Telegram, slack: Slack, chance: random.Random, rate: float):
        self.questions: list[Question] = []
        self._telegram, self._slack, self._chance, self._rate = telegram, slack, chance, rate
        self._numbers = itertools.count(1)

    @contextmanager
    def asking(self) -> Iterator[None]:
        done = threading.Event()

        def keep_asking() -> None:
            kinds = itertools.cycle(KINDS)
            while not done.wait(self._chance.expovariate(self._rate)):
                self.questions.append(self.ask(next(kinds)))

        thread = threading.Thread(target=keep_asking)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def ask(self, kind: str) -> Question:
        telegram, slack, user = self._telegram, self._slack, next(self._numbers)
        words, before = f"{QUESTION} (case {user}x)", len(slack.deliveries)
        if kind == "text":
            telegram.say(words, user=user)
        elif kind == "paste":
            telegram.say(f"{words}\n" * (3600 // len(words)), user=user)
            time.sleep(PIECE_SECONDS)
            telegram.say(f"{QUESTION} (end)", user=user)
        elif kind == "album":
            group = {"user": user, "media_group_id": str(user)}
            telegram.upload("one.txt", f"{FACT} Notes, part one.".encode(), words, **group)
            time.sleep(PIECE_SECONDS)
            telegram.upload("two.txt", f"{FACT} Notes, part two.".encode(), **group)
        elif kind == "dm":
            slack.dm(words, user=f"U{user}")
            return Question(kind, slack, dm_of(f"U{user}"), slack.deliveries[before:])
        else:
            slack.joined.add(channel := f"C{user}")
            send = slack.mention if kind == "mention" else slack.command
            send(words, channel=channel, user=f"U{user}")
            return Question(kind, slack, channel, slack.deliveries[before:])
        return Question(kind, telegram, user, [])


@contextmanager
def _stand_ins() -> Iterator[tuple[World, Telegram, Slack, Path]]:
    with ExitStack() as stack:
        world = stack.enter_context(World())
        world.publish_many(FACT, count=3)
        world.replies["Routing"] = lambda call: time.sleep(MODEL_SECONDS) or ROUTING
        world.replies["any"] = lambda call: time.sleep(MODEL_SECONDS) or honest(call)
        telegram, slack = stack.enter_context(Telegram()), stack.enter_context(Slack())
        slack.lifelike = True
        slack.retry_seconds = tuple(seconds / RETRY_SPEED for seconds in RETRY_SECONDS)
        yield world, telegram, slack, Path(stack.enter_context(tempfile.TemporaryDirectory()))


def _preload(env: dict[str, str], folder: Path, asker: Asker) -> None:
    """Answer one question undisturbed, and have later starts inherit the modules that it took."""
    with _serving("spawn", env, folder) as process:
        _wait(asker.ask("text").is_answered)
        _signal(process, signal.SIGTERM)
    multiprocessing.set_forkserver_preload((folder / "modules").read_text().split())
    warm = multiprocessing.get_context("forkserver").Process(target=os.getpid)
    warm.start()
    warm.join()


@contextmanager
def _serving(method: str, env: dict[str, str], folder: Path) -> Iterator[BaseProcess]:
    process = multiprocessing.get_context(method).Process(target=_serve, args=(env, folder))
    process.start()
    try:
        yield process
    finally:
        process.kill()
        with suppress(ProcessLookupError):  # its workers
            os.killpg(process.pid, signal.SIGKILL)
        process.join()


def _serve(env: dict[str, str], folder: Path) -> None:
    """Be `twosource serve`, with no setting but `env`."""
    os.setsid()
    os.chdir(folder)
    kept = {name: os.environ[name] for name in ("PATH", "HOME", "PYTHONPATH") if name in os.environ}
    os.environ.clear()
    os.environ.update(kept | env)
    sys.stderr = (folder / "log").open("a", buffering=1)
    logs.configure(config := Config(), logging.WARNING)
    serve(config)
    (folder / "modules").write_text("\n".join(name for name in sys.modules if "__" not in name))


def _signal(process: BaseProcess, number: signal.Signals) -> bool:
    """Send a signal, and tell whether the process was alive for it and then ended as it should."""
    if not process.is_alive():
        return False
    os.kill(process.pid, number)
    process.join(10)
    return process.exitcode in (0, -number)


def _wait(condition: Callable[[], object]) -> None:
    """Wait until a condition holds or patience ends. What is missing by then counts as lost."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.1)


def _is_settled(telegram: Telegram, slack: Slack, folder: Path) -> bool:
    if telegram.unconfirmed or not all(each.settled for each in slack.deliveries):
        return False
    unfinished = "SELECT 1 FROM jobs WHERE state = 'open'"
    return not _sql(folder, f"{unfinished} UNION SELECT 1 FROM updates UNION SELECT 1 FROM outbox")


def _count(questions: list[Question], world: World, folder: Path) -> Row:
    owed = [question for question in questions if question.is_owed]
    unanswered = [question for question in owed if not question.is_answered()]
    given_up = sum(any("given it up" in m.text for m in q.messages()) for q in unanswered)
    jobs = _sql(
        folder,
        "SELECT json_extract(details, '$.place.chat'), json_extract(details, '$.spec.question'),"
        " json_array_length(details, '$.spec.files') + json_array_length(details, '$.attachments')"
        " FROM jobs",
    )
    whole = {chat for chat, words, files in jobs if words.endswith("(end)") or files == 2}
    pieced = [question for question in owed if question.kind in ("paste", "album")]
    return {
        "asked": len(questions),
        "refused": len(questions) - len(owed),
        "owed": len(owed),
        "answered": len(owed) - len(unanswered),
        "given_up": given_up,
        "lost": len(unanswered) - given_up,
        "cut": sum(q.is_answered() and str(q.chat) not in whole for q in pieced),
        "twice": sum(count > 1 for count in Counter(chat for chat, *_ in jobs).values()),
        "messages": sum(len(question.messages()) for question in questions),
        "repeated": sum(question.repeats() for question in questions),
        "calls": len(world.model.calls),
        "paid_twice": _paid_twice(world, folder),
        "damaged": int(_sql(folder, "PRAGMA integrity_check") != [("ok",)]),
        "log": (folder / "log").read_text(),
    }


def _paid_twice(world: World, folder: Path) -> int:
    """Count the calls whose replies were lost. Routing leaves no journal: a message needs one."""
    answered = "kind = 'model' AND failure IS NULL AND label != 'router'"
    [(journalled,)] = _sql(folder, f"SELECT count(*) FROM journal WHERE {answered}")
    routed = set(map(message_of, world.calls("Routing")))
    return len(world.model.calls) - journalled - len(routed)


def _sql(folder: Path, query: str) -> list[tuple]:
    with closing(sqlite3.connect(folder / FILE_NAME, timeout=30)) as db:
        return db.execute(query).fetchall()


def main() -> None:
    parser = argparse.ArgumentParser(description="Kills `twosource serve` while questions arrive.")
    parser.add_argument("--kills", type=int, default=300, help="times to send SIGKILL")
    parser.add_argument("--terms", type=int, default=50, help="times to send SIGTERM")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--log", action="store_true", help="print what `serve` logged")
    options = parser.parse_args()
    plan = {signal.SIGKILL: options.kills, signal.SIGTERM: options.terms}
    found = {each.name: measure(each, times, options.seed) for each, times in plan.items() if times}
    if options.log:
        print(*(each["log"] for each in found.values()), sep="\n", file=sys.stderr)
    rows = ([name, *(str(each[key]) for each in found.values())] for name, key in LINES.items())
    print(timed.markdown(["", *found], rows))
    print(f"\nLoad average: {os.getloadavg()[0]:.1f}")
    if any(each[key] for each in found.values() for key in FAULTS):
        raise SystemExit("A question or the database came to harm: see the table.")


if __name__ == "__main__":
    main()
